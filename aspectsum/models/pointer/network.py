"""The pointer-generator network of See, Liu and Manning (2017), with any aspect mechanisms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad

from aspectsum.data.batches.batch import Batch
from aspectsum.decoding import Step
from aspectsum.mechanisms import Mechanism, Memory, Request, Sizes
from aspectsum.models.pointer.attention import Continuation, additive_scores, blockwise_scores, words_before
from aspectsum.models.pointer.encoder import BiLstm, final_states
from aspectsum.models.pointer.recurrent import Lstm
from aspectsum.models.pointer.vocabulary import END, START, UNKNOWN
from aspectsum.networks.interface import Decoded, Network

# Keeps the logarithm of a copy probability of 0 finite, and its gradient too.
_TINY = 1e-30


@dataclass
class Source:
    """What the decoder needs of each row's source. `Memory` describes the first three; `score_bias` masks padding.

    Attributes:
        keys: (batch, source, attention), W_h h_i + b.
        ids: (batch, source) in the extended vocabulary.
    """

    states: Tensor
    score_bias: Tensor
    state_weight: Tensor
    keys: Tensor
    ids: Tensor
    words_before: Tensor


@dataclass
class State:
    """The decoder after a step. Each is (batch, beams, ·), and training has one beam."""

    hidden: Tensor
    cell: Tensor
    context: Tensor
    attention: Tensor
    coverage: Tensor
    written: Tensor


Tensors = TypeVar("Tensors", Source, State)


def take_rows(tensors: Tensors, rows: Tensor) -> Tensors:
    return type(tensors)(*(tensor[rows] for tensor in vars(tensors).values()))


class PointerNetwork(Network):
    def __init__(
        self,
        words: int,
        sizes: Sizes,
        mechanisms: Sequence[Mechanism],
        *,
        input_feeding: bool,
        coverage: bool,
        continuation: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        self.words = words
        self.hidden_size = 2 * sizes.hidden
        self.embedding = nn.Embedding(words + sizes.aspects, sizes.embedding)  # the aspects are its last rows
        nn.init.normal_(self.embedding.weight[:words], std=0.1)  # small, so that what is learned soon outweighs it
        self.mechanisms = nn.ModuleList(mechanisms)
        for mechanism in mechanisms:
            mechanism.setup(sizes)
        self.reads_request = any(type(mechanism).inputs is not Mechanism.inputs for mechanism in mechanisms)
        if mechanisms:
            self.scores_words = "source" if any(mechanism.scores_words for mechanism in mechanisms) else "summary"
        self.dropout = nn.Dropout(dropout)
        one_word = torch.zeros(1, 1, dtype=torch.long)
        self.encoder = BiLstm(self._inputs(one_word, self._request(one_word)).size(-1), sizes.hidden)
        self.bridge = nn.Linear(2 * sizes.hidden, 2 * sizes.hidden)
        self.feed = nn.Linear(sizes.embedding + 2 * sizes.hidden, sizes.embedding) if input_feeding else None
        self.decoder = Lstm(sizes.embedding, sizes.hidden)
        self.source_weight = _uniform(2 * sizes.hidden, sizes.attention)
        self.state_weight = _uniform(sizes.hidden, sizes.attention)
        self.attention_bias = nn.Parameter(torch.zeros(sizes.attention))
        self.v = _uniform(sizes.attention)
        self.coverage_weight = nn.Parameter(torch.zeros(sizes.attention)) if coverage else None
        self.continuation = Continuation(sizes.hidden) if continuation else None
        self.combine = nn.Linear(3 * sizes.hidden, sizes.hidden)
        self.generator = nn.Linear(sizes.hidden, words)
        self.switch = nn.Linear(3 * sizes.hidden + sizes.embedding, 1)

    def encode(self, batch: Batch) -> Tensor:
        return self.encoder(self._inputs(batch.source, self._request(batch.request)), batch.source_mask)

    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        source, state = self.begin(batch, memory, beams=1)
        previous = pad(batch.target[:, :-1], (1, 0), value=START)
        embedded = self.embed(previous)
        if self.feed is None and self.coverage_weight is None:
            hidden, attention = self._all_steps(batch, source, state, embedded)
            context = attention.to(source.states.dtype) @ source.states
        else:
            words = zip(previous.split(1, dim=1), embedded.split(1, dim=1), strict=True)
            steps = [state := self.advance(source, state, *word) for word in words]
            hidden, attention, context = (
                torch.cat([getattr(step, name) for step in steps], dim=1) for name in ("hidden", "attention", "context")
            )
        output, vocabulary, switch = self.emit(hidden, context, embedded)

        # P(w) = p_gen P_vocab(w) + (1 - p_gen) Σ_{i: w_i = w} a_i (See and others, eq. 9), for the target alone.
        known = batch.target < self.words
        generated = vocabulary.gather(-1, batch.target.where(known, UNKNOWN)[..., None])[..., 0]
        copied = attention.where(batch.source[:, None] == batch.target[..., None], 0).sum(dim=-1)
        chosen = torch.logaddexp(
            (logsigmoid(switch) + generated).where(known, -torch.inf),
            logsigmoid(-switch) + copied.clamp(min=_TINY).log(),
        )
        return Decoded(
            states=torch.cat([hidden, output], dim=-1),
            target_log_probs=chosen.where(batch.target_mask, 0),
            log_probs=lambda: mix(vocabulary, switch, attention, source.ids, self.width(batch)).clamp(min=_TINY).log(),
            attention_heads=lambda layer: attention[:, None],
        )

    def step(self, batch: Batch, memory: Tensor, beams: int, max_tokens: int) -> Step:
        return PointerStep(self, *self.begin(batch, memory, beams), self.width(batch))

    def search_size(self, source: int, beams: int, max_tokens: int) -> int:
        return source * (4 * self.hidden_size + (1 + 2 * beams) * len(self.v)) + 4 * beams * self.words

    def training_size(self, source: int, target: int) -> int:
        by_steps = self.feed is not None or self.coverage_weight is not None
        return 12 * source * self.hidden_size + target * (3 * self.words + source * (8 + by_steps * len(self.v)))

    def word_scores(self, batch: Batch, memory: Tensor) -> Tensor:
        """The gate, or else each word's largest attention over the steps of `batch.target`."""
        if (gate := self._memory(batch, memory).word_scores) is not None:
            return gate
        attention = self.decode(batch, memory).attention_heads(-1)[:, 0]
        return attention.where(batch.target_mask[..., None], 0).amax(dim=1)

    def width(self, batch: Batch) -> int:
        """The size of the batch's extended vocabulary."""
        return max(self.words, *(int(row.source.max()) + 1 for row in batch.rows))

    def embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.embedding(ids.where(ids < self.words, UNKNOWN)))

    def begin(self, batch: Batch, states: Tensor, beams: int) -> tuple[Source, State]:
        memory = self._memory(batch, states)
        source = Source(
            states=memory.states,
            score_bias=memory.score_bias.where(batch.source_mask, -torch.inf),
            state_weight=memory.state_weight.expand(len(batch), -1, -1),
            keys=memory.states @ memory.source_weight + memory.bias,
            ids=batch.source,
            words_before=words_before(batch.source),
        )
        first = self.bridge(final_states(states, batch.source_mask)).tanh()[:, None].expand(-1, beams, -1)
        hidden, cell = (half.contiguous() for half in first.chunk(2, dim=-1))
        nowhere = torch.zeros(len(batch), beams, batch.source.size(1), dtype=torch.float32, device=states.device)
        written = batch.source.new_full((len(batch), beams, Continuation.WORDS), START)
        return source, State(
            hidden, cell.to(self.decoder.dtype), torch.zeros_like(first), nowhere, nowhere.clone(), written
        )

    def advance(self, source: Source, state: State, tokens: Tensor, embedded: Tensor) -> State:
        """One decoder step (eq. 1 to 3), for training and for the search."""
        if self.feed is not None:
            embedded = self.feed(torch.cat([embedded, state.context], dim=-1))
        hidden, cell = self.decoder.step(embedded, state.hidden, state.cell)
        keys = source.keys[:, None]
        if self.coverage_weight is not None:  # See and others, eq. 11
            keys = keys + state.coverage.to(keys.dtype)[..., None] * self.coverage_weight
        scores = additive_scores(keys, hidden @ source.state_weight, self.v)
        written = torch.cat([state.written[..., 1:], tokens[..., None]], dim=-1)
        attention = self._attention(scores, source, written, hidden)
        context = attention.to(source.states.dtype) @ source.states
        return State(hidden, cell, context, attention, state.coverage + attention, written)

    def emit(self, hidden: Tensor, context: Tensor, embedded: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The output state, log P_vocab, and the logit of p_gen (See and others, eq. 4 and 8). The last two in fp32."""
        output = self.combine(torch.cat([hidden, context], dim=-1))
        vocabulary = self.generator(self.dropout(output)).log_softmax(dim=-1, dtype=torch.float32)
        return output, vocabulary, self.switch(torch.cat([hidden, context, embedded], dim=-1))[..., 0].float()

    def _all_steps(self, batch: Batch, source: Source, state: State, embedded: Tensor) -> tuple[Tensor, Tensor]:
        """What `advance` gives step by step. Without input feeding and coverage, no step needs another's attention."""
        hidden = self.decoder.read(embedded, state.hidden, state.cell)
        lengths = [(len(row.source), len(row.target)) for row in batch.rows]
        scores = blockwise_scores(source.keys, hidden @ source.state_weight, self.v, lengths)
        return hidden, self._attention(scores, source, words_before(batch.target), hidden)

    def _attention(self, scores: Tensor, source: Source, written: Tensor, hidden: Tensor) -> Tensor:
        scores = scores.float() + source.score_bias[:, None]
        if self.continuation is not None:
            scores = scores + self.continuation(source.words_before, written, hidden)
        return scores.softmax(dim=-1)

    def _request(self, request: Tensor) -> Request:
        embeddings = self.embedding.weight[self.words :]
        counts = (request[..., None] == torch.arange(len(embeddings), device=request.device)).sum(dim=1)
        return Request((counts / counts.sum(dim=1, keepdim=True).clamp(min=1)).to(embeddings.dtype), embeddings)

    def _inputs(self, source: Tensor, request: Request) -> Tensor:
        words = self.embed(source)
        for mechanism in self.mechanisms:
            words = mechanism.inputs(words, request)  # type: ignore[operator]
        return words

    def _memory(self, batch: Batch, states: Tensor) -> Memory:
        request = self._request(batch.request)
        no_bias = torch.zeros_like(batch.source, dtype=torch.float32)
        memory = Memory(states, no_bias, self.source_weight, self.state_weight, self.attention_bias)
        for mechanism in self.mechanisms:
            memory = mechanism.memory(memory, request)  # type: ignore[operator]
        return memory


class PointerStep(Step):
    start, end, banned = START, END, (UNKNOWN, START)
    static = True

    def __init__(self, network: PointerNetwork, source: Source, state: State, width: int) -> None:
        self.network = network
        self.source = source
        self.state = state
        self.width = width

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        tensors = list(vars(self.state).values())
        before = State(*(tensor.gather(1, origins[..., None].expand_as(tensor)) for tensor in tensors))
        embedded = self.network.embed(tokens)
        after = self.network.advance(self.source, before, tokens, embedded)
        for tensor, value in zip(tensors, vars(after).values(), strict=True):
            tensor.copy_(value)
        _, vocabulary, switch = self.network.emit(after.hidden, after.context, embedded)
        return mix(vocabulary, switch, after.attention, self.source.ids, self.width).log_()

    def keep(self, rows: Tensor) -> None:
        self.source = take_rows(self.source, rows)
        self.state = take_rows(self.state, rows)


def mix(vocabulary: Tensor, switch: Tensor, attention: Tensor, ids: Tensor, width: int) -> Tensor:
    """(batch, steps, width) probabilities over the extended vocabulary. A word's occurrences add up."""
    generated = pad((vocabulary + logsigmoid(switch)[..., None]).exp(), (0, width - vocabulary.size(-1)))
    return generated.scatter_add(-1, ids[:, None].expand_as(attention), attention * (-switch).sigmoid()[..., None])


def _uniform(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-(shape[0] ** -0.5), shape[0] ** -0.5))
