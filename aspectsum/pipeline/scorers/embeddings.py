"""The scorer that needs no training."""

import copy
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self, get_args

import numpy as np
import py3langid

from aspectsum.data.example import Example, Part, Polarity, Summary, Tag
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, require_one_of
from aspectsum.metrics.rouge import words as stemmed_words
from aspectsum.pipeline.steps import Presence, Scorer
from aspectsum.pipeline.tagging.matching import Aspect
from aspectsum.pipeline.tagging.reading import shown
from aspectsum.pipeline.tagging.tagger import Tagged, Tagger
from aspectsum.pipeline.tagging.text_models import Precision, SentenceEncoder, SentimentClassifier
from aspectsum.text.strings import name_key, whole_characters
from aspectsum.text.words import count_words

#: Aspects by name, or each with its seed words or a description.
Described = str | Sequence[str] | Mapping[str, str | Sequence[str] | None]

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_OTHER_TOPICS = 5


@dataclass
class TaggedText(ScoredText):
    """Its `sentences` are what can be quoted: whole sentences, cut only between clauses on different aspects.

    Attributes:
        scores: For each sentence, (1, aspects): one row stands for all its words.
        polarities: For each sentence, that of its last opinion: what follows "but" outweighs what precedes it.
        leanings: (sentences,), how plainly each is positive or negative, from about 1 to -1.
        vectors: (sentences, width), unit embeddings.
        tags: Every clause.
    """

    polarities: Sequence[Polarity | None] = ()
    leanings: np.ndarray = field(default_factory=lambda: np.zeros(0))
    vectors: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    tags: tuple[Tag, ...] = ()
    other_topics: tuple[str, ...] = ()

    @cached_property
    def documents(self) -> np.ndarray:
        """(sentences,), the index of each one's document."""
        return np.array([citation.document for citation in self.citations or ()], dtype=int)

    @cached_property
    def term_counts(self) -> Counter[str]:
        """How many sentences have each of the `stems_and_pairs`."""
        return Counter(term for sentence in self.sentences for term in stems_and_pairs(sentence))

    def sentence_scores(self, aspect: str) -> np.ndarray:
        return self.table[:, self.aspects.index(aspect)]

    @cached_property
    def table(self) -> np.ndarray:
        """(sentences, aspects), the scores."""
        return np.concatenate([np.zeros((0, len(self.aspects))), *self.scores])

    def about(self, aspect: str | None) -> list[int]:
        """A sentence may be about several aspects, or none."""
        if aspect is None:
            return list(range(len(self.sentences)))
        return np.flatnonzero(self.sentence_scores(aspect) >= 0.5).tolist()

    def mentioned(self) -> list[str]:
        return [aspect for aspect in self.aspects if self.about(aspect)]

    def annotate(self, summary: Summary) -> Summary:
        words = Counter[bool]()
        for tag in self.tags:
            words[bool(tag.aspects)] += count_words(tag.text)
        return replace(
            summary,
            parts=[self._counted(part) if part.aspect else part for part in summary.parts],
            tags=self.tags,
            other_share=words[False] / max(1, words.total()),
            other_topics=self.other_topics,
        )

    def _counted(self, part: Part) -> Part:
        """A document that both praises and faults an aspect counts under each."""
        opinions = {(tag.source.document, tag.polarity) for tag in self.tags if part.aspect in tag.aspects}
        counts = Counter(polarity for _, polarity in opinions)
        part = replace(part, mentions=len({document for document, _ in opinions}))
        if opinions and counts[None] == len(opinions):
            return part
        return replace(part, positive=counts["positive"], negative=counts["negative"])


class EmbeddingScorer(Scorer):
    """Tags each clause with any aspects, from sentence embeddings, and with its polarity."""

    name = "tags"

    def __init__(
        self,
        aspects: Described | None = None,
        encoder: str | Path = ENCODER,
        sentiment: str | Path | None = SENTIMENT,
        languages: Sequence[str] | None = ("en",),
        precision: Precision = "auto",
    ) -> None:
        """`ZeroShot` describes the settings. An aspect that is not among `aspects` is known by its name alone."""
        require_one_of(get_args(Precision), precision=precision)
        for setting, name in {"encoder": encoder, "sentiment": SENTIMENT if sentiment is None else sentiment}.items():
            if not name or not isinstance(name, str | Path):
                way_out = " None turns polarity off." if setting == "sentiment" else ""
                raise InputError(f"{setting} must be a model's Hub id or folder, not {name!r:.60}.{way_out}")
        classifier = None if sentiment is None else SentimentClassifier(sentiment, precision)
        languages = [languages] if isinstance(languages, str) else languages
        _require_known(languages)
        self.tagger = Tagger(
            SentenceEncoder(encoder, precision), classifier, languages, english_only=encoder == ENCODER
        )
        self.helpers = self.tagger.models  # where `save` looks for them
        self.known = {name_key(aspect.name): aspect for aspect in describe(aspects)}
        self._latest: tuple[list[tuple[str, ...]], set[str], list[TaggedText]] = [], set(), []

    def knowing(self, aspects: Sequence[Aspect]) -> Self:
        """A scorer with the same models, in which those of `aspects` that have seeds replace their namesakes."""
        other = copy.copy(self)
        other.known = self.known | {name_key(aspect.name): aspect for aspect in aspects if aspect.seeds}
        other._latest = [], set(), []
        return other

    def described(self, names: Sequence[str]) -> list[Aspect]:
        return [replace(self.known.get(name_key(name), Aspect(name)), name=name) for name in names]

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        scored = []
        for text, clauses in zip(texts, self.tagger.read(texts), strict=True):
            scores = np.zeros((len(text), len(aspects)), dtype=np.float32)
            np.maximum.at(scores, clauses.document_indices, self.tagger.scores(clauses, self.described(aspects)))
            scored.append(ScoredText.by_sentence(text, aspects, scores))
        return scored

    def read(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[ScoredText]:
        """The pipeline asks several times about one batch, so the latest answer is kept."""
        inputs = [example.given for example in examples]
        if inputs != self._latest[0] or not set(aspects) <= self._latest[1]:
            tagged = self.tagger.tag(inputs, self.described(aspects))
            self._latest = inputs, set(aspects), [self._text(each, aspects) for each in tagged]
        return [text if list(text.aspects) == list(aspects) else text.only(aspects) for text in self._latest[2]]

    def detect(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[Presence]:
        """An aspect's score is that of its best clause, so more text never hides it."""
        return [
            Presence({a: float(text.sentence_scores(a).max(initial=0)) for a in aspects}, text.mentioned())
            for text in self.read(examples, aspects)
        ]

    def absent(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[list[str]]:
        return [[aspect for aspect in aspects if not text.about(aspect)] for text in self.read(examples, aspects)]

    def _text(self, tagged: Tagged, aspects: Sequence[str]) -> TaggedText:
        clauses, tags = tagged.clauses, tagged.tags
        runs = list(_quotable_runs(tagged))
        starts = [run.start for run in runs]
        citations = [tags[run.start].source._replace(end=tags[run[-1]].source.end) for run in runs]
        vectors = clauses.vectors[starts]
        for n, run in enumerate(runs):
            if len(run) > 1:
                total = clauses.vectors[run].sum(axis=0, dtype=np.float32)
                vectors[n] = total / max(1e-6, np.linalg.norm(total))
        untagged = [index for index, tag in enumerate(tags) if not tag.aspects]
        topics = self.tagger.discoverer.discover(clauses, untagged, _OTHER_TOPICS + len(aspects))
        return TaggedText(
            sentences=[shown(clauses.documents, citation) for citation in citations],
            aspects=aspects,
            scores=[tagged.scores[run].max(axis=0, keepdims=True) for run in runs],
            citations=citations,
            polarities=[_last_opinion([tags[index].polarity for index in run]) for run in runs],
            leanings=self.tagger.judge.leanings(vectors) if self.tagger.judge else np.zeros(len(runs)),
            vectors=vectors,
            tags=tuple(tags),
            other_topics=tuple(topic for topic in topics if topic not in map(name_key, aspects))[:_OTHER_TOPICS],
        )


def describe(aspects: Described | None) -> list[Aspect]:
    """The aspects in any of the forms that users give, checked. A repeated name counts once, with all its seeds."""
    seeds = aspects if isinstance(aspects, Mapping) else dict.fromkeys(Example("-", aspects=aspects).aspects or ())
    described: dict[str, Aspect] = {}
    for given, words in seeds.items():
        words = words.tolist() if hasattr(words, "tolist") else words  # type: ignore[union-attr]
        words = [words] if isinstance(words, str) else words or ()
        if not isinstance(words, Sequence) or not all(isinstance(word, str) for word in words):
            raise InputError(f"The aspect {given!r} needs a list of seed words or a description, not {words!r:.60}.")
        for name in Example("-", aspects=[given]).aspects or ():
            first = described.get(name_key(name), Aspect(name))
            further = filter(None, (whole_characters(word).strip() for word in words))
            described[name_key(name)] = replace(first, seeds=(*first.seeds, *further))
    return list(described.values())


def stems_and_pairs(sentence: str) -> list[str]:
    stems = stemmed_words(sentence)
    return list(dict.fromkeys([*stems, *map(" ".join, itertools.pairwise(stems))]))


def _require_known(languages: Sequence[str] | None) -> None:
    """Under a code that the detector lacks, every text would be foreign and have no polarity."""
    if languages is None or list(languages) == ["en"]:
        return
    codes = {code for code, _ in py3langid.rank("")}
    if not languages or not codes.issuperset(languages):
        raise InputError(
            f"languages must be ISO 639 codes, as in ['en', 'de'], or None for all, not {languages!r:.60}."
        )


def _quotable_runs(tagged: Tagged) -> Iterator[range]:
    """The clauses of each sentence stay together, unless one turns to other aspects than those before it."""
    starts: list[int] = []
    so_far: set[str] = set()
    for index, (clause, tag) in enumerate(zip(tagged.clauses.items, tagged.tags, strict=True)):
        if not clause.continues or (so_far and tag.aspects and so_far.isdisjoint(tag.aspects)):
            starts.append(index)
            so_far = set()
        so_far.update(tag.aspects)
    return itertools.starmap(range, itertools.pairwise([*starts, len(tagged.tags)]))


def _last_opinion(polarities: Sequence[Polarity | None]) -> Polarity | None:
    ranked = sorted(polarities, key=lambda polarity: (polarity is not None, polarity != "neutral"))
    return ranked[-1]
