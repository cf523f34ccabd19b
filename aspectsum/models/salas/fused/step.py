"""The decoding step of every architecture that is read as a Stack."""

import itertools

import torch
from torch import Tensor

from aspectsum.decoding.step import ReadingStep
from aspectsum.devices import large_zeros
from aspectsum.models.salas.fused.architectures import Parts

# The logits of more rows are too large for the heap, and fresh pages for them would take a tenth of each step.
_CPU_LOGIT_ROWS = 96


class FusedStep(ReadingStep):
    """Each row's beams share one copy of the source's keys and values, and one cache that is never reordered.

    The cache has a slot for every position and beam. A hypothesis attends to the slots that its ancestors wrote, so
    when beams change places only that small mask moves. With no encoder, the source fills the first slots.
    Masks are added to the attention scores: 0 where a hypothesis may look, and -inf elsewhere.

    Args:
        memory: (rows, source, ·), an encoder's states, or what `read_causally` gives.
        length: The most steps.
        prompt: With no encoder, (rows, tokens) to read between the source and the start token, padded with -1.
    """

    static = True

    def __init__(
        self, parts: Parts, memory: Tensor, source_mask: Tensor, beams: int, length: int, prompt: Tensor | None = None
    ) -> None:
        self.decoder, self.logits, self.beams, self.length = parts.decoder, parts.logits, beams, length
        heads, layers, device = self.decoder.heads, self.decoder.layers, memory.device
        rows, width = source_mask.shape
        self.source_mask = source_mask[:, None, None].to(memory.dtype).log()
        self.first_slot = 0 if prompt is None else width + prompt.size(1)
        self.first_position = source_mask.sum(dim=1, keepdim=True) * (prompt is not None)
        self.visible = memory.new_full((rows, beams, self.first_slot + length * beams), -torch.inf)
        self.cache = [large_zeros(memory, rows, 2 * heads.keys, self.visible.size(2), heads.size) for _ in layers]
        self.beam_slots = self.first_slot + torch.arange(beams, device=device)
        self.current_slots = torch.eye(beams, dtype=memory.dtype, device=device).log()
        self.slot_positions = torch.arange(length * beams, device=device) // beams
        self.distance_bias = self.decoder.distance_bias(length) if self.decoder.distance_bias else None
        self.source: list[Tensor] = []
        if prompt is None:
            self._project_source(memory, source_mask)
        else:
            self._read_prompt(memory, prompt)

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        slots = torch.add(self.beam_slots, position, alpha=self.beams)
        visible = self.visible[..., : self.first_slot + horizon * self.beams]
        if self.beams > 1:
            visible.copy_(visible.gather(1, origins[..., None].expand_as(visible)))
        visible.index_copy_(2, slots, self.current_slots.expand(len(tokens), -1, -1))
        return self.log_probs(self._states(tokens, position.expand(self.beams), slots, visible))

    def read(self, tokens: Tensor, position: int) -> Tensor:
        after = position + tokens.size(1)
        positions = torch.arange(position, after, device=tokens.device)
        self.visible[..., self.first_slot + position * self.beams :] = -torch.inf
        slots, end = self.first_slot + positions * self.beams, self.first_slot + after * self.beams
        return self._read_in_order(tokens, positions, slots, end)

    def log_probs(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, 1)
        if not rows.is_cpu or len(rows) <= _CPU_LOGIT_ROWS:
            logits = self.logits(rows).float()
            return torch.log_softmax(logits, -1, out=logits).view(*states.shape[:2], -1)
        first, *others = rows.split(_CPU_LOGIT_ROWS)
        logits = self.logits(first).float()
        log_probs = large_zeros(logits, len(rows), logits.size(1))
        blocks = itertools.chain([logits], map(self.logits, others))
        for block, result in zip(blocks, log_probs.split(_CPU_LOGIT_ROWS), strict=True):
            torch.log_softmax(block.float(), -1, out=result)
        return log_probs.view(*states.shape[:2], -1)

    def keep(self, rows: Tensor) -> None:
        self.source_mask, self.visible = self.source_mask[rows], self.visible[rows]
        self.first_position = self.first_position[rows]
        for tensors in (self.source, self.cache):
            for number, tensor in enumerate(tensors):  # one at a time, so that the old and the new never both exist
                tensors[number] = tensor.index_select(0, rows)

    def _project_source(self, memory: Tensor, source_mask: Tensor) -> None:
        """Each layer's (rows, heads of keys and of values, source, head size). A CPU leaves out the padding."""
        heads, (rows, width) = self.decoder.heads, source_mask.shape
        packed = memory[source_mask] if memory.is_cpu else memory.flatten(0, 1)
        for project in filter(None, (layer.project_source for layer in self.decoder.layers)):
            if not memory.is_cpu:
                self.source.append(heads.split(project(packed), rows).contiguous())
                continue
            self.source.append(large_zeros(memory, rows, 2 * heads.keys, width, heads.size))
            for row, states in zip(self.source[-1], packed.split(source_mask.sum(dim=1).tolist()), strict=True):
                row[:, : len(states)] = heads.split(project(states), 1)[0]

    def _read_prompt(self, memory: Tensor, prompt: Tensor) -> None:
        heads, width = self.decoder.heads, memory.size(1)
        size = 2 * heads.keys * heads.size
        for cache, source in zip(self.cache, memory[..., -len(self.cache) * size :].split(size, 2), strict=True):
            cache[:, :, :width] = source.unflatten(2, (-1, heads.size)).transpose(1, 2)
        self.visible[..., :width] = self.source_mask[:, 0]
        if prompt.size(1):
            positions = torch.arange(prompt.size(1), device=prompt.device)
            self._read_in_order(prompt.clamp(min=0), positions, width + positions, self.first_slot)
            self.visible[..., width : self.first_slot].masked_fill_(prompt[:, None] < 0, -torch.inf)
            self.first_position += (prompt >= 0).sum(dim=1, keepdim=True)

    def _read_in_order(self, tokens: Tensor, positions: Tensor, slots: Tensor, end: int) -> Tensor:
        """All the beams descend from `tokens`, and each of those sees the ones before it. `slots` lie before `end`."""
        visible = self.visible.index_fill_(2, slots, 0)[:, :1, :end]
        is_earlier = torch.arange(end, device=tokens.device) <= slots[:, None]
        return self._states(tokens, positions, slots, visible.where(is_earlier, -torch.inf))

    def _states(self, tokens: Tensor, positions: Tensor, slots: Tensor, visible: Tensor) -> Tensor:
        """(rows, n, hidden) for (rows, n) tokens, which go into (n,) `slots` and see (rows, n, slots) `visible`."""
        heads, (rows, _, end) = self.decoder.heads, visible.shape
        mask = visible[:, None].repeat(1, 1, heads.queries // heads.keys, 1)
        if self.distance_bias is not None:
            mask = mask + self.distance_bias[:, self.slot_positions[:end] - positions[:, None] + (self.length - 1)]
        sizes = heads.queries, 2 * heads.keys

        def attend(number: int, projections: Tensor) -> Tensor:
            queries, keys_and_values = heads.split(projections, rows).split_with_sizes(sizes, 1)
            return heads.attend(queries, self.cache[number].index_copy_(2, slots, keys_and_values)[:, :, :end], mask)

        def attend_source(number: int, projections: Tensor) -> Tensor:
            return heads.attend(heads.split(projections, rows), self.source[number], self.source_mask)

        states = self.decoder(tokens.flatten(), (self.first_position + positions).flatten(), attend, attend_source)
        return states.view(*tokens.shape, -1)
