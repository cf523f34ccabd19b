"""TWAG's second step: a predictor plans the parts, and a pointer-generator writes each from its plan.

A summary is one sequence with a marker before each part, so the search and the losses are those of any model.
"""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, one_hot, pad

from aspectsum.data.batches.batch import Batch
from aspectsum.decoding.step import Markers, Step
from aspectsum.mechanisms import Sizes
from aspectsum.models.pointer.encoder import span_states
from aspectsum.models.pointer.network import PointerNetwork, Source, State, mix, take_rows
from aspectsum.models.pointer.recurrent import GruCell
from aspectsum.models.pointer.vocabulary import END, START, UNKNOWN
from aspectsum.networks.interface import Decoded


@dataclass
class Writing:
    """A batch of summaries after a token.

    Attributes:
        vectors: (batch, aspects, 2 × hidden), one for each aspect's sentences.
        soft: (batch, 1, 1), True where a part is written from the predictor's mixture and not from its marker.
        plan: (batch, beams, 2 × hidden), the predictor's state for the next part.
    """

    source: Source
    vectors: Tensor
    soft: Tensor
    state: State
    plan: Tensor

    def rows(self, rows: Tensor) -> Self:
        source, state = take_rows(self.source, rows), take_rows(self.state, rows)
        return type(self)(source, self.vectors[rows], self.soft[rows], state, self.plan[rows])

    def beams(self, origins: Tensor) -> Self:
        tensors = (*vars(self.state).values(), self.plan)
        *state, plan = (tensor.take_along_dim(origins[..., None], dim=1) for tensor in tensors)
        return replace(self, state=State(*state), plan=plan)


class TwagNetwork(PointerNetwork):
    """The markers are the last words of the vocabulary, and a source has each of them once, in order."""

    def __init__(self, markers: range, sizes: Sizes, soft: bool) -> None:
        plain = {"input_feeding": False, "coverage": False, "continuation": False}
        super().__init__(markers.stop, replace(sizes, aspects=0), [], dropout=0.0, **plain)
        self.markers, self.soft = markers, soft
        nn.init.normal_(self.embedding.weight[markers.start :])  # larger than words, so the aspects start far apart
        self.predictor = GruCell(self.hidden_size, self.hidden_size)
        self.choose = nn.Linear(self.hidden_size, len(markers))
        self.stop = nn.Linear(self.hidden_size, 1)

    def encode(self, batch: Batch) -> Tensor:
        """The encoder reads each aspect's sentences apart from the others'."""
        starts, lengths = self._groups(batch)
        offsets = torch.arange(int(lengths.max()), device=starts.device)
        inside = offsets < lengths[..., None]  # (batch, aspects, longest)
        groups = batch.source.gather(1, (starts[..., None] + offsets).where(inside, 0).flatten(1)).view_as(inside)
        states = self.encoder(self.embed(groups.flatten(0, 1)), inside.flatten(0, 1))[inside.flatten(0, 1)]
        return states.new_zeros(*batch.source.shape, self.hidden_size).index_put((batch.source_mask,), states)

    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        writing = self.start(batch, memory, beams=1)
        previous = pad(batch.target[:, :-1], (1, 0), value=START)
        steps = [writing := self.read(writing, tokens) for tokens in previous.split(1, dim=1)]
        by_field = zip(*(vars(step.state).values() for step in steps), strict=True)
        state = State(*(torch.cat(tensors, dim=1) for tensors in by_field))
        whole = replace(writing, state=state, plan=torch.cat([step.plan for step in steps], dim=1))
        output, log_probs = self.next_token(whole, previous, self.width(batch))
        chosen = log_probs.gather(-1, batch.target[..., None])[..., 0].where(batch.target_mask, 0)
        states = torch.cat([state.hidden, output], dim=-1)
        return Decoded(states, chosen, lambda: log_probs, lambda layer: state.attention[:, None])

    def step(self, batch: Batch, memory: Tensor, beams: int, max_tokens: int) -> Step:
        return _TwagStep(self, batch, self.start(batch, memory, beams))

    def start(self, batch: Batch, memory: Tensor, beams: int) -> Writing:
        """An aspect's vector is each direction's state after it has read all its sentences."""
        vectors = span_states(memory, *self._groups(batch))
        mean = vectors.mean(dim=1, keepdim=True)
        plan = self.predictor.step(mean, torch.zeros_like(mean)).expand(-1, beams, -1)
        soft = (batch.request < 0).all(dim=1)[:, None, None] & self.soft
        source, state = self.begin(batch, memory, beams)
        return Writing(source, vectors, soft, state, plan)

    def read(self, writing: Writing, tokens: Tensor) -> Writing:
        """One step. After a marker the decoder starts afresh from the plan, and the predictor moves on."""
        plan, state, opens = writing.plan, writing.state, self._is_marker(tokens)[..., None]
        marked = one_hot((tokens - self.markers.start).clamp(0, len(self.markers) - 1), len(self.markers))
        mixture = self.choose(plan).softmax(dim=-1).where(writing.soft, marked)
        topic = mixture.to(writing.vectors.dtype) @ writing.vectors
        hidden, cell = self.bridge(plan + topic).tanh().chunk(2, dim=-1)
        state = replace(state, hidden=hidden.where(opens, state.hidden), cell=cell.where(opens, state.cell))
        planned = self.predictor.step(topic, plan)
        state = self.advance(writing.source, state, tokens, self._embed_target(tokens))
        return replace(writing, state=state, plan=planned.where(opens, plan))

    def next_token(self, writing: Writing, tokens: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """The output state and the log-probabilities. The decoder ends a part; what follows is up to the predictor."""
        state = writing.state
        output, vocabulary, switch = self.emit(state.hidden, state.context, self._embed_target(tokens))
        probabilities = mix(vocabulary, switch, state.attention, writing.source.ids, width)
        closers = torch.tensor([*self.markers, END], device=tokens.device)
        stop, aspects = self.stop(writing.plan).float(), self.choose(writing.plan).float().log_softmax(dim=-1)
        follows = torch.cat([logsigmoid(-stop) + aspects, logsigmoid(stop)], dim=-1).exp()
        closing = probabilities[..., closers].sum(dim=-1, keepdim=True) * follows
        least = torch.finfo(probabilities.dtype).tiny ** 0.5
        return output, probabilities.index_copy(-1, closers, closing).clamp(min=least).log()

    def _embed_target(self, tokens: Tensor) -> Tensor:
        return self.embed(tokens.where(~self._is_marker(tokens), START))

    def _is_marker(self, tokens: Tensor) -> Tensor:
        return (tokens >= self.markers.start) & (tokens < self.markers.stop)

    def _groups(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Where each aspect's marker stands in the source, and its tokens with that. Both are (batch, aspects)."""
        starts = self._is_marker(batch.source).nonzero()[:, 1].view(len(batch), -1)
        return starts, starts.diff(append=batch.source_mask.sum(dim=1, keepdim=True))


class _TwagStep(Step):
    start, end, banned = START, END, (UNKNOWN, START)

    def __init__(self, network: TwagNetwork, batch: Batch, writing: Writing) -> None:
        self.network, self.writing, self.width = network, writing, network.width(batch)
        request = (batch.request + network.markers.start).where(batch.request >= 0, -1)
        self.markers = Markers(network.markers, request, blank=())

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        self.writing = self.network.read(self.writing.beams(origins), tokens)
        return self.network.next_token(self.writing, tokens, self.width)[1]

    def keep(self, rows: Tensor) -> None:
        self.writing = self.writing.rows(rows)
