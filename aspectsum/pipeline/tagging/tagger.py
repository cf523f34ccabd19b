"""From documents to tagged clauses."""

import functools
import logging
import random
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.special
import torch

from aspectsum.data.example import Polarity, Tag
from aspectsum.errors import InputError
from aspectsum.pipeline.tagging.discovery import Discoverer
from aspectsum.pipeline.tagging.glossary import Glossary
from aspectsum.pipeline.tagging.matching import Aspect, Matcher
from aspectsum.pipeline.tagging.polarity import PolarityJudge
from aspectsum.pipeline.tagging.reading import Clauses, read_clauses
from aspectsum.pipeline.tagging.text_models import SentenceEncoder, SentimentClassifier, TextModel
from aspectsum.text.language import foreignness, is_foreign

log = logging.getLogger(__name__)

_SLOPE = 4
_REFERS_BACK = re.compile(r"(?:it|they|he|she|not|very|too|a bit|a little)\b", re.IGNORECASE)
_DISCOVERY_CHARACTERS = 300_000
_LANGUAGE_SAMPLE, _FOREIGN_SHARE = 50, 0.1
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass
class Tagged:
    """One input. `scores` is (clauses, aspects), from 0 to 1, and a clause has the aspects that reach a half."""

    clauses: Clauses
    scores: np.ndarray
    tags: list[Tag]


class Tagger:
    """Holds the helper models, and what is made from them on first use.

    Args:
        english_only: Whether the encoder is known to have no other language.
    """

    def __init__(
        self,
        encoder: SentenceEncoder,
        classifier: SentimentClassifier | None,
        languages: Collection[str] | None,
        english_only: bool = False,
    ) -> None:
        self.encoder, self.classifier, self.languages = encoder, classifier, languages
        self._watches_language = english_only

    @property
    def models(self) -> list[TextModel]:
        return [self.encoder, self.classifier] if self.classifier else [self.encoder]

    def move(self, device: torch.device) -> None:
        for model in self.models:
            model.device = device

    @functools.cached_property
    def matcher(self) -> Matcher:
        """Before any work is done, one error names every model that is missing."""
        missing = []
        for model in self.models:
            try:
                model.folder()
            except InputError as error:
                missing.append(str(error))
        if missing:
            raise InputError("\n".join(missing))
        return Matcher(Glossary(self.encoder))

    @functools.cached_property
    def discoverer(self) -> Discoverer:
        return Discoverer(self.matcher)

    @functools.cached_property
    def judge(self) -> PolarityJudge | None:
        return PolarityJudge(self.matcher.glossary, self.classifier, self.languages) if self.classifier else None

    def read(self, inputs: Sequence[Sequence[str]]) -> list[Clauses]:
        glossary = self.matcher.glossary
        if self._watches_language and _has_other_languages([text for texts in inputs for text in texts if text]):
            self._watches_language = False
            log.warning(
                "Some of these texts are not in English, so the default encoder will miss most of their aspects. "
                f"Use ZeroShot(encoder={_MULTILINGUAL!r}), and save it if a command is to use it."
            )
        return list(read_clauses(inputs, glossary))

    def scores(self, clauses: Clauses, aspects: Sequence[Aspect]) -> np.ndarray:
        """(clauses, aspects), from 0 to 1. In "The soup came fast, but it was cold", both clauses are about soup."""
        margins = self.matcher.evidence(clauses, aspects) - [aspect.threshold for aspect in aspects]
        for index, clause in enumerate(clauses.items):
            if clause.continues and _REFERS_BACK.match(clause.text) and (margins[index] < 0).all():
                margins[index] = np.where(margins[index - 1] >= 0, margins[index - 1] / 2, margins[index])
        return scipy.special.expit(_SLOPE * margins).astype(np.float32)

    def tag(self, inputs: Sequence[Sequence[str]], aspects: Sequence[Aspect], judge_all: bool = False) -> list[Tagged]:
        """Unless `judge_all`, a clause that is about no aspect is given no polarity, which saves time."""
        read = self.read(inputs)
        scores = [self.scores(clauses, aspects) for clauses in read]
        polarities: list[list[Polarity | None]] = [[None] * len(each) for each in scores]
        if self.judge:
            wanted = [np.flatnonzero((each >= 0.5).any(axis=1) | judge_all).tolist() for each in scores]
            polarities = self.judge.polarities(read, wanted)
        results = []
        for clauses, rows, judged in zip(read, scores, polarities, strict=True):
            names = (tuple(a.name for a, is_in in zip(aspects, row, strict=True) if is_in) for row in rows >= 0.5)
            columns = zip(clauses.items, names, judged, strict=True)
            tags = [Tag(clause.text, found, polarity, clause.source) for clause, found, polarity in columns]
            results.append(Tagged(clauses, rows, tags))
        return results

    def discover(self, documents: Sequence[str], most: int) -> dict[str, list[str]]:
        """Of a large corpus, a fixed random sample is read."""
        if not documents:
            return {}
        order = random.Random(0).sample(range(len(documents)), len(documents))
        starts = np.cumsum([0, *(len(documents[index]) for index in order[:-1])])
        sample = sorted(order[: np.searchsorted(starts, _DISCOVERY_CHARACTERS)])
        [clauses] = self.read([[documents[index] for index in sample]])
        return self.discoverer.discover(clauses, range(len(clauses.items)), most)


def _has_other_languages(documents: Sequence[str]) -> bool:
    """Whether a sizeable share of an even sample is not English."""
    sample = documents[:: 1 + len(documents) // _LANGUAGE_SAMPLE]
    foreign = sum(is_foreign(text, foreignness(text, ["en"]), ["en"]) for text in sample)
    return foreign > _FOREIGN_SHARE * len(sample)
