"""Whether a summary takes up the aspects in the reference's order, as an independent classifier sees it."""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from aspectsum.data.example import Example, Part, Summary, join
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.classifiers import Pairs, cross_fitted, fit_classifier
from aspectsum.text.sentences import sentences
from aspectsum.text.words import split_words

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
    for fold, classifier in cross_fitted(frozenset(labelled), _fit, _LEAST_REFERENCES):
        written = {index: sentences(texts[index]) for index, reference in enumerate(labelled) if reference in fold}
        flat = list(itertools.chain(*written.values()))
        labels = iter(classifier.predict(flat) if flat else ())
        for index, split in written.items():
            found, wanted = list(itertools.islice(labels, len(split))), [aspect for _, aspect in labelled[index]]
            scores[index] = 1 - edit_distance(found, wanted) / max(len(found), len(wanted))
    return [scores[index] for index in sorted(scores)]


def _fit(pairs: Pairs) -> Any:
    return fit_classifier(pairs[:_MOST_SENTENCES], tokenizer=split_words, ngram_range=(1, 2), sublinear_tf=True)
