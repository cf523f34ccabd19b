import functools
import itertools
import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectsum import AspectDataModule, InputError, PointerGenerator, read_examples
from aspectsum.data import Article, Mixture
from aspectsum.data.corpora.articles import split_articles
from aspectsum.data.corpora.news import MA_NEWS_ASPECTS, aspect_of_url, read_articles
from aspectsum.data.example import by_aspect, join
from aspectsum.text.sentences import sentences
from tests.corpora import story, write_bbc, write_cnndm
from tests.toys import quiet_trainer, write_lines

SPLITS = ("train", "val", "test")


@pytest.fixture(scope="module", params=["generated", "published"])
def cnndm(request, tmp_path_factory):
    if request.param == "published":
        return read_articles(request.getfixturevalue("real_data") / "cnndm")
    return read_articles(write_cnndm(tmp_path_factory.mktemp("cnndm")))


@functools.cache
def squeeze(text):
    return "".join(text.split())


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_mixes_obey_the_rules_of_ma_news(cnndm, seed):
    articles = {}
    for article in cnndm:
        articles.setdefault((article.aspect, squeeze(article.text)), []).append(article)
    used, rules = {}, Mixture(cnndm, seed=seed, split_seed=seed)
    for split in SPLITS:
        for example in rules.of(split, 40):
            [document] = example.documents
            assert document == join(example.segments)
            assert len(document.split()) <= 1500
            runs = by_aspect(example.segments)
            assert 1 <= len(runs) <= 4
            assert runs.keys() <= set(MA_NEWS_ASPECTS)
            assert sorted(view.request for view in example.per_aspect()) == sorted((aspect,) for aspect in runs)
            for part in example.summary:
                text = squeeze(join(runs[part.aspect]))
                copies = articles[part.aspect, text]  # one whole article, in its own order
                assert part.text in [article.summary for article in copies]
                assert 100 <= len(join(runs[part.aspect]).split()) <= 1000
                assert used.setdefault(text, split) == split
                ends = list(itertools.accumulate(len(squeeze(each)) for each in sentences(copies[0].text)))
                cuts = [
                    ends.index(end) for end in itertools.accumulate(len(squeeze(run.text)) for run in runs[part.aspect])
                ]
                assert all(1 <= after - before <= 5 for before, after in itertools.pairwise([-1, *cuts]))


def test_the_aspects_are_drawn_before_the_articles_so_that_their_number_is_uniform(cnndm):
    counts = Counter(len(example.summary) for example in Mixture(cnndm, size=1000))
    assert [counts[number] for number in (1, 2, 3, 4)] == pytest.approx([250] * 4, abs=45)


@pytest.mark.parametrize(
    ("url", "aspect"),
    [
        ("http://www.cnn.com/2015/04/01/showbiz/a-b/index.html", "tvshowbiz"),
        ("http://edition.cnn.com:80/2010/07/09/TECH/web/a/", "sciencetech"),
        ("http://www.cnn.com/travel/2015/a", "travel"),
        ("http://www.dailymail.co.uk/sport/football/article-1/A.html", "sport"),
        ("http://www.dailymail.co.uk/femail/article-1/A.html", "femail"),
    ],
)
def test_a_storys_aspect_comes_from_its_url(url, aspect):
    assert aspect_of_url(f"http://web.archive.org/web/20150401100102id_/{url}") == aspect


def test_the_publishers_splits_are_kept_and_highlights_become_sentences(tmp_path):
    articles = read_articles(write_cnndm(tmp_path))
    assert {article.summary for article in articles} == {"First. Second."}
    assert all(a.split == name for name, own in split_articles(articles, 0.1, 0).items() for a in own)


@pytest.mark.parametrize("published", [False, True])
@given(seed=st.integers(0, 100))
def test_a_chain_of_repeats_stays_in_one_split(published, seed):
    given_splits = SPLITS if published else [None] * 3
    chain = [("One text.", "A"), ("one  TEXT.", "B"), ("Nearly one text.", "b")]
    repeats = [Article("x", text, "s", title, split) for (text, title), split in zip(chain, given_splits, strict=True)]
    others = [Article("x", f"Text {number}.", "s", split=given_splits[0]) for number in range(4)]
    splits = split_articles([*others, *repeats], 0.3, seed)
    assert sorted(sum(article in repeats for article in own) for own in splits.values()) == [0, 0, 3]


def test_bbc_summaries_get_their_spaces_back(tmp_path):
    write_bbc(tmp_path, per_topic=1)
    article = b'Title\n\nAmazon.com made \xa31.5m. He said: "Good."\n\n"We grow," he said. It ends in 2004. 30 left.'
    (tmp_path / "News Articles/business/000.txt").write_bytes(article)
    summary = b'It ends in 2004."We grow," he said.He said: "Good."Amazon.com made \xa31.5m.30 left.'
    (tmp_path / "Summaries/business/000.txt").write_bytes(summary)
    first = read_articles(tmp_path)[0]
    assert (first.aspect, first.title) == ("business", "Title")
    assert first.summary == 'It ends in 2004. "We grow," he said. He said: "Good." Amazon.com made \ufffd1.5m. 30 left.'


def test_each_epoch_is_mixed_afresh_and_validation_shares_no_article_with_training(tmp_path):
    seen = {}

    class Recording(PointerGenerator):
        def on_train_batch_start(self, batch, index):
            seen.setdefault(self.current_epoch, set()).update(row.source.tobytes() for row in batch.rows)

    def articles(split):
        return {part.text for example in data.examples(split) for part in example.summary}

    data = AspectDataModule(Mixture(write_bbc(tmp_path), size=20, min_aspects=2))
    quiet_trainer(max_epochs=2).fit(Recording(hidden_size=8), data)
    assert (len(seen[0]), len(seen[0] & seen[1])) == (20, 0)
    assert articles("val")
    assert articles("val").isdisjoint(articles("train"))


def test_articles_given_in_memory_are_not_stored_with_the_model(tmp_path):
    assert "train" not in AspectDataModule(Mixture(read_articles(write_bbc(tmp_path)))).spec()


def test_articles_that_cannot_fit_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"needs 3 aspects.*2 of those fit into 250 words"):
        list(Mixture(write_bbc(tmp_path), min_aspects=3, max_document_words=250))


def test_mix_is_seeded_and_overwrites_nothing_unasked(cli, refusal):
    topics = itertools.product(["Sport", "tech"], range(6))
    write_lines(Path("a.jsonl"), [{"topic": t, "text": " ".join(story(t, n, 12)), "summary": "S."} for t, n in topics])
    sizes = "--train", 9, "--val", 2, "--test", 3
    for folder, seed in (("one", 0), ("same", 0), ("other", 1)):
        cli("mix", "a.jsonl", folder, *sizes, "--seed", seed)
    one, same, other = (read_examples(f"{folder}/train.jsonl") for folder in ("one", "same", "other"))
    assert one == same != other
    assert [len(read_examples(f"one/{split}.jsonl")) for split in SPLITS] == [9, 2, 3]
    assert {part.aspect for example in one for part in example.segments} == {"Sport", "tech"}
    assert "--overwrite" in refusal("mix", "a.jsonl", "one", *sizes)
    Path("a.jsonl").write_text(json.dumps({"topic": "a", "text": "b"}))
    assert "a.jsonl, line 1: an article needs a text under 'summary'" in refusal("mix", "a.jsonl", "new")
