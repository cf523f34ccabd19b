"""The package's one sentence splitter."""

import functools
import re
from collections.abc import Iterator

from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from aspectsum.text.words import Span

_ABBREVIATIONS = (
    "al approx cf dr e.g eg eq eqn eqs fig figs i.e ie inc jr ltd mr mrs ms prof ref resp sec sect st u.k u.s "
    "vol vs w.r.t"
)
# Punkt ends no sentence at a line break or at a full-width stop, so it is given the runs between them.
_RUN = re.compile(r"\S[^\n。！？]*(?:[。！？]+[”’」』）]*)?")


@functools.cache
def _punkt() -> PunktSentenceTokenizer:
    """Untrained, so that it needs no download."""
    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


def sentence_spans(text: str) -> Iterator[Span]:
    """The start and end of each sentence."""
    for run in _RUN.finditer(text):
        for start, end in _punkt().span_tokenize(run.group()):
            yield run.start() + start, run.start() + end


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
