import pytest

from aspectsum.text.language import foreignness, is_foreign

ENGLISH = "We stayed for a week, and everything was as it should be."
SPANISH = "Estuvimos una semana y todo fue como debía ser."


@pytest.mark.parametrize(
    ("sentence", "document", "expected"),
    [
        ("Delicious pasta.", "Delicious pasta.", False),
        ("Muy bueno", "Muy bueno", True),
        ("Super hotel", ENGLISH, False),
        ("Super hotel", SPANISH, True),
        ("La habitación estaba muy sucia.", ENGLISH, True),
        ("The room was very dirty.", SPANISH, False),
        ("房间很干净", "房间很干净", True),
    ],
)
def test_a_short_sentence_has_its_documents_language(sentence, document, expected):
    assert is_foreign(sentence, foreignness(document, ["en"]), ["en"]) == expected


def test_any_of_the_languages_will_do():
    assert foreignness(SPANISH, ["en", "es"]) < 0 < foreignness(SPANISH, ["en", "de"])
