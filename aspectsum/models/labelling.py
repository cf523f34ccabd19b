"""Which aspect each sentence of a written summary is about."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from aspectsum.data.example import Part
from aspectsum.data.text import sentence_spans
from aspectsum.models.reading import Reading, Task


def label(reading: Reading, tasks: Sequence[Task], memory: Tensor, use_probe: bool) -> list[list[Part]]:
    """Each task's text as parts. With one aspect asked for, the whole text is about that one."""
    asked = [task.request[0] if len(set(task.request)) == 1 else None for task in tasks]
    if all(asked) or not use_probe:
        return [[Part(aspect, task.text)] if task.text else [] for aspect, task in zip(asked, tasks, strict=True)]
    states = reading.network.decoder_states(reading.batch(tasks), memory)
    ramps = reading.probes.summary(states).sigmoid().cpu()  # (tasks, target, aspects)
    return [_by_progress(reading, task, own) for task, own in zip(tasks, ramps, strict=True)]


def _by_progress(reading: Reading, task: Task, ramps: Tensor) -> list[Part]:
    """Give each sentence the aspect whose progress, as the decoder probe reads it, rises most across it."""
    aspects = reading.encoder.aspects
    candidates = list(dict.fromkeys(task.request)) or aspects.names
    ramps = ramps[:, [aspects.index(name) for name in candidates]]
    token_ends = np.maximum.accumulate(reading.sources[task.index].encode(task.text)[1][:-1])
    runs: list[tuple[str, int, int]] = []
    for start, end in sentence_spans(task.text):
        before, after = np.searchsorted(token_ends, [start, end], side="right").clip(max=len(ramps) - 1)
        aspect = candidates[int((ramps[after] - ramps[before]).argmax())]
        if runs and runs[-1][0] == aspect:
            start = runs.pop()[1]
        runs.append((aspect, start, end))
    return [Part(aspect, task.text[start:end]) for aspect, start, end in runs]
