"""Batched beam search. In fp32 it finds what transformers' `generate` finds."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from aspectsum.data.batches.batch import Encoded
from aspectsum.decoding.constraints import Ban, Constraint, Forced, Hypotheses, MinLength, NoRepeatNgram
from aspectsum.decoding.drafts import Drafts
from aspectsum.decoding.length import PartLength
from aspectsum.decoding.request import FollowRequest
from aspectsum.decoding.sampling import Sample
from aspectsum.decoding.settings import Decoding
from aspectsum.decoding.step import ReadingStep, Step

# Asking which rows are done waits for a GPU, so it is asked once in this many steps. A CPU is asked every time.
_GPU_CHECK_INTERVAL = 8
# On a GPU the horizon grows by this much. A small stride spares attention, and a large one set-up for new shapes.
_EAGER_STRIDE, _GRAPH_STRIDE = 8, 64
# Dropping rows copies the others' caches, so it waits until this share of the rows is done.
_DROP_SHARE = 0.2
_BLOCK = 128

#: What a Step does when it is called.
Predict = Callable[[Tensor, Tensor, Tensor, int], Tensor]


@dataclass
class Hypothesis:
    """A finished hypothesis: its tokens after the start token and prefix, and its length-penalized log-probability."""

    tokens: list[int]
    score: float


@dataclass
class Beams:
    """The state of a search. Each tensor has a first dimension of rows, and is only ever changed in place.

    Attributes:
        tokens: (rows, beams, steps + 1) of the live hypotheses.
        scores: (rows, beams) their log-probabilities, best first. An empty slot has -inf.
        origins: (rows, beams) the beam of the step before that each continues.
        finished_tokens, finished_scores: The same for the finished ones. Their tokens are padded with -1.
        done: (rows,) True once no live hypothesis is expected to beat the finished ones.
        rows: (rows,) each row's index in the batch.
        lead: (rows, 1) the length of its prefix.
        limits: (rows, 1) the most tokens after that.
        powers: (rows, 1) its length penalty.
    """

    tokens: Tensor
    scores: Tensor
    origins: Tensor
    finished_tokens: Tensor
    finished_scores: Tensor
    done: Tensor
    rows: Tensor
    lead: Tensor
    limits: Tensor
    powers: Tensor

    @classmethod
    def begin(cls, lead: Tensor, limits: Tensor, settings: Decoding, step: Step) -> Self:
        rows, beams, device = len(limits), settings.width, limits.device
        tokens = torch.full((rows, beams, int((lead + limits).max()) + 1), step.start, device=device)
        empty = torch.full((rows, beams), -torch.inf, device=device)
        scores = empty.clone()
        # All beams begin alike, so only one may be continued, unless each draws its own tokens.
        scores[:, : beams if settings.samples else 1] = 0
        origins = torch.zeros((rows, beams), dtype=torch.long, device=device)
        done = torch.zeros(rows, dtype=torch.bool, device=device)
        indices, powers = torch.arange(rows, device=device), _length_penalties(step, settings, rows, device)
        return cls(tokens, scores, origins, tokens.clone(), empty, done, indices, lead, limits, powers)

    def select(self, rows: Tensor) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def results(self, n_best: int) -> Iterator[tuple[int, list[Hypothesis]]]:
        tokens, scores = self.finished_tokens[:, :n_best, 1:].tolist(), self.finished_scores[:, :n_best].tolist()
        for row, [lead], *finished in zip(self.rows.tolist(), self.lead.tolist(), tokens, scores, strict=True):
            pairs = ((ids[lead:], score) for ids, score in zip(*finished, strict=True) if score > -math.inf)
            yield row, [Hypothesis([token for token in ids if token >= 0], score) for ids, score in pairs]


def beam_search(
    step: Step, limits: Sequence[int], settings: Decoding, device: torch.device, rows: Sequence[Encoded] = ()
) -> list[list[Hypothesis]]:
    """For each row its `n_best` hypotheses, best first; fewer if the constraints allow no more.

    Args:
        limits: Each row's `max_tokens`.
        rows: The inputs. With them a draw is the same in any batch, and a greedy search is faster.
    """
    prefix = torch.zeros(len(limits), 0, dtype=torch.long, device=device) if step.prefix is None else step.prefix
    lead = (prefix >= 0).sum(dim=1, keepdim=True)
    beams = Beams.begin(lead, torch.tensor(limits, device=device)[:, None], settings, step)
    forced, steps = _forced(prefix, lead, step.opening), beams.tokens.size(2) - 1
    known = _take_forced(forced, beams) if isinstance(step, ReadingStep) else 0
    constraints = _constraints(step, beams, settings, rows)
    if bool((forced[:, known] >= 0).any()):
        constraints.append(Forced(forced))
    length = torch.tensor([known], device=device)
    first: Predict = step
    later: Predict = step
    if isinstance(step, ReadingStep):
        first = _first_step(step, beams.tokens[..., : known + 1])
        if device.type == "cpu" and len(rows) == settings.width == 1:
            later = Drafts(step, rows[0].source, steps)
    replay = _replay(step, settings, device)
    stride = _GRAPH_STRIDE if replay else 1 if device.type == "cpu" else _EAGER_STRIDE
    found: dict[int, list[Hypothesis]] = {}
    for written in range(known + 1, steps + 1):
        horizon = min(stride * math.ceil(written / stride), steps)
        predict = later if written > known + 1 else first
        one_step = functools.partial(advance, predict, step.end, beams, length, horizon, constraints, settings)
        if replay and predict is later:
            replay(one_step, shape=(len(beams.rows), horizon))
        else:
            one_step()
        if device.type == "cpu" or written % _GPU_CHECK_INTERVAL == 0:
            share = float(beams.done.float().mean())
            if share == 1:
                break
            if share >= _DROP_SHARE:
                found.update(beams.select(beams.done).results(settings.n_best))
                live = (~beams.done).nonzero().flatten()
                beams = beams.select(live)
                step.keep(live)
    found.update(beams.results(settings.n_best))
    return [found[row] for row in range(len(limits))]


def advance(
    predict: Predict,
    end: int,
    beams: Beams,
    length: Tensor,
    horizon: int,
    constraints: list[Constraint],
    settings: Decoding,
) -> None:
    """Add one token to every hypothesis. Shapes are static, and nothing here waits for the device."""
    width = settings.width
    log_probs = predict(beams.tokens.index_select(2, length)[..., 0], beams.origins, length, horizon)
    hypotheses = Hypotheses(beams.tokens, length, beams.rows, length - beams.lead)
    for constraint in constraints:
        constraint(log_probs, hypotheses)

    # Twice the beams, so that enough stay live even if every beam's best token is the end.
    gains, choices = _likeliest(log_probs, 2 * width)  # (rows, beams, choices)
    scores, best = (beams.scores[..., None] + gains).flatten(1).topk(2 * width)  # (rows, 2 × beams)
    origins, chosen = best // gains.size(-1), choices.flatten(1).gather(1, best)
    length += 1
    tokens = _take(beams.tokens, origins).index_copy_(2, length, chosen[..., None])
    written = length - beams.lead  # (rows, 1)
    ends = ((chosen == end) & (written > 0)) | (written == beams.limits)
    penalty = written.clamp(min=1).float() ** beams.powers

    # A hypothesis finishes only if it would have been among the beams.
    finishing = (ends & ~beams.done[:, None])[:, :width]
    pool_scores = torch.cat([beams.finished_scores, (scores[:, :width] / penalty).where(finishing, -torch.inf)], dim=1)
    padded = tokens[:, :width].where(torch.arange(tokens.size(2), device=tokens.device) <= length, -1)
    finished_scores, kept = pool_scores.topk(width)
    beams.finished_tokens.copy_(_take(torch.cat([beams.finished_tokens, padded], dim=1), kept))
    beams.finished_scores.copy_(finished_scores)

    live_scores, kept = scores.where(~ends, -torch.inf).topk(width)
    beams.tokens.copy_(_take(tokens, kept))
    beams.origins.copy_(origins.gather(1, kept))
    beams.scores.copy_(live_scores)

    worst = finished_scores[:, -1]
    beams.done |= live_scores[:, 0] / penalty[:, 0] <= worst
    if settings.early_stopping:
        beams.done |= worst > -torch.inf


class Replay:
    """Runs a static function as a CUDA graph. The first call of a shape runs eagerly, which is the warm-up."""

    def __init__(self) -> None:
        self.shape: object = None
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, function: Callable[[], None], shape: object) -> None:
        if shape != self.shape:
            self.shape, self.graph = shape, None
            function()
            return
        if self.graph is None:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):  # records the kernels, and runs none
                function()
        self.graph.replay()


def _replay(step: Step, settings: Decoding, device: torch.device) -> Replay | None:
    static = step.static and not settings.samples
    return Replay() if settings.cuda_graph and static and device.type == "cuda" else None


def _length_penalties(step: Step, settings: Decoding, rows: int, device: torch.device) -> Tensor:
    """(rows, 1). With a penalty, a search that may not end early runs on far past that limit, on copied tokens.

    A row that chooses its own markers keeps the penalty, or it would write a single part.
    """
    powers = torch.full((rows, 1), settings.length_power, dtype=torch.float32, device=device)
    if settings.length_penalty is not None or not settings.min_relative_length:
        return powers
    return powers * ((step.markers.request < 0).all(dim=1, keepdim=True) if step.markers else 0)


def _forced(prefix: Tensor, lead: Tensor, opening: Sequence[int]) -> Tensor:
    """(rows, tokens): each row's prefix of `lead` tokens, then `opening`, and at least one -1."""
    forced = pad(prefix, (0, len(opening) + 1), value=-1)
    for offset, token in enumerate(opening):
        forced.scatter_(1, lead + offset, token)
    return forced


def _take_forced(forced: Tensor, beams: Beams) -> int:
    """Give the hypotheses their first tokens, as far as every row is told what to write. Returns how many those are."""
    known = int(torch.minimum((forced >= 0).sum(dim=1, keepdim=True), beams.lead + beams.limits - 1).min())
    beams.tokens[:, :, 1 : known + 1] = forced[:, None, :known]
    return known


def _first_step(step: ReadingStep, tokens: Tensor) -> Predict:
    """Reads the (rows, beams, n) `tokens` in one pass, and once for all the beams, which are still alike."""
    return lambda *_: step.log_probs(step.read(tokens[:, 0], 0)[:, -1:]).repeat(1, tokens.size(1), 1)


def _constraints(step: Step, beams: Beams, settings: Decoding, rows: Sequence[Encoded]) -> list[Constraint]:
    constraints: list[Constraint] = [Ban(step.banned, beams.rows.device)]
    if step.markers:
        constraints.append(FollowRequest(step.markers, step.end, beams.limits, len(step.opening)))
    if step.part_lengths is not None:
        constraints.append(PartLength(step.part_lengths, step.markers, step.end))
    constraints += step.penalties
    if settings.min_tokens:
        constraints.append(MinLength(settings.min_tokens, step.end))
    if settings.no_repeat_ngram:
        constraints.append(NoRepeatNgram(settings.no_repeat_ngram, step.markers.tokens if step.markers else range(0)))
    return [
        *constraints,
        *settings.constraints,
        *([Sample(settings, rows, len(beams.rows))] if settings.samples else []),
    ]


def _likeliest(log_probs: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` over the vocabulary. On a CPU it is much faster to look only into the blocks with the best maxima."""
    size, lead = log_probs.size(-1), log_probs.shape[:-1]
    if not log_probs.is_cpu or size < 4 * count * _BLOCK:
        return log_probs.topk(min(count, size))
    blocks = log_probs.unfold(-1, _BLOCK, _BLOCK).amax(dim=-1).topk(count).indices
    in_blocks = torch.add(torch.arange(_BLOCK), blocks[..., None], alpha=_BLOCK).flatten(-2)
    candidates = torch.cat([in_blocks, torch.arange(size - size % _BLOCK, size).expand(*lead, -1)], dim=-1)
    gains, places = log_probs.gather(-1, candidates).topk(count)
    return gains, candidates.gather(-1, places)


def _take(tokens: Tensor, beams: Tensor) -> Tensor:
    return tokens.gather(1, beams[..., None].expand(-1, -1, tokens.size(2)))
