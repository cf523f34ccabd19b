"""A text whose words are scored for each aspect, and the segments and extracts that follow from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from aspectsum.data.example import Part
from aspectsum.text.words import count_words, split_words


def over_words(sentences: Sequence[str], scores: Iterable[np.ndarray]) -> list[np.ndarray]:
    """For each sentence, (words, aspects): every word has the (aspects,) scores of its sentence."""
    return [np.tile(own, (len(split_words(sentence)), 1)) for sentence, own in zip(sentences, scores, strict=True)]


@dataclass
class ScoredText:
    """The rules are those of Frermann and Klementiev, section 5.

    Attributes:
        aspects: The aspects that were scored.
        scores: For each sentence, (words, aspects): how much each of its `split_words` is about each aspect,
            from 0 to 1.
    """

    sentences: Sequence[str]
    aspects: Sequence[str]
    scores: list[np.ndarray]

    def word_labels(self, among: Sequence[str]) -> list[np.ndarray]:
        """For each sentence, the index in `among` of each word's best aspect."""
        columns = [self.aspects.index(aspect) for aspect in among]
        return [own[:, columns].argmax(axis=1) for own in self.scores]

    def sentence_labels(self, among: Sequence[str]) -> list[str]:
        """Each sentence's commonest word label."""
        return [among[int(np.bincount(labels).argmax())] for labels in self.word_labels(among)]

    def segment(self) -> list[Part]:
        return list(map(Part, self.sentence_labels(self.aspects), self.sentences))

    def shares(self) -> list[float]:
        """For each aspect, the share of the sentences that it labels."""
        labels = self.sentence_labels(self.aspects)
        return [labels.count(aspect) / len(labels) for aspect in self.aspects]

    def extract(self, aspect: str, max_words: int, fill: bool) -> Part:
        """The sentences with the highest mean word score, up to `max_words` and at least one, in source order."""
        means = [own[:, self.aspects.index(aspect)].mean() for own in self.scores]
        ranked = sorted(range(len(means)), key=lambda index: -means[index])
        if not fill:
            labels = self.sentence_labels(self.aspects)
            ranked = [index for index in ranked if labels[index] == aspect] or ranked[:1]
        distinct = list({self.sentences[index]: index for index in ranked}.values())
        totals = np.cumsum([count_words(self.sentences[index]) for index in distinct])
        chosen = sorted(distinct[: max(1, int(np.sum(totals <= max_words)))])
        return Part(aspect, " ".join(self.sentences[index] for index in chosen))
