"""Running a network's step: by the search, by itself, and as an emulated CUDA graph."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from aspectsum.decoding import Constraint, beam_search, search


def ours(network, batch, settings):
    with torch.no_grad():
        step = network.step(batch, network.encode(batch), settings.beams, settings.max_tokens)
        return beam_search(step, [settings.max_tokens] * len(batch), settings, torch.device("cpu"), batch.rows)


@torch.no_grad()
def stepwise_log_probs(network, batch):
    steps = batch.target.size(1)
    step = network.step(batch, network.encode(batch), 1, steps)
    previous = torch.nn.functional.pad(batch.target, (1, 0), value=step.start).split(1, dim=1)
    origins = torch.zeros_like(previous[0])
    return torch.cat([step(previous[t], origins, torch.tensor([t]), steps) for t in range(steps)], dim=1)


class Avoid(Constraint):
    def __init__(self, text):
        self.text = text

    def setup(self, batch, tokenize):
        self.tokens = tokenize(self.text)

    def __call__(self, log_probs, hypotheses):
        log_probs.scatter_(-1, self.tokens[hypotheses.rows, None].expand(-1, log_probs.size(1), -1), -torch.inf)


class EmulatedGraph(TorchDispatchMode):
    """Like a CUDA graph: capturing changes nothing, and a replay runs the same kernels on the same memory."""

    def __init__(self):
        super().__init__()
        self.calls, self.undo = [], []

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        assert not any(
            name in str(operation) for name in ("_local_scalar_dense", "nonzero", "lift_fresh", "is_nonzero")
        )
        if operation._schema.is_mutable:
            self.undo.append((arguments[0], arguments[0].clone()))
        result = operation(*arguments, **keywords or {})
        self.calls.append((operation, arguments, keywords or {}, result))
        return result

    def __exit__(self, *error):
        super().__exit__(*error)
        for tensor, before in reversed(self.undo):
            tensor.copy_(before)

    def replay(self):
        for operation, arguments, keywords, result in self.calls:
            fresh = operation(*arguments, **keywords)
            for old, new in zip(tree_leaves(result), tree_leaves(fresh), strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)


def replayed(network, batch, settings, monkeypatch):
    """The search as it runs with `cuda_graph`, and how many graphs it made."""
    graphs = []
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: graphs.append(EmulatedGraph()) or graphs[-1])
    monkeypatch.setattr(torch.cuda, "graph", lambda graph: graph)
    monkeypatch.setattr(search, "_replay", lambda *_: search.Replay())
    monkeypatch.setattr(search, "_GRAPH_STRIDE", 4)
    return ours(network, batch, settings), len(graphs)
