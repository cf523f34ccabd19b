"""The entailment checker. All texts here are model-written."""

import json
import logging
import re
import shutil

import pandas as pd
import pytest
import torch
import transformers

import aspectsum
from aspectsum import (
    AspectDataModule,
    Citation,
    Example,
    InputError,
    Part,
    PointerGenerator,
    Summary,
    hub,
    load,
    to_frame,
)
from aspectsum.baselines import Lead
from aspectsum.data.grounding import SourceIndex
from aspectsum.data.tables.results import write_results
from aspectsum.metrics import Support
from aspectsum.pipeline import EntailmentChecker, Plan
from aspectsum.pipeline.checkers.deberta import PackedDeberta, is_deberta_v3
from aspectsum.pipeline.checkers.entailment import DEFAULT_MODEL
from aspectsum.pipeline.checkers.inference import EntailmentModel
from aspectsum.pipeline.checkers.premises import premises
from aspectsum.report import overview, page
from tests.toys import prepared, quiet_trainer, toy_examples

REVIEWS = ["The battery lasts 3 hours. The screen is bright.", "We tried the pool. It was freezing."]


@pytest.fixture(scope="module")
def tiny(bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("entailment")
    labels = dict(enumerate(["contradiction", "neutral", "ENTAILMENT"]))
    config = transformers.BertConfig.from_pretrained(bert, id2label=labels, initializer_range=0.5)
    torch.manual_seed(0)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(bert, pad_token="[PAD]").save_pretrained(folder)
    return folder


class Answers(dict):
    """Stands in for the model with a support for each premise and claim, and notes what it is asked."""

    name = DEFAULT_MODEL
    is_restored = False
    asked = ()

    def entailment(self, pairs):
        self.asked += tuple(pairs)
        return [self.get(pair, 0.01) for pair in pairs]


def checked(summary, documents, answers):
    checker = EntailmentChecker()
    checker.model = answers
    summary = Summary([Part(None, summary)]) if isinstance(summary, str) else summary
    return checker.check([summary], [Plan(Example(documents), ())])[0]


def premises_of(claim, documents):
    return [premise.text for premise in premises(claim, SourceIndex(documents, [claim]))]


def writer(checker):
    return PointerGenerator(hidden_size=4, embedding_size=4, attention_size=4, checker=checker)


def test_a_part_has_the_support_of_its_worst_sentence_and_cites_what_entails_each():
    answers = Answers({("The screen is bright.", "The screen shines."): 0.9})
    answers["We tried the pool. It was freezing.", "The pool is cold."] = 0.8
    [part] = checked("The screen shines. The pool is cold.", REVIEWS, answers).parts
    assert (part.support, part.is_supported) == (0.8, True)
    quotes = [source.quote(REVIEWS) for source in part.sources]
    assert quotes == ["The screen is bright.", "We tried the pool.", "It was freezing."]
    [part] = checked("The screen shines. The Sony battery is new.", REVIEWS, answers).parts
    assert (part.support, part.is_supported, part.unsupported) == (0.01, False, ("Sony",))


def test_clauses_may_come_from_different_documents_but_each_must_follow():
    answers = Answers({("The screen is bright.", "The screen shines"): 0.99})
    text = "The screen shines, but the pool is cold."
    assert checked(text, REVIEWS, answers).parts[0].support == 0.01
    answers["We tried the pool. It was freezing.", "the pool is cold."] = 0.97
    assert checked(text, REVIEWS, answers).parts[0].support == 0.97


def test_what_is_copied_costs_no_model_call_and_an_empty_part_is_not_judged():
    clause = Part(None, "The battery lasts", sources=(Citation(0, 0, 17),), is_quotation=True)
    answers = Answers()
    summary = checked(Summary([clause, Part(None, REVIEWS[0]), Part(None, "")]), REVIEWS, answers)
    assert ([part.support for part in summary.parts], answers.asked) == ([1, 1, None], ())
    assert checked(Summary([clause]), "The battery never lasts.", answers).parts[0].is_supported is False


def test_alternatives_are_judged_too():
    summary = Summary([Part(None, "The screen is bright.")], alternatives=[Summary([Part(None, "The screen is dim.")])])
    summary = checked(summary, REVIEWS, Answers())
    assert (summary.parts[0].support, summary.alternatives[0].parts[0].support) == (1, 0.01)


def test_a_premise_has_the_claims_numbers():
    documents = ["Parking costs 20 euros.", "Lunch costs 30 euros."]
    assert premises_of("Parking costs twenty euros.", documents[:1]) == ["Parking costs 20 euros."]
    assert "Parking costs 20 euros." not in premises_of("Parking costs 30 euros.", documents)
    assert premises_of("Parking costs 40 euros.", documents) == []


def test_premises_are_few_and_repeats_do_not_crowd_out_a_minority():
    documents = ["The staff was rude."] * 60 + ["The staff was very welcoming."]
    assert premises_of("The staff was kind.", documents) == ["The staff was rude.", "The staff was very welcoming."]
    documents = [f"The staff was rude on day {n}." for n in range(60)] + ["The staff was ever so warm and welcoming."]
    assert premises_of("The staff was kind.", documents)[1] == documents[-1]
    assert len(premises_of("The staff was kind.", [f"The staff of floor {n} was kind." for n in range(500)])) <= 4


def test_a_premise_joins_the_documents_that_have_the_claims_words():
    documents = ["The rooms were clean.", "The rooms were dark.", "The street was huge.", "The rooms were quiet."]
    assert premises_of("The rooms were clean, quiet and huge.", documents)[0] == f"{documents[0]} {documents[3]}"


@pytest.mark.parametrize(
    "documents", [["The lift is old.", "The wifi is slow."], ["The lift is old. The wifi is slow."]]
)
def test_a_word_is_not_fetched_from_another_subject(documents):
    found = premises_of("The lift is slow.", [*documents[:-1], documents[-1] + " Fine." * 200])
    assert sorted(found) == ["The lift is old.", "The wifi is slow."]


def test_a_claim_that_fails_beside_its_own_words_gets_no_looser_premise():
    assert premises_of("The rooms were not clean.", ["The rooms were clean.", "A big room."]) == [
        "The rooms were clean."
    ]


def test_all_summaries_share_the_models_calls_and_are_judged_against_the_whole_source():
    checker, calls = EntailmentChecker(), []
    checker.model = Answers()
    checker.model.entailment = lambda pairs: calls.append(pairs) or [0.9] * len(pairs)
    summaries = [Summary([Part("a", text)]) for text in ("A bright screen.", "A hot soup.", "A bright screen.")]
    plans = [Plan(Example(texts), ("a",), evidence={"a": [0]}) for texts in (REVIEWS, "The soup is hot.", REVIEWS)]
    assert [summary.parts[0].support for summary in checker.check(summaries, plans)] == [0.9] * 3
    assert calls == [[("The screen is bright.", "A bright screen."), ("The soup is hot.", "A hot soup.")]]


def test_the_english_model_leaves_other_languages_to_words(caplog):
    answers = Answers()
    with caplog.at_level(logging.WARNING):
        summary = checked("Das Zimmer war ruhig.", ["Das Zimmer war sehr sauber, und das Frühstück war gut."], answers)
    assert (summary.parts[0].checked_by, answers.asked) == ("words", ())
    assert "not in English" in caplog.text
    assert checked("It is warm.", "The sun shines.", answers).parts[0].checked_by == "entailment"


def test_label_weights_change_the_odds(tiny):
    def odds(weights):
        [support] = EntailmentModel(tiny, "fp32", weights).entailment([("I find it fair.", "The price is fair.")])
        return support / (1 - support)

    assert odds({"Contradiction": 4, "neutral": 4}) == pytest.approx(odds({}) / 4, rel=1e-2)
    with pytest.raises(InputError, match="labels are contradiction"):
        odds({"wrong": 2})
    with pytest.raises(InputError, match="above 0"):
        odds({"neutral": 0})


def test_the_model_agrees_with_transformers_whatever_the_padding(tiny):
    pairs = [("I find it fair.", "The price is fair."), ("I find it\nweak. Item 7. I find it fair.", "It is weak.")]
    network = transformers.AutoModelForSequenceClassification.from_pretrained(tiny)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny)
    expected = [network(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0, 2].item() for pair in pairs]
    assert EntailmentModel(tiny, "fp32").entailment(pairs) == pytest.approx(expected, rel=1e-3)


def test_packed_deberta_agrees_with_transformers_also_where_distances_share_a_bucket():
    sizes = {"vocab_size": 50, "hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 8}
    positions = {"position_buckets": 8, "max_position_embeddings": 24, "pos_att_type": ["p2c", "c2p"]}
    layout = {"relative_attention": True, "share_att_key": True, "position_biased_input": False}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 2, "norm_rel_ebd": "layer_norm", "initializer_range": 0.5}
    config = transformers.DebertaV2Config(**sizes, **positions, **layout, **layers)
    assert is_deberta_v3(config)
    assert not is_deberta_v3(transformers.DebertaV2Config())
    torch.manual_seed(0)
    network = transformers.DebertaV2ForSequenceClassification(config).eval()
    texts = [torch.randint(1, 50, (length,)).tolist() for length in (3, 30, 1, 11)]
    expected = torch.cat([network(torch.tensor([text])).logits for text in texts])
    torch.testing.assert_close(PackedDeberta(network, 30).eval()(texts), expected, atol=1e-4, rtol=1e-4)


def test_a_special_token_in_a_text_stays_text(tiny):
    _, tokenizer = EntailmentModel(tiny).model()
    assert tokenizer.pad_token_id not in tokenizer("It is [PAD] fair.")["input_ids"]


def test_a_claim_that_is_too_long_to_read_gets_no_support(tiny):
    long = "I find it fair " * 200
    long_premise, long_claim = EntailmentModel(tiny).entailment([(long, "It is fair."), ("It is fair.", long)])
    assert long_premise > long_claim == 0


def test_mistakes_are_named(bert, tmp_path):
    with pytest.raises(InputError, match="one is entailment"):
        EntailmentModel(bert).entailment([("A.", "B.")])
    with pytest.raises(InputError, match="neither a folder"):
        EntailmentChecker(tmp_path / "none").check([Summary([Part(None, "A pool.")])], [Plan(Example(REVIEWS), ())])
    with pytest.raises(InputError, match="one of auto, words, entailment"):
        Lead(checker="entail")
    with pytest.raises(InputError, match="a Summary or a text"):
        aspectsum.check(REVIEWS, "The pool is cold.")


def test_a_folder_holds_the_model_and_a_checkpoint_falls_back_on_words(tiny, tmp_path, caplog, offline):
    helper = shutil.copytree(tiny, tmp_path / "helper")
    model, trainer = writer(EntailmentChecker(helper)), quiet_trainer(max_steps=1)
    trainer.fit(model, AspectDataModule(toy_examples(20), val_share=0))
    trainer.save_checkpoint(tmp_path / "last.ckpt")
    model.save(tmp_path / "model")

    def support(model):
        summary = Summary([Part(None, "The pool is cold.")])
        [part] = model.pipeline().checker.check([summary], [Plan(Example(REVIEWS), ())])[0].parts
        assert part.sources
        return part.support, part.checked_by

    expected = support(model)
    assert expected[1] == "entailment"
    assert support(load(tmp_path / "last.ckpt")) == expected
    shutil.rmtree(helper)
    assert support(load(tmp_path / "model")) == expected
    reopened = load(tmp_path / "last.ckpt")
    with caplog.at_level(logging.WARNING):
        assert (support(reopened), support(reopened)) == ((0.333, "words"),) * 2
    assert caplog.text.count("Checking by words") == 1


def test_test_reports_support_with_the_checker_named_in_yaml(cli, tmp_path, tiny, monkeypatch):
    monkeypatch.setattr(hub, "fetch", lambda *arguments: hub.ModelFolder(tiny, None))
    (tmp_path / "run.yaml").write_text(
        "model: {class_path: aspectsum.baselines.Lead, init_args: {checker: entailment}}\n"
        "data: {train: {class_path: aspectsum.data.ProductReviews, init_args: {size: 10}}}\n"
    )
    aspectsum.data.write_examples(tmp_path / "test.jsonl", aspectsum.data.ProductReviews(2, seed=5))
    cli("fit", "--config", "run.yaml")
    printed = cli("test", "--ckpt_path", "runs/model", "--data.test", "test.jsonl").out
    assert re.search(r"support +quoted\n.* 1\.000 +1\.000\n", printed), printed


def test_a_writers_parts_say_which_checker_judged_them(tiny):
    for checker, name in ((None, None), ("words", "words"), (EntailmentChecker(tiny), "entailment")):
        summary = prepared(writer(checker)).summarize(REVIEWS, "price", absent="write", max_tokens=6)
        assert summary.parts[0].checked_by == name


def test_the_metric_is_there_only_where_it_applies():
    def scores(*parts):
        return {name: float(value) for name, value in Support()([Summary(list(parts))], [Example("-")]).items()}

    quoted = Part("a", "A.", is_quotation=True)
    assert scores(Part("a", "A.")) == {}
    assert scores(quoted, Part("b", "B.")) == {"quoted": 0.5}
    assert scores(Part("a", "A.", support=0.25), Part("b", "B.", support=0.75)) == {"support": 0.5, "quoted": 0}


@pytest.mark.parametrize(("support", "marks"), [(0.0, 1), (0.99, 0), (None, 0)])
def test_an_unsupported_part_is_marked_everywhere(support, marks):
    summary = Summary([Part("screen", "The screen is dim.", support=support)])
    for shown in (repr(summary), page(REVIEWS, summary), overview([(Example(REVIEWS), summary)])):
        assert shown.lower().count("not supported by the source") == marks
    record = json.loads(json.dumps(summary.to_json()))
    assert record["parts"][0].get("is_supported") == (None if support is None else not marks)
    assert Summary.from_json(record).parts[0].support == support
    assert ("support" in to_frame(summary)) == (support is not None)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_has_the_least_support_of_each_aspect_as_a_number(suffix, tmp_path):
    parts = [Part("a", "One.", support=0.9), Part("b", "Two.", support=0.0), Part("a", "Three.", support=0.75)]
    write_results(path := tmp_path / f"out.{suffix}", lambda: [(None, Summary(parts, ["c"]))])
    frame = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[suffix](path)
    assert frame["support"].fillna(-1).tolist() == [0.75, 0, -1]


@pytest.mark.pretrained
def test_the_default_model_tells_paraphrases_from_falsehoods_among_reviews_that_disagree():
    opinions = ["The staff were friendly", "The staff were rude", "Our room was noisy", "Our room was quiet"]
    reviews = [f"{opinions[n % 4]} on day {n}. We came by train." for n in range(97)]
    reviews += ["Parking costs 20 euros a night.", "The breakfast was delicious.", "The lift did not work."]
    reviews += ["The beds were clean.", "Our bed was huge.", "A very soft bed."]
    true = ["The staff were kind.", "The room was loud.", "Parking is twenty euros per night.", "Breakfast was tasty."]
    true += ["The beds were clean, huge and soft."]
    false = ["The breakfast was awful.", "The breakfast was not tasty.", "The lift worked.", "Parking costs 30 euros."]
    false += ["The beds were clean, tiny and soft.", "The beds were not clean.", "The breakfast was noisy."]
    summary = aspectsum.check(Summary([Part(None, text) for text in true + false]), reviews)
    assert [part.text for part in summary.parts if part.is_supported] == true
    assert aspectsum.check("The lift was broken.", reviews).parts[0].sources[0].document == 99
