"""How well an extractive summary finds the sentences that are marked for its aspects."""

from collections.abc import Sequence

from torch import Tensor

from aspectsum.data.example import Example, Summary, by_aspect
from aspectsum.metrics.base import SummaryMetric
from aspectsum.text.clauses import CUT_MARK
from aspectsum.text.sentences import sentences


class Highlights(SummaryMetric):
    """Precision, recall and F1 of extracted sentences, from 0 to 100, overall and for each aspect.

    Each of an example's `segments` is one sentence, with all the aspects that it stands there with. It is extracted
    if a part holds any of the pieces that our splitter cuts it into. Text from elsewhere counts against precision,
    and a part with no label counts for every aspect. With a request, only its aspects are scored.
    """

    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.setup([])

    def setup(self, aspects: list[str]) -> None:
        self.aspects = aspects
        self.add_sum("counts", len(aspects), 3)  # right, extracted and marked

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        for summary, example in zip(summaries, examples, strict=True):
            if not any(part.aspect for part in example.segments):
                continue
            marked = {aspect: {part.text for part in parts} for aspect, parts in by_aspect(example.segments).items()}
            pieces = [(_spaced(piece), part.text) for part in example.segments for piece in sentences(part.text)]
            pieces.sort(key=lambda pair: -len(pair[0]))
            for row, aspect in enumerate(self.aspects):
                if not example.aspects or aspect in example.aspects:
                    text = "\n\n".join(_spaced(part.text) for part in summary.parts if part.aspect in (aspect, None))
                    (found, others), wanted = _extracted(text, pieces), marked.get(aspect, set())
                    self.counts[row] += self.counts.new_tensor([len(found & wanted), len(found) + others, len(wanted)])

    def compute(self) -> dict[str, Tensor]:
        rows = {"": self.counts.sum(dim=0)} | {f"{a}/": row for a, row in zip(self.aspects, self.counts, strict=True)}
        return {
            f"{prefix}highlight_{name}": 100 * right / total.clamp(min=0.5)
            for prefix, (right, extracted, marked) in rows.items()
            for name, total in {"precision": extracted, "recall": marked, "f1": (extracted + marked) / 2}.items()
            if marked
        }


def _extracted(text: str, pieces: Sequence[tuple[str, str]]) -> tuple[set[str], int]:
    """The segments that `text` has a piece of, and how many other sentences it has.

    The longest pieces come first and use up their text, so that a short one is not found inside another.
    """
    found = set()
    for piece, segment in pieces:
        if piece in text:
            found.add(segment)
            text = text.replace(piece, "\n\n")
    return found, len(sentences(text.replace(_spaced(CUT_MARK), "\n\n")))


def _spaced(text: str) -> str:
    """Each word with a space of its own on both sides, so that only whole words match."""
    return f" {'  '.join(text.split())} "
