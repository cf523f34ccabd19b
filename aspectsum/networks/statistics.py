"""What a model takes from its training data, beside its weights."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from aspectsum.data.batches.targets import Lengths
from aspectsum.data.example import Example
from aspectsum.decoding import Decoding
from aspectsum.networks.punctuation import are_sentences
from aspectsum.specs import Record

# By default each part of a long request has room for this many times the mean part.
_SLACK = 1.5


@dataclass
class TrainingStatistics(Record):
    """Stored with the model.

    Attributes:
        min_tokens: The fewest tokens that one aspect, or an unlabelled summary, took.
        max_tokens: The tokens of the longest target.
        part_tokens: The mean tokens of a requested part.
        takes_requests: Whether training ever showed a request.
        trained_probes: The probes that a loss has taught.
        writes_sentences: Whether any aspect's parts mostly ended as a sentence does. None in a model of format 1 or 2.
        phrase_aspects: The aspects whose parts did not.
        little_known: The aspects that the lexicon misses too often to say that a text has nothing on them.
    """

    aspects: list[str]
    min_tokens: int = 0
    max_tokens: int = 1
    part_tokens: float = 0.0
    takes_requests: bool = False
    trained_probes: Sequence[str] = ()
    writes_sentences: bool | None = None
    phrase_aspects: Sequence[str] = ()
    little_known: Sequence[str] = ()

    def learn_from(
        self, examples: Sequence[Example], sizes: Lengths, shows_requests: bool, probes: Collection[str]
    ) -> None:
        earlier = {aspect: aspect not in self.phrase_aspects for aspect in self.aspects if self.writes_sentences}
        in_sentences = earlier | are_sentences(examples)
        self.writes_sentences = any(in_sentences.values())
        self.phrase_aspects = [aspect for aspect in self.aspects if not in_sentences.get(aspect)]
        requested = sizes.request > 0
        self.min_tokens = int(sizes.shortest_part.min())
        self.max_tokens = max(self.max_tokens, int(sizes.target.max()))
        self.part_tokens = float(sizes.summary[requested].sum() / max(1, sizes.request.sum()))
        self.takes_requests |= shows_requests and bool(requested.any())
        self.trained_probes = sorted({*self.trained_probes, *probes})

    def complete(self, settings: Decoding) -> Decoding:
        """`settings`, with the length limits that it leaves open."""
        most = settings.max_tokens or max(self.max_tokens, (settings.min_tokens or 0) + 1)
        least = min(self.min_tokens, most) if settings.min_tokens is None else settings.min_tokens
        return replace(settings, min_tokens=least, max_tokens=most)

    def room_for(self, parts: int) -> int:
        """The tokens that a request of several parts may need."""
        return math.ceil(_SLACK * self.part_tokens * parts) if parts > 1 else 0
