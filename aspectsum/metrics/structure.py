"""Whether a summary takes up the aspects in the reference's order, as an independent classifier sees it."""

import functools
import itertools
import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from aspectsum.data.example import Example, Part, Summary, join
from aspectsum.metrics.base import SummaryMetric
from aspectsum.text.sentences import sentences
from aspectsum.text.words import split_words

# Each sentence of a reference, with its aspect.
Labelled = tuple[tuple[str, str], ...]

_FOLDS = 5
_LEAST_REFERENCES = 20
_MOST_SENTENCES = 10_000  # that one classifier learns from


class Structure(SummaryMetric):
    """1 minus the normalised edit distance between the reference's sentence labels and the summary's, from 0 to 1.

    A classifier labels the summary's sentences from their text alone, so a model's own labels count for nothing.
    It learns from the other examples' references. `reference_structure` is what the references themselves score.
    There is no score without 20 distinct labelled references and two aspects.
    """

    texts: list[str]
    references: list[list[Part]]

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)
        for name in ("texts", "references"):
            self.add_state(name, [], dist_reduce_fx=None)

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        for summary, example in zip(summaries, examples, strict=True):
            if example.plan:
                self.texts.append(summary.text)
                self.references.append(list(example.summary))

    def compute(self) -> dict[str, Tensor]:
        texts = {"structure": self.texts, "reference_structure": list(map(join, self.references))}
        scores = {name: score_structure(written, self.references) for name, written in texts.items()}
        return {name: torch.tensor(values, dtype=torch.float64).mean() for name, values in scores.items() if values}


def score_structure(texts: Sequence[str], references: Sequence[Sequence[Part]]) -> list[float]:
    """Each text's score against its labelled reference, or nothing if there is too little to learn from."""
    from nltk.metrics.distance import edit_distance  # slow to import

    labelled = [
        tuple((sentence, part.aspect or "") for part in parts for sentence in sentences(part.text))
        for parts in references
    ]
    scores = {}
    for fold, classifier in _judges(frozenset(labelled)):
        written = {index: sentences(texts[index]) for index, reference in enumerate(labelled) if reference in fold}
        flat = list(itertools.chain(*written.values()))
        labels = iter(classifier.predict(flat) if flat else ())
        for index, split in written.items():
            found, wanted = list(itertools.islice(labels, len(split))), [aspect for _, aspect in labelled[index]]
            scores[index] = 1 - edit_distance(found, wanted) / max(len(found), len(wanted))
    return [scores[index] for index in sorted(scores)]


@functools.lru_cache(maxsize=1)  # each plan is scored against the same references
def _judges(references: frozenset[Labelled]) -> list[tuple[set[Labelled], Any]]:
    """Folds of the references, each with a classifier that has learned from the other folds."""
    if len(references) < _LEAST_REFERENCES or len({aspect for pairs in references for _, aspect in pairs}) < 2:
        return []
    shuffled = random.Random(0).sample(sorted(references), len(references))
    folds = [set(shuffled[start::_FOLDS]) for start in range(_FOLDS)]
    return [(fold, _fit([pair for pairs in shuffled if pairs not in fold for pair in pairs])) for fold in folds]


def _fit(pairs: list[tuple[str, str]]) -> Any:
    from sklearn.dummy import DummyClassifier
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, aspects = zip(*pairs[:_MOST_SENTENCES], strict=True)
    features = TfidfVectorizer(tokenizer=split_words, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True)
    classifier = LinearSVC(dual=False, random_state=0) if len(set(aspects)) > 1 else DummyClassifier()
    return make_pipeline(features, classifier).fit(texts, aspects)
