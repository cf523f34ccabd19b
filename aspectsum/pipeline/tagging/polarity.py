"""Whether a clause praises, faults or only states."""

import functools
from collections.abc import Collection, Sequence

import numpy as np

from aspectsum.data.example import Polarity
from aspectsum.pipeline.tagging.glossary import NEWS, POLARITIES, Glossary, Regression
from aspectsum.pipeline.tagging.reading import Clauses
from aspectsum.pipeline.tagging.text_models import SentimentClassifier
from aspectsum.text.language import foreignness, is_foreign

# A clause is plain if its share of neutral, less half the leaning of its strongest word, passes this.
_PLAIN = 0.37
_OPINION_WORD_WEIGHT = 0.5
# The leaning from which the classifier is not asked.
_SURE = 0.4
# What a leaning of 1 is worth against the classifier's log-odds.
_LEANING_WEIGHT = 12


class PolarityJudge:
    """Gives clauses their polarity.

    A classifier that has a neutral label decides alone. One that has none would call every plain statement an
    opinion, so a regression on the glossary goes first: it finds the plain statements and the clear opinions, from
    the embeddings that are already there. The two decide the other clauses together.
    """

    def __init__(self, glossary: Glossary, classifier: SentimentClassifier, languages: Collection[str] | None) -> None:
        self.classifier, self.languages = classifier, languages
        targets = np.array([[entry.polarity == polarity for polarity in POLARITIES] for entry in glossary.entries])
        used = targets.any(axis=1) & (glossary.topics != NEWS)
        fitted = Regression.fit(glossary.vectors[used], targets[used] - 1 / 3)
        positive, negative, neutral = fitted.weights.T
        self._leaning = Regression(fitted.examples, np.stack([positive - negative, neutral], axis=1))

    def polarities(self, inputs: Sequence[Clauses], wanted: Sequence[list[int]]) -> list[list[Polarity | None]]:
        """For each input, the polarity of the clauses that are `wanted` and in a known language, and otherwise None."""
        results: list[list[Polarity | None]] = [[None] * len(clauses.items) for clauses in inputs]
        unsure: list[tuple[int, int, float]] = []
        for n, clauses in enumerate(inputs):
            leanings, plain = self._first_look(clauses)
            for index in self._readable(clauses, wanted[n]):
                if plain[index] or abs(leanings[index]) > _SURE:
                    results[n][index] = "neutral" if plain[index] else POLARITIES[int(leanings[index] < 0)]
                else:
                    unsure.append((n, index, leanings[index]))
        if unsure:
            log_probs = self.classifier([inputs[n].items[index].text for n, index, _ in unsure])
            log_probs[:, 0] += _LEANING_WEIGHT * np.array([leaning for *_, leaning in unsure])
            for (n, index, _), column in zip(unsure, log_probs.argmax(axis=1), strict=True):
                results[n][index] = POLARITIES[column]
        return results

    def leanings(self, vectors: np.ndarray) -> np.ndarray:
        """How far each embedding leans to the positive, from about -1 to 1."""
        return self._leaning(vectors)[:, 0]

    def _first_look(self, clauses: Clauses) -> tuple[np.ndarray, np.ndarray]:
        """For each clause, its leaning, and whether it is plain."""
        if self.classifier.has_neutral:
            return np.zeros(len(clauses.items)), np.zeros(len(clauses.items), dtype=bool)
        leanings, neutral = self._leaning(clauses.vectors).T
        strongest_word = clauses.best_of_words(lambda vectors: abs(self._leaning(vectors)[:, :1]))[:, 0]
        return leanings, neutral + 1 / 3 - _OPINION_WORD_WEIGHT * strongest_word > _PLAIN

    def _readable(self, clauses: Clauses, indices: list[int]) -> list[int]:
        if (languages := self.languages) is None:
            return indices
        of_document = functools.cache(lambda document: foreignness(clauses.documents[document], languages))
        items = clauses.items
        return [n for n in indices if not is_foreign(items[n].text, of_document(items[n].source.document), languages)]
