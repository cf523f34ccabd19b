"""The settings of the search."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

from aspectsum.decoding.constraints import Constraint
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.specs import Record

Precision = Literal["auto", "fp32", "fp16", "bf16", "int8"]


@dataclass(frozen=True)
class Decoding(Record):
    """How summaries are searched for. A backbone's own generation settings never apply.

    Attributes:
        beams: The hypotheses kept for each summary. 1 is greedy.
        n_best: How many to return. All but the best are in `Summary.alternatives`.
        length_penalty: A finished hypothesis scores its log-probability over its length to this power. By default 1,
            and 0 where `min_relative_length` and a request already keep a summary from being short.
        early_stopping: Stop once `beams` hypotheses have finished, even if a live one scores better.
        min_tokens: The fewest tokens before the end token. By default, the shortest part seen in training.
        max_tokens: The most tokens, the end token included. By default, the longest training target.
        min_relative_length: The fewest tokens of a part, as a share of its aspect's mean in training.
        max_relative_length: Past this share, a part that opens with a marker ends with its sentence. For both, 0 is no
            limit. If neither is given, they are what `fit` found to give summaries as long as the references.
        no_repeat_ngram: No run of this many tokens is written twice. 0 allows any.
        repeat_penalty: What a content word loses in log-probability for each time that a Salas has already written it.
            By default there is one only with a `min_relative_length`, since a part that is kept open repeats itself.
        novelty_penalty: The same for one that the network's source lacks. By default there is one only in a model that
            reads evidence, where such a word is often remembered from training.
        temperature: Above 0, tokens are drawn at random instead of searched for, and the higher it is, the more
            evenly. `n_best` summaries are drawn and ranked, and `beams` does not apply.
        top_p: Draw only from the likeliest tokens that together have this share of the probability.
            Below 1, it turns drawing on with a temperature of 1, unless one is given.
        seed: With one, an input always gets the same draw. Without, it comes from PyTorch's random numbers.
        constraints: Further constraints, applied after those that these settings make.
        precision: "auto" is bf16 on a GPU that has it or under bf16 autocast, fp16 on an x86 CPU, and fp32 otherwise.
            "fp16" rounds the weights of large linear layers to 16 bits, and computes in fp32. "int8" quantizes the
            linear layers. Both need an x86 CPU.
        memory_gb: Inputs are batched so that a search takes about this much, beside the weights.
            By default 2 on a CPU, and a quarter of a GPU's memory.
        cuda_graph: On a GPU, replay each step as a CUDA graph. Experimental: it is tested by emulation only.
    """

    beams: int = 4
    n_best: int = 1
    length_penalty: float | None = None
    early_stopping: bool = False
    min_tokens: int | None = None
    max_tokens: int | None = None
    no_repeat_ngram: int = 3
    constraints: list[Constraint] = field(default_factory=list)
    precision: Precision = "auto"
    memory_gb: float | None = None
    cuda_graph: bool = False
    temperature: float | None = None
    top_p: float = 1.0
    seed: int | None = None
    min_relative_length: float | None = None
    max_relative_length: float | None = None
    repeat_penalty: float | None = None
    novelty_penalty: float | None = None

    @property
    def samples(self) -> bool:
        """Whether tokens are drawn at random."""
        return self.top_p < 1 if self.temperature is None else self.temperature > 0

    @property
    def sets_length(self) -> bool:
        return self.min_relative_length is not None or self.max_relative_length is not None

    @property
    def length_power(self) -> float:
        """The length penalty of a summary whose length is left to the search."""
        return 1.0 if self.length_penalty is None else self.length_penalty

    @property
    def width(self) -> int:
        """How many hypotheses a summary has at a time."""
        return self.n_best if self.samples else self.beams

    def __post_init__(self) -> None:
        require_at_least(0, min_tokens=self.min_tokens, no_repeat_ngram=self.no_repeat_ngram, memory_gb=self.memory_gb)
        require_at_least(1, beams=self.beams, n_best=self.n_best)
        require_at_least(0, min_relative_length=self.min_relative_length, max_relative_length=self.max_relative_length)
        require_at_least(1, max_tokens=self.max_tokens)
        require_one_of(get_args(Precision), precision=self.precision)
        require_at_least(0, seed=self.seed, repeat_penalty=self.repeat_penalty, novelty_penalty=self.novelty_penalty)
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise InputError(f"temperature must be 0 or more, not {self.temperature}.")
        if not 0 < self.top_p <= 1:
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p}.")
        if self.n_best > self.width:
            raise InputError(f"n_best ({self.n_best}) is above beams ({self.beams}).")
        if self.min_tokens is not None and self.max_tokens is not None and self.min_tokens > self.max_tokens:
            raise InputError(f"min_tokens ({self.min_tokens}) is above max_tokens ({self.max_tokens}).")
        if not all(isinstance(constraint, Constraint) for constraint in self.constraints):
            raise InputError("constraints must be a list of aspectsum.decoding.Constraint objects.")
        object.__setattr__(self, "constraints", list(self.constraints))  # so that `replace` shares no list
