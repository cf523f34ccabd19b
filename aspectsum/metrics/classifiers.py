"""Classifiers that tell a text's aspect from its words alone. This module does not import torch."""

import functools
import itertools
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import regex

from aspectsum.data.example import Part, by_aspect, join, references
from aspectsum.metrics.controls import Case, keyed
from aspectsum.metrics.statistics import Values
from aspectsum.text.words import LETTERS

#: The texts of one reference, each with its aspect.
Labelled = tuple[tuple[str, str], ...]
Pairs = Sequence[tuple[str, str]]

_FOLDS = 5
_LEAST_REFERENCES = 10
_MOST_TEXTS = 2000  # that one classifier of parts learns from
_WORD = regex.compile(LETTERS, regex.V1)


@functools.lru_cache(maxsize=2)  # each plan is scored against the same references, by two kinds of classifier
def cross_fitted(
    labelled: frozenset[Labelled], fit: Callable[[Pairs], Any], least: int
) -> list[tuple[set[Labelled], Any]]:
    """Folds of the references, each with a classifier that has learned from the others. None, with too few."""
    if len(labelled) < least or len({aspect for pairs in labelled for _, aspect in pairs}) < 2:
        return []
    shuffled = random.Random(0).sample(sorted(labelled), len(labelled))
    folds = [set(shuffled[start::_FOLDS]) for start in range(_FOLDS)]
    return [(fold, fit([pair for pairs in shuffled if pairs not in fold for pair in pairs])) for fold in folds]


def fit_classifier(pairs: Pairs, **features: Any) -> Any:
    """TF-IDF and a linear SVM. `features` are settings of scikit-learn's TfidfVectorizer."""
    from sklearn.dummy import DummyClassifier  # slow to import
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, aspects = zip(*pairs, strict=True)
    classifier = LinearSVC(dual=False, random_state=0) if len(set(aspects)) > 1 else DummyClassifier()
    return make_pipeline(TfidfVectorizer(token_pattern=None, **features), classifier).fit(texts, aspects)


def aspect_accuracy(cases: Sequence[Case], training: Iterable[Sequence[Part]] | None = None) -> Values:
    """For each aspect that a summary has or was asked for, 1 if a classifier gives its text that aspect, else 0.

    "reference_aspect_accuracy" is the same for the references. There is no score if a summary has no labels.

    Args:
        training: The references that the classifier learns from. By default, those of the other cases.
    """
    if any(part.aspect is None for case in cases for part in case.written):
        return {}
    labelled = [_labelled(case.reference) for case in cases]
    if training is None:
        judges = cross_fitted(frozenset(filter(None, labelled)), _fit, _LEAST_REFERENCES)
    else:
        judges = [(set(labelled), _fit([pair for parts in training for pair in _labelled(keyed(parts))]))]
    texts = {
        "aspect_accuracy": [dict.fromkeys(case.request, "") | _texts(case.written) for case in cases],
        "reference_aspect_accuracy": [_texts(case.reference) for case in cases],
    }
    values: Values = {name: [[] for _ in cases] for name in texts}
    for (fold, classifier), name in itertools.product(judges, texts):
        asked = [(n, *pair) for n, each in enumerate(labelled) if each in fold for pair in texts[name][n].items()]
        guesses = classifier.predict([text for *_, text in asked]) if asked else ()
        for (index, aspect, text), guess in zip(asked, guesses, strict=True):
            values[name][index].append(float(bool(text) and guess == aspect))
    return values if any(values["aspect_accuracy"]) else {}


def _texts(parts: Sequence[Part]) -> dict[str, str]:
    return {aspect: join(group) for aspect, group in by_aspect(parts).items() if aspect}


def _labelled(reference: Sequence[Part]) -> Labelled:
    groups = by_aspect(reference).items()
    return tuple((join(parts), aspect) for aspect, group in groups if aspect for parts in references(group))


def _fit(pairs: Pairs) -> Any:
    return fit_classifier(pairs[:_MOST_TEXTS], tokenizer=_words)


def _words(text: str) -> list[str]:
    """scikit-learn's usual words, of two letters or more, but in any script. It refuses texts that have none."""
    return [word for word in _WORD.findall(text) if len(word) > 1 or not word.isascii()] or [""]
