"""The text that scores best without reading the input."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from aspectsum.data.example import Part, by_aspect, join, references
from aspectsum.metrics.rouge import words
from aspectsum.text.sentences import sentences

# They bound the time that one aspect takes, however large the corpus is.
_MOST_REFERENCES = 100
_MOST_CANDIDATES = 300


class FixedText:
    """Sentences of some references, chosen one by one for the best mean ROUGE-1 against those references.

    Args:
        summaries: The references to choose from, in a random order. Of many, the first are used.
    """

    def __init__(self, summaries: Sequence[Sequence[Part]]) -> None:
        self._summaries = summaries
        self._by_aspect: dict[str | None, list[Sequence[Part]]] = defaultdict(list)
        for summary in summaries:
            for aspect, parts in by_aspect(summary).items():
                self._by_aspect[aspect].append(parts)
        self._texts: dict[str | None, list[str]] = {}
        self._whole: list[str] | None = None

    def write(self, request: Sequence[str]) -> list[Part]:
        """A part for each requested aspect or, with no request, one text without a label."""
        if not request:
            if self._whole is None:
                self._whole = _choose([[join(parts)] for parts in _with_alternatives(self._summaries)])
            return [Part(None, text) for text in self._whole]
        texts = {aspect: iter(self._texts_of(aspect)) for aspect in request}
        return [Part(aspect, next(texts[aspect], "")) for aspect in request]

    def _texts_of(self, aspect: str) -> list[str]:
        """For the first time that a request names it, the second and so on. An unknown one draws on all aspects."""
        key = aspect if aspect in self._by_aspect else None
        if key not in self._texts:
            groups = self._by_aspect[key] if key else [p for s in self._summaries for p in by_aspect(s).values()]
            self._texts[key] = _choose([[part.text for part in parts] for parts in _with_alternatives(groups)])
        return self._texts[key]


def _with_alternatives(summaries: Sequence[Sequence[Part]]) -> Iterator[Sequence[Part]]:
    return itertools.islice(itertools.chain.from_iterable(map(references, summaries)), _MOST_REFERENCES)


def _choose(targets: Sequence[Sequence[str]]) -> list[str]:
    """Each target is a list of texts. The first n results stand for the first n texts of the targets that have n."""
    candidates = _candidates(targets)
    if not candidates:
        return []
    texts, counts = list(candidates), [Counter(words(sentence)) for sentence in candidates]
    rows = {word: row for row, word in enumerate(dict.fromkeys(itertools.chain(*counts)))}
    # The candidates' distinct words, end to end.
    word_rows = np.array([rows[word] for count in counts for word in count])
    word_counts = np.array([n for count in counts for n in count.values()], dtype=np.int32)
    starts = np.cumsum([0, *map(len, counts)])
    lengths = np.array([count.total() for count in counts])

    wanted = np.zeros((len(rows), len(targets)), dtype=np.int32)  # (words, targets)
    written = np.zeros((len(rows), 1), dtype=np.int32)
    wanted_lengths, is_used, results = np.zeros(len(targets)), np.zeros(len(texts), dtype=bool), []
    for place in range(min(len(texts), max(map(len, targets)))):
        columns = [column for column, target in enumerate(targets) if place < len(target)]
        for column in columns:
            wanted_lengths[column] += len(added := words(targets[column][place]))
            np.add.at(wanted[:, column], [rows[word] for word in added if word in rows], 1)
        chosen, best = [], -1.0
        while not is_used.all():
            unmatched = np.maximum(wanted[:, columns] - written, 0)
            gains = np.add.reduceat(np.minimum(unmatched[word_rows], word_counts[:, None]), starts[:-1])
            hits = gains + (wanted[:, columns] - unmatched).sum(axis=0)  # (candidates, columns)
            scores = (hits / (written.sum() + lengths[:, None] + wanted_lengths[columns])).mean(axis=1)
            index = int(np.where(is_used, -1, scores).argmax())
            if scores[index] <= best:
                break
            span = slice(starts[index], starts[index + 1])
            written[word_rows[span], 0] += word_counts[span]
            best, is_used[index] = scores[index], True
            chosen.append(texts[index])
        results.append(" ".join(sorted(chosen, key=candidates.__getitem__)))
    return results


def _candidates(targets: Sequence[Sequence[str]]) -> dict[str, float]:
    """Distinct sentences, each with its place in its target from 0 to 1, by which the chosen ones are ordered."""
    places: dict[str, float] = {}
    for target in targets:
        split = [sentence for text in target for sentence in sentences(text) if words(sentence)]
        places |= {sentence: (index + 0.5) / len(split) for index, sentence in enumerate(split)}
        if len(places) >= _MOST_CANDIDATES:
            break
    return dict(itertools.islice(places.items(), _MOST_CANDIDATES))
