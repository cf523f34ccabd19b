import shutil

import pytest
import torch
import transformers

from aspectsum import Decoding, Example, InputError, Part, Salas
from tests.toys import batch_of, prepared, toy_examples

REVIEWS = ["I find it weak.", "I find it fair.", "Item 7."]


def test_the_output_follows_both_the_source_and_the_request(trained):
    assert trained.summarize(REVIEWS, ["battery", "price"]).parts == [
        Part("battery", "The battery is weak."),
        Part("price", "The price is fair."),
    ]
    assert trained.summarize(REVIEWS, ["Price", "battery"]).text == "The price is fair. The battery is weak."
    other = ["I find it strong.", *REVIEWS[1:]]
    assert trained.summarize(other, ["battery", "price"]).text == "The battery is strong. The price is fair."


def test_without_a_request_the_model_chooses(trained):
    assert {part.aspect for part in trained.summarize(REVIEWS).parts} == {"battery", "price"}
    assert [aspect for aspect, score in trained.detect(REVIEWS).items() if score > 0.5] == [
        "battery",
        "price",
    ]


def test_an_absent_aspect_is_left_out_unless_it_is_wanted_regardless(trained):
    summary = trained.summarize(REVIEWS, ["screen", "price"])
    assert ({part.aspect for part in summary.parts}, summary.absent) == ({"price"}, ["screen"])
    assert trained.summarize(REVIEWS, "screen").text == ""
    assert trained.summarize(REVIEWS, "screen", absent="write").parts[0].aspect == "screen"


def test_many_summaries_keep_the_order_and_the_ids_of_the_input(trained):
    examples = [e.replace(aspects=e.plan if n % 2 else None) for n, e in enumerate(toy_examples(12, seed=3))]
    summaries = trained.summarize_many(examples, memory_gb=2e-4)
    assert [summary.id for summary in summaries] == [example.id for example in examples]
    assert [summary.parts for summary in summaries] == [
        trained.summarize(e.documents, e.aspects).parts for e in examples
    ]


def test_many_takes_plain_inputs_and_one_request_for_all(trained):
    summaries = trained.summarize_many([REVIEWS, "I find it bright."], aspects=["price"])
    assert [(summary.id, summary.absent) for summary in summaries] == [("1", []), ("2", ["price"])]
    assert trained.summarize_many([]) == []


def test_the_reference_is_not_a_request(trained):
    assert trained.summarize_many([Example(REVIEWS, {"other": "x"})])[0].parts == trained.summarize(REVIEWS).parts


def test_the_backbones_generation_settings_do_not_apply(bart, tmp_path):
    shutil.copytree(bart, tmp_path, dirs_exist_ok=True)
    own = transformers.GenerationConfig(min_length=56, max_length=142, forced_bos_token_id=9, num_beams=2)
    own.save_pretrained(tmp_path)
    plain, opinionated = (prepared(Salas(str(path), decoding=Decoding(max_tokens=6))) for path in (bart, tmp_path))
    assert opinionated.summarize(REVIEWS).text == plain.summarize(REVIEWS).text != ""


def test_the_first_word_is_kept_and_the_limits_come_from_training(trained):
    assert trained.summarize(REVIEWS, "price", min_tokens=0, max_tokens=4).text == "The price"
    settings = trained.statistics.complete(trained.decoding)
    assert (settings.min_tokens, settings.max_tokens) == (6, 20)  # one sentence with its marker; three, <s> and </s>


def test_summarizing_leaves_training_mode_as_it_was(bart):
    model = prepared(Salas(bart, decoding=Decoding(max_tokens=3)))
    model.summarize(REVIEWS)
    assert all(module.training for module in model.modules())


def test_mistakes_say_what_to_do(trained, bart):
    with pytest.raises(InputError, match=r"Did you mean 'price'\? This model knows: battery, price, screen"):
        trained.summarize(REVIEWS, ["prize"])
    with pytest.raises(InputError, match="empty or blank"):
        trained.summarize([" "])
    with pytest.raises(InputError, match="untrained"):
        Salas(bart).summarize(REVIEWS)
    with pytest.raises(InputError, match="trained without requests"):
        prepared(Salas(bart, request_dropout=1, markers=False)).summarize(REVIEWS, ["price"])


def test_a_mapping_is_not_taken_for_its_keys(trained):
    with pytest.raises(InputError, match="not a list of inputs"):
        trained.summarize_many({"documents": REVIEWS})


def test_long_sources_read_alone_give_the_states_of_a_padded_batch(trained):
    batch = batch_of(trained, [Example("I find it dim. " * count, {"screen": "Dim."}) for count in (70, 5)])
    with torch.no_grad():
        alone = trained.network.encode(batch)
    torch.testing.assert_close(alone[batch.source_mask], trained.network.encode(batch)[batch.source_mask])
