"""Text to and from word ids. A source's unknown words get ids of their own after the vocabulary's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from aspectsum.data.batches.batch import Ids
from aspectsum.models.pointer.casing import Capitals
from aspectsum.models.pointer.vocabulary import END, UNKNOWN, Spelling, Vocabulary, spelling_at
from aspectsum.networks.interface import Codec, SourceText, token_places
from aspectsum.networks.long_input import tokens_to_keep
from aspectsum.text.markup import mask_markup
from aspectsum.text.words import Span, split_words, word_spans

_STOPS = ".!?"


class WordCodec(Codec):
    def __init__(self, vocabulary: Vocabulary, max_source_tokens: int) -> None:
        self.vocabulary = vocabulary
        self.max_source_tokens = max_source_tokens

    def read(self, documents: Sequence[str]) -> SourceText:
        return WordSource(self, documents)

    def is_unknown(self, tokens: Ids) -> np.ndarray:
        return tokens >= len(self.vocabulary)

    def count(self, sentences: Sequence[str]) -> list[int]:
        return [len(split_words(sentence)) for sentence in sentences]


class WordSource(SourceText):
    def __init__(self, codec: WordCodec, documents: Sequence[str]) -> None:
        self.vocabulary = vocabulary = codec.vocabulary
        self.given = documents
        self.documents = documents = list(map(_readable, documents))
        words = [word for document in documents for word in split_words(document)]
        self.cut = max(0, len(words) - codec.max_source_tokens)
        self.kept: Sequence[int] = range(len(words))
        if self.cut:
            ends = [np.array([end for _, end in word_spans(document)]) for document in documents]
            self.kept = sorted(self._keep(codec, ends).tolist())
            words = [words[index] for index in self.kept]
        lowered = list(map(str.lower, words))
        unknown = dict.fromkeys(word for word in lowered if word not in vocabulary.ids)
        self.extra = {word: id for id, word in enumerate(unknown, start=len(vocabulary))}
        self.ids = self._look_up(lowered)
        self._capitals: dict[str, Capitals] = {}

    def tokens(self, request: Sequence[str]) -> Ids:
        return self.ids

    def places(self, request: Sequence[str]) -> Ids:
        return token_places([[end for _, end in word_spans(text)] for text in self.documents])[list(self.kept)]

    def encode(self, summary: str) -> tuple[Ids, Ids]:
        spans = word_spans(summary)
        ids = self._look_up([summary[start:end].lower() for start, end in spans])
        return np.append(ids, np.int32(END)), np.array([*(end for _, end in spans), 0], dtype=np.int32)

    def decode(self, tokens: Sequence[int]) -> str:
        """A run of words that is in the source is written as it is there, but for capitals that came from its place."""
        text, last = "", Spelling(".", clings_right=True)
        for run in self._runs([token for token in tokens if token != END]):
            first = run[0].text
            if last.text in _STOPS and first.islower():
                first = first[0].upper() + first[1:]
            text += ("" if last.clings_right or run[0].clings_left else " ") + first
            text += "".join(spelling.text for spelling in run[1:])
            last = replace(run[-1], text=run[-1].text.strip())
        return text

    def _keep(self, codec: WordCodec, ends: Sequence[np.ndarray]) -> np.ndarray:
        return tokens_to_keep(codec, self.documents, ends)

    def _look_up(self, words: list[str]) -> Ids:
        known, extra = self.vocabulary.ids, self.extra
        return np.array([known.get(word) or extra.get(word, UNKNOWN) for word in words], dtype=np.int32)

    def _runs(self, tokens: list[int]) -> Iterator[list[Spelling]]:
        """The longest stretches of `tokens` that stand in the source, and the single words between them."""
        while tokens:
            start, length = self._longest_match(tokens)
            usual = self.vocabulary.spellings.get(tokens[0])
            if usual and (not length or (length == 1 and not usual.text.isalnum())):
                yield [usual]
            else:
                yield [self._spelling(index, range(start, start + length)) for index in range(start, start + length)]
            tokens = tokens[max(length, 1) :]

    def _longest_match(self, tokens: list[int]) -> tuple[int, int]:
        starts, best = np.arange(len(self.ids)), (0, 0)
        for offset, token in enumerate(tokens):
            starts = starts[starts + offset < len(self.ids)]
            starts = starts[self.ids[starts + offset] == token]
            if not len(starts):
                break
            best = int(starts[0]), offset + 1
        return best

    def _spelling(self, index: int, run: range) -> Spelling:
        """Inside a run, a word brings the space before it."""
        document, span = self._places[index]
        spelling = spelling_at(document, span)
        text = spelling.text
        if text != text.lower() and self._is_common(text.lower()):
            if document not in self._capitals:
                self._capitals[document] = Capitals(document, self._is_common)
            copied = [start for other, (start, _) in self._places[run.start : run.stop] if other is document]
            if self._capitals[document].is_stray(span[0], range(min(copied), max(copied) + 1)):
                follows_stop = index > run.start and self._word(index - 1) in _STOPS
                text = text.capitalize() if follows_stop else text.lower()
        spaced = index > run.start and not document[span[0] - 1 : span[0]].strip()
        return replace(spelling, text=" " * spaced + text)

    def _is_common(self, word: str) -> bool:
        """Whether it is written in lower case: usually in training, or else somewhere in this source."""
        known = self.vocabulary.ids.get(word)
        return self.vocabulary.spellings[known].text == word if known else word in self._written

    def _word(self, index: int) -> str:
        document, (start, end) = self._places[index]
        return document[start:end]

    @cached_property
    def _written(self) -> set[str]:
        return set(map(self._word, range(len(self.ids))))

    @cached_property
    def _places(self) -> list[tuple[str, Span]]:
        places = [(text, span) for text in self.documents for span in word_spans(text)]
        return [places[index] for index in self.kept]


def _readable(document: str) -> str:
    """Markup is not read, so it cannot be copied. The words keep their places."""
    masked = mask_markup(document)
    return masked if masked.strip() else document
