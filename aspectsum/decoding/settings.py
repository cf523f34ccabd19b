"""The settings of the search."""

from dataclasses import dataclass

from aspectsum.errors import InputError, require_at_least


@dataclass(frozen=True)
class Decoding:
    """How summaries are searched for. A backbone's own generation settings never apply.

    Attributes:
        beams: The hypotheses kept for each summary. 1 is greedy.
        length_penalty: A finished hypothesis scores its log-probability over its length to this power.
        min_tokens: The fewest tokens before the end token. By default, the shortest part seen in training.
        max_tokens: The most tokens, the end token included. By default, the longest training target.
        no_repeat_ngram: No run of this many tokens is written twice. 0 allows any.
        batch_tokens: The most source and summary tokens decoded at once, which bounds the memory.
    """

    beams: int = 4
    length_penalty: float = 1.0
    min_tokens: int | None = None
    max_tokens: int | None = None
    no_repeat_ngram: int = 3
    batch_tokens: int = 16384

    def __post_init__(self) -> None:
        require_at_least(0, min_tokens=self.min_tokens, no_repeat_ngram=self.no_repeat_ngram)
        require_at_least(1, beams=self.beams, max_tokens=self.max_tokens, batch_tokens=self.batch_tokens)
        if self.min_tokens is not None and self.max_tokens is not None and self.min_tokens > self.max_tokens:
            raise InputError(f"min_tokens ({self.min_tokens}) is above max_tokens ({self.max_tokens}).")
