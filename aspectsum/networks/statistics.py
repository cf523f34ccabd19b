"""What a model takes from its data, beside its weights."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

from aspectsum.data.batches.targets import Lengths
from aspectsum.data.example import Example, join
from aspectsum.decoding import Decoding
from aspectsum.networks.punctuation import are_capitalized, are_sentences, other_endings
from aspectsum.specs import Record
from aspectsum.text.content import is_like_english
from aspectsum.text.words import count_words

# By default each part of a long request has room for this many times the mean part.
_SLACK = 1.5
_MOST_COUNTED = 1000
_MOST_OF_SOURCE = 0.5
# For a repeated word and for a new one. They were chosen on SPACE's development hotels and MReD's validation papers.
_EVIDENCE_PENALTIES, _WHOLE_SOURCE_PENALTIES = (0.5, 1.5), (1.0, 0.0)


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
        endings: The signs that often ended a part, and are no stop.
        capitalizes: Whether hardly any part began in lower case.
        writes_english: Whether the summaries had English function words. Only then are their content words known.
        little_known: The aspects that the lexicon misses too often to say that a text has nothing on them.
        examples: How many it was last trained on.
        evidence_words: The most words of an aspect's evidence, or 0 if it reads whole sources.
        part_words: The mean words of a part.
        aspect_tokens: The mean tokens of each aspect's parts and, under "", of a whole summary.
        min_relative_length, max_relative_length: The settings that gave summaries as long as the references.
        checker: What the setting "auto" stands for.
        replace_below: For each kind of check and aspect, the support below which a part is replaced.
        added_aspects: The latest that `add_aspects` gave it.
    """

    aspects: list[str]
    min_tokens: int = 0
    max_tokens: int = 1
    part_tokens: float = 0.0
    takes_requests: bool = False
    trained_probes: Sequence[str] = ()
    writes_sentences: bool | None = None
    phrase_aspects: Sequence[str] = ()
    endings: str = ""
    capitalizes: bool = False
    writes_english: bool = False
    little_known: Sequence[str] = ()
    examples: int = 0
    evidence_words: int = 0
    part_words: float = 0.0
    aspect_tokens: dict[str, float] = field(default_factory=dict)
    min_relative_length: float = 0.0
    max_relative_length: float = 0.0
    checker: Literal["words", "entailment"] = "words"
    replace_below: dict[str, dict[str, float]] = field(default_factory=dict)
    added_aspects: Sequence[str] = ()

    def learn_from(
        self, examples: Sequence[Example], sizes: Lengths, shows_requests: bool, probes: Collection[str]
    ) -> None:
        earlier = {aspect: aspect not in self.phrase_aspects for aspect in self.aspects if self.writes_sentences}
        in_sentences = earlier | are_sentences(examples)
        self.writes_sentences = any(in_sentences.values())
        self.phrase_aspects = [aspect for aspect in self.aspects if not in_sentences.get(aspect)]
        self.endings = "".join(sorted({*self.endings, *other_endings(examples, self.phrase_aspects)}))
        self.capitalizes = are_capitalized(examples)
        self.writes_english = is_like_english(join(example.summary) for example in examples[:_MOST_COUNTED])
        requested = sizes.request > 0
        self.min_tokens = int(sizes.shortest_part.min())
        self.max_tokens = max(self.max_tokens, int(sizes.target.max()))
        self.part_tokens = float(sizes.summary[requested].sum() / max(1, sizes.request.sum()))
        self.takes_requests |= shows_requests and bool(requested.any())
        self.trained_probes = sorted({*self.trained_probes, *probes})

    def count_lengths(self, examples: Sequence[Example], count_tokens: Callable[[Sequence[str]], list[int]]) -> None:
        examples, texts = examples[:: 1 + len(examples) // _MOST_COUNTED], defaultdict[str, list[str]](list)
        for example in examples:
            texts[""].append(join(example.summary))
            for part in example.summary if example.plan else ():
                texts[str(part.aspect)] += [part.text, *part.alternatives]
        self.aspect_tokens |= {aspect: round(fmean(count_tokens(found)), 1) for aspect, found in texts.items()}
        self.part_words = round(fmean(count_words(part.text) for each in examples for part in each.summary), 1)

    def part_lengths(self, request: Sequence[str], settings: Decoding, source_tokens: int) -> list[tuple[float, float]]:
        """The fewest and the most tokens for a part of each aspect, and last for a whole summary.

        A short source is not padded out, and only a part made of sentences has a good place to end early.
        """
        whole = sum(self.aspect_tokens.get(aspect, 0) for aspect in request or [""])
        least = min(settings.min_relative_length or 0, _MOST_OF_SOURCE * source_tokens / max(1, whole))
        most, limits = settings.max_relative_length or 0, []
        for aspect in self.aspects:
            mean, in_sentences = (
                self.aspect_tokens.get(aspect, 0),
                self.writes_sentences and aspect not in self.phrase_aspects,
            )
            limits.append((least * mean, (in_sentences and most * mean) or math.inf))
        return [*limits, (least * whole, math.inf)]

    def complete(self, settings: Decoding) -> Decoding:
        """`settings`, with the length limits and the penalties that it leaves open."""
        most = settings.max_tokens or max(self.max_tokens, (settings.min_tokens or 0) + 1)
        least = min(self.min_tokens, most) if settings.min_tokens is None else settings.min_tokens
        if not settings.sets_length:
            settings = replace(
                settings, min_relative_length=self.min_relative_length, max_relative_length=self.max_relative_length
            )
        repeat, novelty = _EVIDENCE_PENALTIES if self.evidence_words else _WHOLE_SOURCE_PENALTIES
        if not self.writes_english:
            repeat = novelty = 0
        if settings.repeat_penalty is None:
            settings = replace(settings, repeat_penalty=repeat * bool(settings.min_relative_length))
        if settings.novelty_penalty is None:
            settings = replace(settings, novelty_penalty=novelty)
        return replace(settings, min_tokens=least, max_tokens=most)

    def room_for(self, parts: int) -> int:
        """The tokens that a request of several parts may need."""
        return math.ceil(_SLACK * self.part_tokens * parts) if parts > 1 else 0
