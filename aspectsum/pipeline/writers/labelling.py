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
    encoded: EncodedInputs,
    sequences: Sequence[SequenceToWrite],
    written: Sequence[Sequence[int]],
    memory: Tensor,
    use_probe: bool,
) -> list[list[Part]]:
    """Each sequence's tokens as parts: by their markers, by the one aspect asked for, or by the decoder probe."""
    pairs = [(encoded.sources[each.documents], tokens) for each, tokens in zip(sequences, written, strict=True)]
    if encoded.example_encoder.codec.markers:
        return [encoded.example_encoder.parts(source, tokens) for source, tokens in pairs]
    texts = [source.decode(tokens) for source, tokens in pairs]
    asked = [each.request[0] if len(set(each.request)) == 1 else None for each in sequences]
    if all(asked) or not use_probe:
        return [[Part(aspect, text)] if text else [] for aspect, text in zip(asked, texts, strict=True)]
    sequences = [replace(each, text=text) for each, text in zip(sequences, texts, strict=True)]
    states = encoded.network.decoder_states(encoded.batch(sequences), memory)
    ramps = encoded.probes.summary(states).sigmoid().cpu()  # (sequences, target, aspects)
    return [_by_progress(encoded, each, row) for each, row in zip(sequences, ramps, strict=True)]


def follow_request(parts: Sequence[Part], request: Sequence[str]) -> list[Part]:
    """Parts in the order of `request`, from what was written once for each of its aspects.

    An aspect that is requested several times has its sentences shared out, and repeats them if it has too few.
    """
    texts = {aspect: join(group) for aspect, group in by_aspect(parts).items()}
    wanted, served = Counter(request), Counter[str]()
    ordered = []
    for aspect in filter(texts.__contains__, request):
        text = texts[aspect]
        if wanted[aspect] > 1:
            spans = list(sentence_spans(text))
            first, after = (len(spans) * turn // wanted[aspect] for turn in (served[aspect], served[aspect] + 1))
            text = text[spans[first][0] : spans[max(first, after - 1)][1]]
        served[aspect] += 1
        ordered.append(Part(aspect, text))
    return ordered


def _by_progress(encoded: EncodedInputs, sequence: SequenceToWrite, ramps: Tensor) -> list[Part]:
    """Give each sentence the aspect whose progress, as the decoder probe reads it, rises most across it."""
    aspects = encoded.example_encoder.aspects
    candidates = list(dict.fromkeys(sequence.request)) or aspects.names
    ramps = ramps[:, [aspects.index(name) for name in candidates]]
    token_ends = np.maximum.accumulate(encoded.sources[sequence.documents].encode(sequence.text)[1][:-1])
    runs: list[tuple[str, int, int]] = []
    for start, end in sentence_spans(sequence.text):
        before, after = np.searchsorted(token_ends, [start, end], side="right").clip(max=len(ramps) - 1)
        aspect = candidates[int((ramps[after] - ramps[before]).argmax())]
        if runs and runs[-1][0] == aspect:
            start = runs.pop()[1]
        runs.append((aspect, start, end))
    return [Part(aspect, sequence.text[start:end]) for aspect, start, end in runs]
