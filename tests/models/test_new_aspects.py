"""A trained model learns a further aspect."""

import copy

import pytest
import torch

from aspectsum import AspectDataModule, Decoding, Example, InputError, PointerGenerator, Salas, ZeroShot, load
from aspectsum.baselines import NaiveBayes, Twag
from aspectsum.mechanisms import DecoderAttention, SourceFactors
from aspectsum.models.new_aspects import unlabelled_aspects
from tests.toys import batch_of, prepared, quiet_trainer, topic_examples, toy_examples, write_lines

SMALL = {"hidden_size": 16, "embedding_size": 16}


def sound_examples(count):
    return [Example([*each.documents, "It is loud."], {"sound": "It is loud."}) for each in toy_examples(count)]


def test_examples_of_the_new_aspect_alone_teach_it_and_keep_the_old_ones():
    def fit(examples):
        data = AspectDataModule(examples, batch_size=16, val_share=0)
        quiet_trainer(max_epochs=4).fit(model, data)
        return data

    torch.manual_seed(0)
    settings = {"learning_rate": 0.02, "probe_learning_rate": 0.05, "decoding": Decoding(beams=1), "checker": None}
    model = PointerGenerator([SourceFactors()], attention_size=16, **SMALL, **settings)
    examples, text = topic_examples(600), "Soup rice salt. Goal match team. Chip cable phone."
    fit([example for example in examples if "food" not in example.plan])
    model.add_aspects(["food"])
    assert "food" not in [part.aspect for part in model.summarize(text).parts]
    food = [
        Example(each.documents, [part]) for each in examples[:300] for part in each.summary if part.aspect == "food"
    ]
    assert {example.plan for example in fit(food).examples("train")} == {("food",)}
    assert model.summarize(text, ["food", "sport", "tech"]).text == text
    assert min(model.detect(text).values()) > 0.5


@pytest.mark.parametrize("kind", ["bart", "t5 lora", "llama lora", "bert", "gpt2 without markers", "pointer"])
def test_adding_keeps_every_weight_and_the_model_is_fitted_saved_and_loaded(request, kind, tmp_path):
    settings = {"decoding": Decoding(beams=1, max_tokens=10), "validation_samples": 0}
    if kind == "pointer":
        model = PointerGenerator([DecoderAttention(), SourceFactors()], **SMALL, **settings)
    else:
        settings |= {"lora": {"r": 2} if "lora" in kind else None, "markers": "markers" not in kind}
        model = Salas(request.getfixturevalue(kind.split()[0]), **settings)
    before = copy.deepcopy(prepared(model).eval())
    model.add_aspects(["sound", "Sound", "size"])
    assert model.aspects == ["battery", "price", "screen", "sound", "size"]
    assert [w.requires_grad for w in model.parameters()] == [w.requires_grad for w in before.parameters()]
    old, new = (each(batch_of(each, toy_examples(2))).decoder_states for each in (before, model))
    torch.testing.assert_close(new, old)
    trainer = quiet_trainer()
    trainer.fit(model, AspectDataModule(sound_examples(2), val_share=0))
    trainer.save_checkpoint(tmp_path / "a.ckpt")
    model.save(tmp_path / "model")
    for name in ("a.ckpt", "model"):
        torch.testing.assert_close(load(tmp_path / name, device="cpu").state_dict(), model.state_dict())


@pytest.mark.parametrize(
    ("labels", "unlabelled"),
    [
        (["n", "n"], "ab"),
        (["an", "b"], ""),
        (["an", "n"], "b"),
        (["ab", "n"], "ab"),
        (["ab", "a"], ""),
    ],
    ids=["only the new", "all", "one left out", "two files joined", "only the old"],
)
def test_which_omissions_say_nothing(labels, unlabelled):
    examples = [Example("-", dict.fromkeys(names, "Text.")) for names in labels]
    assert unlabelled_aspects(examples, ["a", "b"], ["n"]) == list(unlabelled)


def test_the_command_line_adds_aspects_and_resumes(cli, refusal, tmp_path):
    prepared(PointerGenerator(**SMALL, decoding=Decoding(beams=1, max_tokens=6))).save("first")
    data = write_lines(tmp_path / "a.jsonl", [each.to_json() for each in sound_examples(10)])
    run = "--data.train", data, "--trainer.max_epochs", 1
    assert "add_aspects" in refusal("fit", "--ckpt_path", "first", *run)
    cli("fit", "--ckpt_path", "first", "--add_aspects", "sound", *run)
    assert load("runs/model").aspects == ["battery", "price", "screen", "sound"]
    last = "--ckpt_path", "runs/fit/version_1/checkpoints/last.ckpt"
    cli("fit", "--config", "runs/fit/version_1/config.yaml", *last, "--trainer.max_epochs", 2)
    assert "start from its saved model" in refusal("fit", *last, "--add_aspects", "[size]")


def test_zero_shot_takes_new_aspects_with_no_fit():
    model = ZeroShot({"food": ["soup"]}).add_aspects({"parking": ["garage"]})
    assert model.aspects == ["food", "parking"]
    assert model.stored_settings()["aspects"] == {"food": ["soup"], "parking": ["garage"]}


def test_what_cannot_be_added_is_refused():
    with pytest.raises(InputError, match="untrained"):
        PointerGenerator().add_aspects("sound")
    with pytest.raises(InputError, match="knows the aspect 'price' already"):
        prepared(PointerGenerator(**SMALL)).add_aspects(["sound", "Price"])
    for model in (NaiveBayes(), Twag(**SMALL)):
        with pytest.raises(InputError, match="cannot add aspects"):
            prepared(model, topic_examples(8)).add_aspects("sound")
