"""What the systems without a network have in common."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import torch

from aspectsum.data.aspects import Aspects
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import Example
from aspectsum.errors import InputError
from aspectsum.models.without_network import SystemWithoutNetwork
from aspectsum.networks.example_encoder import aspect_labels
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.specs import to_spec
from aspectsum.storage.saved import SavedModel


class Baseline(SystemWithoutNetwork):
    """It keeps what it learns from the training data as JSON.

    Attributes:
        learned: What `learn` gave, and "prior": the share of the training examples that have each aspect.
    """

    learned: dict[str, Any]

    def learn(self, examples: Sequence[Example], aspects: Aspects) -> dict[str, Any]:
        """What to keep of the training data, as JSON data."""
        return {}

    @abstractmethod
    def steps(self, aspects: Aspects) -> Pipeline: ...

    def default_pipeline(self, **decoding: Any) -> Pipeline:
        if decoding:
            raise InputError(f"{type(self).__name__} does not decode, so it has no setting {min(decoding)!r}.")
        return self.steps(Aspects(self.aspects))

    def aspect_prior(self) -> torch.Tensor:
        return torch.tensor(self.learned["prior"])

    def prepare(self, data: AspectDataModule) -> Self:
        aspects = data.aspects()
        data.check(aspects)
        examples = list(map(aspects.respell, data.sample("train")))
        present, known = aspect_labels(examples, aspects, self.omitted_aspects)
        prior = present.sum(dim=0) / known.sum(dim=0).clamp(min=1)
        learned = self.learn(examples, aspects) | {"prior": prior.tolist()}
        return self._keep(TrainingStatistics(aspects.names), json.dumps(learned, ensure_ascii=False), data.spec())

    def restore(self, saved: SavedModel) -> Self:
        if saved.model["class_path"] != to_spec(self)["class_path"]:
            raise InputError(f"this is a {saved.model['class_path']}, not a {type(self).__name__}.")
        return self._keep(TrainingStatistics(**saved.statistics), saved.assets["learned"], saved.data)

    def _keep(self, statistics: TrainingStatistics, learned: str, data_spec: dict[str, Any]) -> Self:
        self.statistics, self.assets, self.data_spec = statistics, {"learned": learned}, data_spec
        self.learned = json.loads(learned)
        return self
