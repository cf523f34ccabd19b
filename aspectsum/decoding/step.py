"""What a network offers to the search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from aspectsum.decoding.constraints import Constraint


@dataclass
class Markers:
    """The tokens that open the parts of a summary.

    Attributes:
        tokens: One for each aspect.
        request: (rows, parts), those that each row is to write, padded with -1.
        blank: The tokens that stand for white space alone, which do not fill a part.
        stops: The tokens that end a sentence. If there are any, a part is closed only after one.
        trailing: The tokens that may follow a sentence's end and belong to it, such as a closing bracket.
        names: For each marker, the word that the network confuses it with, or -1.
        phrases: The markers whose parts are not sentences, and may be closed anywhere.
        capitals: The tokens that begin with a capital and go on in lower case, as a sentence's first word does.
        openers: The tokens that a sentence may begin with: those whose first letter is not in lower case.
        absent: (rows, markers), True for those that a row without a request may not choose.
    """

    tokens: range
    request: Tensor
    blank: Sequence[int]
    stops: Sequence[int] = ()
    trailing: Sequence[int] = ()
    names: Sequence[int] = ()
    phrases: Sequence[int] = ()
    capitals: Sequence[int] = ()
    openers: Sequence[int] = ()
    absent: Tensor | None = None


class Step(ABC):
    """One batch's decoder, advanced a token at a time. A row is one summary, and has `beams` hypotheses.

    Attributes:
        start: The token that the decoder reads first.
        end: The token that finishes a summary.
        prefix: (rows, tokens), padded with -1: what the decoder reads next. It is no part of the summary.
        opening: The tokens that every summary begins with.
        banned: The tokens that are not written after those.
        markers: If the network writes any.
        part_lengths: The `limits` of `PartLength`, if there are any.
        penalties: What some words cost.
        static: Whether a call can be replayed as a CUDA graph: for one `horizon`, it runs the same
            operations on the same tensors, changes its state only in place, and never waits for the device.
    """

    start: int
    end: int
    prefix: Tensor | None = None
    opening: Sequence[int] = ()
    banned: Sequence[int] = ()
    markers: Markers | None = None
    part_lengths: Tensor | None = None
    penalties: Sequence[Constraint] = ()
    static = False

    @abstractmethod
    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        """(rows, beams, vocabulary) log-probabilities of the next token, in fp32. The search may change them.

        Args:
            tokens: (rows, beams), the token that each hypothesis has just taken.
            origins: (rows, beams), the beam of the step before that each hypothesis continues.
            position: (1,), how many tokens came before `tokens`.
            horizon: A bound above `position` that changes only now and then.
        """

    @abstractmethod
    def keep(self, rows: Tensor) -> None:
        """Drop the state of all rows but these."""


class ReadingStep(Step):
    """A step that can also read several known tokens in one pass, which costs little more than one."""

    @abstractmethod
    def read(self, tokens: Tensor, position: int) -> Tensor:
        """The (rows, n, hidden) states after (rows, n) `tokens`, which all of a row's beams take from `position` on.

        Whatever was read at `position` or later is forgotten.
        """

    @abstractmethod
    def log_probs(self, states: Tensor) -> Tensor:
        """(rows, n, vocabulary), from the states of `read`."""
