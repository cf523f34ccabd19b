"""About the best that choosing source sentences can do."""

from aspectsum.data.aspects import Aspects
from aspectsum.models.baselines.base import Baseline
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.pipeline.selectors.oracle import NearestToReference
from aspectsum.pipeline.writers.quote import Quote


class Oracle(Baseline):
    """Adds the sentence that raises ROUGE-1 + ROUGE-2 against the reference most, until none does.

    With a request, it does so for each aspect against that aspect's reference. One that has none is absent.
    """

    def steps(self, aspects: Aspects) -> Pipeline:
        return Pipeline(aspects, selector=NearestToReference(), writer=Quote())
