import logging

import pytest

from aspectsum import AspectDataModule, Example, PointerGenerator, Salas


def test_the_report_has_each_figure(caplog):
    train = [Example(f"A fair price w{n}", {"price": "Fair."}) for n in range(9)]
    train += [Example("a " * 20, {"screen": "a " * 9}), Example("No summary.")]
    test = [Example(["New.", "a FAIR  price w3"], {"price": "Fair."}, id="t"), Example("Newer.", {"price": "Fair."})]
    with caplog.at_level(logging.INFO, "aspectsum"):
        logging.getLogger("aspectsum").propagate = True
        PointerGenerator(max_source_tokens=14, max_target_tokens=5).prepare(
            AspectDataModule(train, test=test, val_share=0)
        )
    assert caplog.messages[-1].splitlines() == [
        "Examples:     10 train, 0 val, 2 test; 1 more have no summary",
        "Aspects:      9 price, 1 screen",
        "Rare aspects: 1 screen",
        "Reading:      whole sources: they are short",
        "Sources:      median 4 tokens, longest 20; 1 of 10 are cut to max_source_tokens, losing 11% of all tokens; "
        "18.0% unknown",
        "Targets:      median 3 tokens, longest 10; 1 of 10 are cut to max_target_tokens, losing 14% of all tokens",
        "Overlap:      1 test examples have a document that is trained on, and 0 no other; see example 't'",
    ]


@pytest.mark.parametrize(("backbone", "named"), [("bart", []), ("bert", ["the spacing around punctuation", "Ж"])])
def test_text_that_the_tokenizer_loses_is_named_before_training(backbone, named, request, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("aspectsum"), "propagate", True)
    data = AspectDataModule([Example("a fair price", {"price": "it is Ж."})], val_share=0)
    Salas(request.getfixturevalue(backbone), max_target_tokens=32).prepare(data)
    warnings = [message for message in caplog.messages if "tokenizer drops" in message]
    assert [all(loss in warning for loss in named) for warning in warnings] == [True] * bool(named)
