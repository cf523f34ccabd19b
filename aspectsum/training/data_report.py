"""A short report on the data, for before training."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Protocol, runtime_checkable

import numpy as np

from aspectsum.data.batches.targets import Targets
from aspectsum.data.datamodule import AspectDataModule, Split
from aspectsum.data.limits import listing
from aspectsum.networks.example_encoder import ExampleEncoder
from aspectsum.text.strings import printable

log = logging.getLogger(__name__)

# An aspect is rare if it has fewer examples than this, and less than this share of the commonest one's.
_RARE_COUNT, _RARE_SHARE = 20, 0.25
_SOURCES_SAMPLED = 200
_LOSSES_NAMED = 60


@runtime_checkable
class _LossyCodec(Protocol):
    def losses(self, characters: Iterable[str]) -> list[str]: ...


def data_report(data: AspectDataModule, encoder: ExampleEncoder, targets: Targets, reason: str = "") -> str:
    """`reason` says why the network reads what it does."""
    if isinstance(encoder.codec, _LossyCodec):
        _warn_of_lost_text(data, encoder.codec)
    sizes = targets.sizes
    splits: list[Split] = ["train", "val", "test"] if "test" in data.sources else ["train", "val"]
    examples = ", ".join(f"{len(data.examples(split)):,} {split}" for split in splits)
    if left_out := sum(data.without_summary.values()):
        examples += f"; {left_out:,} more have no summary"
    counts = Counter(dict.fromkeys(encoder.aspects.names, 0))
    for plan, count in Counter(example.plan for example in data.metadata("train")).items():
        counts.update(dict.fromkeys(map(encoder.aspects.spell, plan), count))
    rare = min(_RARE_COUNT, _RARE_SHARE * max(counts.values(), default=0))
    chosen = range(0, len(targets.items), 1 + len(targets.items) // _SOURCES_SAMPLED)
    unknown = encoder.codec.is_unknown(np.concatenate([targets.items[index][0].plain_source for index in chosen]))
    evidence = encoder.evidence
    reading = f"up to {evidence.max_words} words of evidence for each aspect" if evidence else "whole sources"
    lines = {
        "Examples": examples,
        "Aspects": _listed(counts.most_common()) or "none",
        "Rare aspects": _listed([pair for pair in counts.most_common() if pair[1] < rare]),
        "Reading": reading + (f": {reason}" if reason else ""),
        "Sources": _lengths(sizes.source, sizes.source_cut, "max_source_tokens") + f"; {unknown.mean():.1%} unknown",
        "Targets": _lengths(sizes.target, sizes.summary - sizes.target, "max_target_tokens"),
        "Overlap": _overlap(data) if "test" in splits else "",
    }
    return "\n".join(f"{name + ':':14}{text}" for name, text in lines.items() if text)


def _warn_of_lost_text(data: AspectDataModule, codec: _LossyCodec) -> None:
    parts = (part for example in data.sample("train") for part in example.summary)
    counts = Counter("".join(text for part in parts for text in (part.text, *part.alternatives)))
    if lost := codec.losses(sign for sign, _ in counts.most_common()):
        more = f" and {len(lost) - _LOSSES_NAMED:,} more" if len(lost) > _LOSSES_NAMED else ""
        log.warning(
            f"The backbone's tokenizer drops or changes some of the summaries' text, so the model cannot write it: "
            f"{'  '.join(lost[:_LOSSES_NAMED])}{more}. A backbone such as facebook/bart-base keeps every character."
        )


def _listed(counts: list[tuple[str, int]]) -> str:
    return printable(listing([f"{count:,} {name}" for name, count in counts]))


def _lengths(kept: np.ndarray, cut: np.ndarray, setting: str) -> str:
    whole = kept.astype(np.int64) + cut
    text = f"median {np.median(whole):,.0f} tokens, longest {whole.max():,}"
    if cut.any():
        text += f"; {np.count_nonzero(cut):,} of {len(cut):,} are cut to {setting}, "
        text += f"losing {cut.sum() / whole.sum():.0%} of all tokens"
    return text


def _overlap(data: AspectDataModule) -> str:
    """One document in common may be a stock phrase. All of them in common is a leak."""
    trained = {digest for example in data.metadata("train") for digest in example.documents}
    tested = [example.documents for example in data.metadata("test")]
    some = [index for index, digests in enumerate(tested) if not trained.isdisjoint(digests)]
    whole = [index for index in some if trained.issuperset(tested[index])]
    if not some:
        return ""
    first = printable(data.examples("test")[(whole or some)[0]].place)
    return f"{len(some):,} test examples have a document that is trained on, and {len(whole):,} no other; see {first}"
