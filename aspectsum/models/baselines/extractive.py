"""Systems that choose source sentences and know nothing of aspects."""

from typing import Any, ClassVar, get_args

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import ViewName
from aspectsum.errors import require_one_of
from aspectsum.models.baselines.base import Baseline
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.pipeline.selectors import ranking
from aspectsum.pipeline.selectors.ranking import Count, Ranking
from aspectsum.pipeline.writers.quote import Quote
from aspectsum.specs import defaults_of


class Extractive(Baseline):
    """Quotes the sentences that a ranking chooses."""

    ranks_by: ClassVar[type[Ranking]]

    def __init__(self, sentences: Count = 3, *, view: ViewName = "joint", **settings: Any) -> None:
        """
        Args:
            sentences: How many to choose. "reference" is as many as the reference has, which it then needs.
            view: Write one summary and take no request, or write it for each requested aspect.
        """
        super().__init__(**settings)
        require_one_of(get_args(ViewName), view=view)
        self.ranking, self.view = self.ranks_by(sentences), view

    def steps(self, aspects: Aspects) -> Pipeline:
        pipeline = Pipeline(aspects, selector=self.ranking, writer=Quote())
        if self.view == "joint" and not (self.scorer or self.selector):
            pipeline.request_refusal = (
                f"{type(self).__name__} writes the same whatever is asked. Leave the request out, "
                "or set view to per_aspect to get that text for each aspect."
            )
        return pipeline

    def stored_settings(self) -> dict[str, Any]:
        return defaults_of(Extractive) | super().stored_settings()


class Lead(Extractive):
    """The first sentences."""

    ranks_by = ranking.Lead


class TextRank(Extractive):
    """The most central sentences by shared words (Mihalcea and Tarau, 2004)."""

    ranks_by = ranking.TextRank


class LexRank(Extractive):
    """The most central sentences by TF-IDF cosines (Erkan and Radev, 2004)."""

    ranks_by = ranking.LexRank


class MMR(Extractive):
    """Sentences that are like the documents and unlike each other (Carbonell and Goldstein, 1998)."""

    ranks_by = ranking.MMR

    def __init__(self, sentences: Count = 3, *, relevance: float = 0.5, **settings: Any) -> None:
        """
        Args:
            sentences: How many to choose. "reference" is as many as the reference has, which it then needs.
            relevance: λ, the weight of likeness to the documents. The rest counts against likeness to those chosen.
        """
        super().__init__(sentences, **settings)
        self.ranking = ranking.MMR(sentences, relevance)
