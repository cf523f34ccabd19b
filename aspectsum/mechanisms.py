"""How the requested aspect reaches a pointer-generator (Frermann and Klementiev, section 3.1)."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from aspectsum.specs import Configurable


@dataclass(frozen=True)
class Sizes:
    """The widths of a network. The encoder's states have `2 * hidden`, and the decoder's `hidden`."""

    aspects: int
    embedding: int
    hidden: int
    attention: int


@dataclass
class Request:
    """
    Attributes:
        weights: (batch, aspects), each aspect's share of the request: one-hot for one aspect, 0 for no request.
        embeddings: (aspects, embedding), the aspects' rows of the word embedding.
    """

    weights: Tensor
    embeddings: Tensor


@dataclass
class Memory:
    """The source as the decoder attends to it. Equation 1 is vᵀ tanh(states W_h + s_t W_s + b).

    Attributes:
        states: (batch, source, 2 × hidden)
        score_bias: (batch, source), added to the attention scores.
        source_weight: W_h, (2 × hidden, attention), or one for each row of the batch.
        state_weight: W_s, (hidden, attention), or one for each row.
        bias: b, (attention,), or (batch, 1, attention).
        word_scores: (batch, source), how much each word is about the request, if a mechanism can tell.
    """

    states: Tensor
    score_bias: Tensor
    source_weight: Tensor
    state_weight: Tensor
    bias: Tensor
    word_scores: Tensor | None = None


class Mechanism(Configurable, nn.Module):
    """Override `inputs`, `memory` or both. A model applies its mechanisms in order.

    Attributes:
        scores_words: Whether `memory` sets `word_scores`. Otherwise, words are scored by their attention.
    """

    scores_words = False

    def setup(self, sizes: Sizes) -> None:
        """Make the mechanism's own parameters, if it has any."""

    def inputs(self, words: Tensor, request: Request) -> Tensor:
        """Change what the encoder reads, (batch, source, width). The width may change."""
        return words

    def memory(self, memory: Memory, request: Request) -> Memory:
        """Change what the decoder attends to, or how."""
        return memory


class SourceFactors(Mechanism):
    """The aspect's embedding is appended to that of every source word."""

    def inputs(self, words: Tensor, request: Request) -> Tensor:
        aspect = request.weights @ request.embeddings
        return torch.cat([words, aspect[:, None].expand(-1, words.size(1), -1).to(words.dtype)], dim=-1)


class DecoderAttention(Mechanism):
    """e_ti = vᵀ tanh(W_h^a h_i + W_s^a s_t + b^a): attention weights for each aspect (eq. 5)."""

    def __init__(self, as_printed: bool = False) -> None:
        """
        Args:
            as_printed: Learn each aspect's weights apart. By default they are shared weights plus the
                aspect's difference, so that every example teaches all aspects how to copy.
        """
        super().__init__()
        self.as_printed = as_printed

    def setup(self, sizes: Sizes) -> None:
        def weights(inputs: int) -> nn.Parameter:
            bound = inputs**-0.5 if self.as_printed else 0
            return nn.Parameter(torch.empty(sizes.aspects, inputs, sizes.attention).uniform_(-bound, bound))

        self.source_weight = weights(2 * sizes.hidden)
        self.state_weight = weights(sizes.hidden)
        self.bias = nn.Parameter(torch.zeros(sizes.aspects, 1, sizes.attention))

    def memory(self, memory: Memory, request: Request) -> Memory:
        changed = {}
        for name, by_aspect in self.named_parameters():
            chosen = torch.tensordot(request.weights, by_aspect, dims=1)
            changed[name] = chosen if self.as_printed else getattr(memory, name) + chosen
        return replace(memory, **changed)


class EncoderAttention(Mechanism):
    """h'_i = a_i h_i, with the gate a_i = σ(e_aᵀ tanh(W h_i + b)) (eq. 6 to 8)."""

    scores_words = True

    def __init__(self, as_printed: bool = False) -> None:
        """
        Args:
            as_printed: Use those equations alone. Trained so, the gate tends to ignore the aspect. By default it
                is a softmax over the aspects, so that it cannot, and log a_i is added to the attention scores,
                so that a closed gate means "not this word" and never the opposite.
        """
        super().__init__()
        self.as_printed = as_printed

    def setup(self, sizes: Sizes) -> None:
        self.project = nn.Linear(2 * sizes.hidden, sizes.embedding)

    def memory(self, memory: Memory, request: Request) -> Memory:
        if not len(request.embeddings):  # a model of unlabelled summaries has no aspect to gate by
            return memory
        logits = (self.project(memory.states).tanh() @ request.embeddings.T).float()  # (batch, source, aspects)
        if self.as_printed:
            gate, bias = (logits * request.weights[:, None]).sum(dim=-1).sigmoid(), memory.score_bias
        else:
            shares = (logits * request.embeddings.size(1) ** -0.5).log_softmax(dim=-1)
            unwanted = (request.weights == 0) & request.weights.any(dim=1, keepdim=True)  # no request wants all
            log_gate = shares.masked_fill(unwanted[:, None], -torch.inf).logsumexp(dim=-1)
            gate, bias = log_gate.exp(), memory.score_bias + log_gate
        states = gate[..., None].to(memory.states.dtype) * memory.states
        return replace(memory, states=states, score_bias=bias, word_scores=gate)
