"""Which aspect each sentence of a written summary is about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from aspectsum.data.example import Part, by_aspect, join
from aspectsum.networks.inputs import EncodedInputs, SequenceToWrite
from aspectsum.text.sentences import sentence_spans


def label(
    reading: EncodedInputs,
    tasks: Sequence[SequenceToWrite],
    written: Sequence[Sequence[int]],
    memory: Tensor,
    use_probe: bool,
) -> list[list[Part]]:
    """Each task's tokens as parts: by their markers, by the one aspect that was asked for, or by the decoder probe."""
    pairs = [(reading.sources[task.index], tokens) for task, tokens in zip(tasks, written, strict=True)]
    if reading.encoder.codec.markers:
        return [reading.encoder.parts(source, tokens) for source, tokens in pairs]
    tasks = [replace(task, text=source.decode(tokens)) for task, (source, tokens) in zip(tasks, pairs, strict=True)]
    asked = [task.request[0] if len(set(task.request)) == 1 else None for task in tasks]
    if all(asked) or not use_probe:
        return [[Part(aspect, task.text)] if task.text else [] for aspect, task in zip(asked, tasks, strict=True)]
    states = reading.network.decoder_states(reading.batch(tasks), memory)
    ramps = reading.probes.summary(states).sigmoid().cpu()  # (tasks, target, aspects)
    return [_by_progress(reading, task, own) for task, own in zip(tasks, ramps, strict=True)]


def follow_request(parts: Sequence[Part], request: Sequence[str]) -> list[Part]:
    """Parts in the order of `request`, from what was written once for each of its aspects.

    An aspect that is requested several times has its sentences dealt out, and repeats them if it has too few.
    """
    texts = {aspect: join(own) for aspect, own in by_aspect(parts).items()}
    wanted, served = Counter(request), Counter[str]()
    dealt = []
    for aspect in filter(texts.__contains__, request):
        text = texts[aspect]
        if wanted[aspect] > 1:
            spans = list(sentence_spans(text))
            first, after = (len(spans) * turn // wanted[aspect] for turn in (served[aspect], served[aspect] + 1))
            text = text[spans[first][0] : spans[max(first, after - 1)][1]]
        served[aspect] += 1
        dealt.append(Part(aspect, text))
    return dealt


def _by_progress(reading: EncodedInputs, task: SequenceToWrite, ramps: Tensor) -> list[Part]:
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
