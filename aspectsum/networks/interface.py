"""What a model family supplies: a codec between text and tokens, and a network over those tokens."""

import contextlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from aspectsum.data.batches.batch import Batch, Ids
from aspectsum.decoding import Step
from aspectsum.devices import to_device
from aspectsum.errors import InputError
from aspectsum.networks.lexicon import Lexicon

LongInput = Literal["relevant", "start"]


class SourceText(ABC):
    """One example's documents, tokenized. Targets go through it too, since their ids may point into it.

    Attributes:
        given: What the codec was given to read.
        documents: The texts that the tokens are from. They are those given, unless the codec has rearranged them.
        cut: How many of the documents' tokens do not fit.
    """

    given: Sequence[str]
    documents: Sequence[str]
    cut: int

    @abstractmethod
    def tokens(self, request: Sequence[str]) -> Ids:
        """What the encoder reads for `request`."""

    @abstractmethod
    def places(self, request: Sequence[str]) -> Ids:
        """(tokens, 2): for each of `tokens(request)`, its document and where it ends there, or 0 if it is not text."""

    def ends(self) -> Ids:
        """Where each of the tokens without a request ends in its document, or 0 if it is not text."""
        return self.places(())[:, 1]

    @abstractmethod
    def encode(self, summary: str) -> tuple[Ids, Ids]:
        """The tokens of `summary` through the end token, and where each ends in the text (0 if it is not text)."""

    @abstractmethod
    def decode(self, tokens: Sequence[int]) -> str:
        """The text of a generated summary."""


def token_places(ends: Sequence[Any]) -> Ids:
    """In the form of `SourceText.places`, from where the tokens of each document end."""
    documents = np.repeat(np.arange(len(ends)), [len(each) for each in ends])
    return np.stack([documents, np.concatenate([[], *ends])], axis=1).astype(np.int32)


class Codec(ABC):
    """A family's tokenizer.

    Attributes:
        opening: The tokens that stand before any text, such as BART's `<s>`.
        markers: The token that opens a part of each aspect, if there are such.
        lexicon: Tells which sentences to keep of documents that do not fit. The base model sets it.
        long_input: Whether to keep their most relevant sentences, or their start. The base model sets it.
    """

    max_source_tokens: int
    opening: Sequence[int] = ()
    markers = range(0)
    lexicon = Lexicon({})
    long_input: LongInput = "relevant"

    @abstractmethod
    def read(self, documents: Sequence[str]) -> SourceText: ...

    @abstractmethod
    def count(self, sentences: Sequence[str]) -> list[int]:
        """The tokens of each."""

    @abstractmethod
    def is_unknown(self, tokens: Ids) -> np.ndarray:
        """Which of a source's tokens stand for something that the vocabulary lacks."""

    @property
    def token_texts(self) -> Mapping[int, str]:
        """The text of each token, if the search is to go by it: to close parts at stops, and to avoid repeats."""
        return {}

    def word_token(self, word: str) -> int:
        """The token of `word` inside a sentence, or -1 if it has none of its own."""
        return -1

    @property
    def passage_tokens(self) -> int:
        """The most tokens of one text that the encoder reads together."""
        return self.max_source_tokens

    def room(self, request: Sequence[str]) -> int:
        """The most tokens that the decoder could write for `request`."""
        return sys.maxsize


@dataclass
class Decoded:
    """A teacher-forced pass of the decoder. `ModelOutput` describes the fields."""

    states: Tensor
    target_log_probs: Tensor
    log_probs: Callable[[], Tensor]
    attention_heads: Callable[[int], Tensor]


class Network(nn.Module, ABC):
    """An encoder and a decoder. It knows nothing of Lightning, of the probes or of the losses.

    Attributes:
        hidden_size: The width of the encoder's and the decoder's states.
        reads_request: Whether the encoder's states depend on the request.
        positions: The longest sequence that its decoder can take, if there is a limit.
        scores_words: What `word_scores` needs: the source alone, or a written summary too. "probe" leaves the
            scoring to the encoder probe, and None means that words cannot be scored.
    """

    hidden_size: int
    reads_request: bool
    positions: int | None = None
    scores_words: Literal["source", "summary", "probe"] | None = None

    def encode_and_decode(self, batch: Batch) -> tuple[Tensor, Decoded]:
        """What training calls. A network may have a cheaper way than one after the other."""
        memory = self.encode(batch)
        return memory, self.decode(batch, memory)

    @abstractmethod
    def encode(self, batch: Batch) -> Tensor:
        """(batch, source, hidden). After its state, a token may have more numbers that only the decoder reads."""

    @abstractmethod
    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        """Score `batch.target`, given the encoder's states."""

    def score(self, batch: Batch, memory: Tensor, summaries: Sequence[Sequence[Any]]) -> list[Tensor]:
        """`ModelOutput.score`"""
        if len(summaries) != len(batch) or any(isinstance(each, str | Mapping) for each in summaries):
            raise InputError(f"score takes a list of summaries for each of the batch's {len(batch)} rows.")
        counts = list(map(len, summaries))
        means = memory[:0, 0, 0].float()  # empty, but a loss that is made of it still has a gradient
        if any(counts):
            others = batch.with_targets(summaries)
            rows = to_device(torch.from_numpy(np.repeat(np.arange(len(batch)), counts)), memory.device)
            with self.kernels(memory.device):
                means = self.score_others(batch, memory, others, rows).sum(dim=1) / others.target_mask.sum(dim=1)
        return list(means.split(counts))

    def score_others(self, batch: Batch, memory: Tensor, others: Batch, rows: Tensor) -> Tensor:
        """The `target_log_probs` of `others`, whose sources and requests are those of `batch` at `rows`."""
        return self.decode(others, memory[rows, : others.source.size(1)]).target_log_probs

    def decoder_states(self, batch: Batch, memory: Tensor) -> Tensor:
        """The states of `decode`, for a network that has a cheaper way to them alone."""
        return self.decode(batch, memory).states

    @abstractmethod
    def step(self, batch: Batch, memory: Tensor, beams: int, max_tokens: int) -> Step:
        """The decoder, ready to write a summary for each row."""

    @abstractmethod
    def search_size(self, source: int, beams: int, max_tokens: int) -> int:
        """About how many numbers the search holds for one row with `source` tokens."""

    def training_size(self, source: int, target: int) -> int:
        """About how many numbers the backward pass needs for one row with this many tokens, or 0 if that is unknown."""
        return 0

    def word_scores(self, batch: Batch, memory: Tensor) -> Tensor:
        """(batch, source), how much each word is about its row's request. Only where `scores_words` is set."""
        raise NotImplementedError

    def kernels(self, device: torch.device) -> AbstractContextManager:
        """The context that `encode` and `decode` train in."""
        return contextlib.nullcontext()

    def fresh_parameters(self) -> list[nn.Parameter]:
        """Those of a fresh decoder on a pretrained encoder, which need a higher learning rate."""
        return []

    def require_positions(self, **lengths: int | None) -> None:
        """Refuse any of the named settings that asks for a longer sequence than the network can take."""
        for name, length in lengths.items():
            if length and self.positions and length > self.positions:
                raise InputError(f"{name} is {length}, but the backbone has {self.positions} positions. Lower it.")
