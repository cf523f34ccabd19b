"""One beam search for every network, and the constraints on it."""

from aspectsum.decoding.constraints import Constraint, Hypotheses
from aspectsum.decoding.search import Hypothesis, beam_search
from aspectsum.decoding.settings import Decoding
from aspectsum.decoding.step import Step

__all__ = ["Constraint", "Decoding", "Hypotheses", "Hypothesis", "Step", "beam_search"]
