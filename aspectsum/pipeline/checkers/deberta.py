"""A DeBERTa-v3 classifier's forward pass for short texts on a CPU (He and others, 2021).

transformers pads a batch, projects all 512 relative positions anew in each call, and compares every token with all
of them. For a few pairs of sentences, that is most of the work.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn


def is_deberta_v3(config: Any) -> bool:
    """Whether the network has just the layers that `PackedDeberta` runs."""
    wanted = {
        "model_type": "deberta-v2",
        "relative_attention": True,
        "share_att_key": True,
        "position_biased_input": False,
        "type_vocab_size": 0,
    }
    return (
        all(getattr(config, name, None) == value for name, value in wanted.items())
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )


class PackedDeberta(nn.Module):
    """Gives the logits of `network` for texts of up to `max_tokens`, which lie end to end with no padding."""

    def __init__(self, network: Any, max_tokens: int) -> None:
        super().__init__()
        encoder = network.deberta.encoder
        self.embeddings, self.pooler, self.classifier = network.deberta.embeddings, network.pooler, network.classifier
        buckets = encoder.get_rel_pos(torch.empty(1, max_tokens, 0))[0]  # (query, key)
        by_distance = torch.cat([buckets[0, 1:].flip(0), buckets[:, 0]])  # of query minus key, from 1 - max_tokens up
        with torch.no_grad():
            table = encoder.get_rel_embedding()
            positions = table[(by_distance + len(table) // 2).clamp(0, len(table) - 1)]
            self.layers = nn.ModuleList(_Layer(layer, positions) for layer in encoder.layer)

    def forward(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """(texts, labels), from each text's token ids."""
        lengths = list(map(len, texts))
        hidden = self.embeddings(torch.tensor([[token for text in texts for token in text]]))[0]  # (tokens, width)
        *others, last = self.layers
        for layer in others:
            hidden = layer(hidden, lengths, slice(None))
        first_tokens = torch.tensor([0, *lengths[:-1]]).cumsum(0)  # the classifier reads no others
        return self.classifier(self.pooler(last(hidden, lengths, first_tokens)[:, None]))


class _Layer(nn.Module):
    def __init__(self, layer: Any, positions: Tensor) -> None:
        super().__init__()
        attention = layer.attention.self
        self.heads = attention.num_attention_heads
        self.after_attention, self.intermediate, self.output = layer.attention.output, layer.intermediate, layer.output
        projections = (attention.query_proj, attention.key_proj, attention.value_proj)
        self.projection = nn.Linear(positions.size(1), 3 * attention.all_head_size, device="meta")
        self.projection.weight = nn.Parameter(torch.cat([each.weight for each in projections]))
        self.projection.bias = nn.Parameter(torch.cat([each.bias for each in projections]))
        queries, keys, _ = self._by_head(positions)
        # Queries meet the keys of positions, and keys their queries, for which the distances run the other way.
        self.positions = torch.stack([keys.flip(1), queries])  # (2, heads, distances, head width)

    def forward(self, hidden: Tensor, lengths: list[int], kept: Tensor | slice) -> Tensor:
        attended = torch.cat([self._attend(text) for text in self._by_head(hidden).split(lengths, dim=2)])
        hidden = self.after_attention(attended[kept], hidden[kept])
        return self.output(self.intermediate(hidden), hidden)

    def _by_head(self, hidden: Tensor) -> Tensor:
        """The queries, keys and values: (3, heads, tokens, head width)."""
        return self.projection(hidden).unflatten(1, (3, self.heads, -1)).permute(1, 2, 0, 3)

    def _attend(self, text: Tensor) -> Tensor:
        queries, keys, values = text
        length, middle = text.size(2), self.positions.size(2) // 2
        positions = self.positions[:, :, middle - length + 1 : middle + length]
        scores = text[:2] @ positions.mT  # (2, heads, tokens, distances)
        # Each token's row starts one distance earlier than the row before.
        strides = (*scores.stride()[:2], 2 * length - 2, 1)
        of_queries, of_keys = scores.as_strided((2, self.heads, length, length), strides, length - 1)
        scale = (3 * text.size(3)) ** -0.5
        weights = torch.baddbmm(of_queries + of_keys.mT, queries, keys.mT, beta=scale, alpha=scale).softmax(dim=-1)
        return (weights @ values).transpose(0, 1).flatten(1)
