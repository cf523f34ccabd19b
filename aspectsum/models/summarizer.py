"""The base LightningModule: what every model family has in common."""

import dataclasses
import logging
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Self, get_args

import torch

from aspectsum.data.aspects import Aspects
from aspectsum.data.corpus import Source, read_source
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import Example, Part, Summary, ViewName
from aspectsum.data.files import PathLike
from aspectsum.data.scored import ScoredText
from aspectsum.decoding import Decoding
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.losses import Loss
from aspectsum.losses.objective import Objective
from aspectsum.metrics.base import SummaryMetric
from aspectsum.models.encoding import ExampleEncoder, Omitted
from aspectsum.models.evaluation import Evaluation, merge_metrics
from aspectsum.models.facts import Facts
from aspectsum.models.inference import Absent, Inference, warn_of_cuts
from aspectsum.models.loading import load
from aspectsum.models.network import Codec, Network
from aspectsum.models.optimization import Optimization, OptimizerName
from aspectsum.models.probes import Probes
from aspectsum.models.storage import CHECKPOINT_KEY, SavedModel, assign_weights
from aspectsum.models.training import Training, require_one_device
from aspectsum.models.twins import TwinCache
from aspectsum.specs import Configurable, defaults_of, to_spec

log = logging.getLogger(__name__)

Documents = str | Sequence[str]


class Summarizer(Configurable, Training, ABC):
    """Trains, evaluates, summarizes and saves. A family supplies `create`, `build` and `default_losses`.

    The aspects come from the training data, so the network is made when `fit` starts, or by `prepare`.
    """

    #: The settings that `create` has built into a saved model.
    fixed_settings: Sequence[str] = ()

    encoder: ExampleEncoder
    assets: dict[str, str]
    evaluation: Evaluation

    def __init__(
        self,
        *,
        view: ViewName,
        learning_rate: float,
        max_target_tokens: int,
        request_dropout: float | None = None,
        losses: dict[str, Loss | float | None] | None = None,
        metrics: dict[str, SummaryMetric | None] | None = None,
        decoding: Decoding = Decoding(),  # noqa: B008 (it is frozen)
        omitted_aspects: Omitted = "absent",
        optimizer: OptimizerName = "adamw",
        probe_learning_rate: float = 1e-3,
        weight_decay: float = 0.01,
        warmup_steps: int | None = None,
        linear_decay: bool = True,
        max_grad_norm: float | None = 1.0,
        decode_validation: bool = False,
    ) -> None:
        """
        Args:
            view: Write all the parts of a summary as one sequence, or one sequence for each aspect.
            learning_rate: The network's peak learning rate.
            max_target_tokens: Training cuts a longer target.
            request_dropout: The share of training targets that are shown without their request.
                By default half in the joint view, so that one model serves with and without, and otherwise none.
            losses: Merged by name into the defaults: a Loss, a default's new weight, or None to remove one.
            metrics: Merged by name into the default metrics in the same way.
            decoding: The settings of the search.
            omitted_aspects: What it means that a summary has no part for an aspect.
            optimizer: AdamW, or Adagrad as the pointer-generator paper uses it.
            probe_learning_rate: The peak learning rate of the probes and of the losses' own parameters.
            weight_decay: Applied to the network's matrices.
            warmup_steps: By default 6% of the run, and at most 200.
            linear_decay: Lower the learning rate to 0 over the run, if its length is known.
            max_grad_norm: Clip gradients to this norm, unless the Trainer has a `gradient_clip_val`.
            decode_validation: Also write and score summaries at each validation during `fit`.
        """
        super().__init__()
        require_one_of(get_args(ViewName), view=view)
        require_one_of(get_args(Omitted), omitted_aspects=omitted_aspects)
        require_at_least(2, max_target_tokens=max_target_tokens)
        if request_dropout is None:
            request_dropout = 0.5 if view == "joint" else 0.0
        if not 0 <= request_dropout <= 1:
            raise InputError(f"request_dropout must be between 0 and 1, not {request_dropout}.")
        self.encoding: dict[str, Any] = {
            "view": view,
            "max_target_tokens": max_target_tokens,
            "omitted_aspects": omitted_aspects,
            "request_dropout": request_dropout,
        }
        self.optimization = Optimization(
            optimizer,
            learning_rate,
            probe_learning_rate,
            weight_decay,
            warmup_steps,
            linear_decay,
            max_grad_norm,
        )
        self.losses = Objective(self.default_losses(), losses or {})
        self.metrics = merge_metrics(metrics or {})
        self.decoding = Decoding(**decoding) if isinstance(decoding, Mapping) else decoding
        self.decode_validation = decode_validation
        self.twins = TwinCache()
        self.data_spec: dict[str, Any] = {}

    # What a family supplies

    @abstractmethod
    def default_losses(self) -> dict[str, Loss]: ...

    @abstractmethod
    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        """A codec and a network to train on `examples`, and the JSON documents that `build` remakes them from."""

    @abstractmethod
    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        """The codec and the network of a saved model, offline. The weights are assigned afterwards."""

    # Using a model

    @property
    def aspects(self) -> list[str]:
        """The names that this model knows."""
        return list(self.facts.aspects) if self.is_prepared else []

    def summarize(
        self,
        documents: Documents,
        aspects: str | Sequence[str] | None = None,
        *,
        absent: Absent = "skip",
        **decoding: Any,
    ) -> Summary:
        """Summarize one input, which is a text or several.

        Args:
            aspects: The request, in order. Without one, the model chooses.
            absent: Skip a requested aspect that the documents do not speak of, or write it regardless.
            decoding: Fields of `Decoding` to change for this call.
        """
        return self.inference(**decoding).summarize([Example(documents, aspects=aspects)], absent)[0]

    def summarize_many(
        self,
        examples: Source | Iterable[Example | Documents],
        aspects: str | Sequence[str] | None = None,
        *,
        absent: Absent = "skip",
        **decoding: Any,
    ) -> list[Summary]:
        """Summarize a file, Examples, or plain inputs, in batches. The summaries keep the input's order and ids.

        `aspects` is the request of every input that has none of its own. See `summarize` for the rest.
        """
        inputs = read_source(examples, plain_inputs=True)
        if aspects is not None:
            inputs = [e if e.aspects else Example(e.documents, aspects=aspects, id=e.id) for e in inputs]
        return self.inference(**decoding).summarize(inputs, absent)

    def detect(self, documents: Documents) -> dict[str, float]:
        """For each aspect, the probability that the documents speak of it.

        A model that was trained without the encoder probe gives the share of sentences that `segment` labels so.
        """
        return dict(zip(self.aspects, self.inference().detect([Example(documents)])[0].tolist(), strict=True))

    def segment(self, document: Documents, aspects: str | Sequence[str] | None = None) -> list[Part]:
        """The source, sentence by sentence, each with one of `aspects`: by default, any that may be present."""
        return self.score_words(document, aspects).segment()

    def score_words(self, documents: Documents, aspects: str | Sequence[str] | None = None) -> ScoredText:
        """How much each word of the source is about each aspect. `segment` and `extract` follow from this."""
        return self.inference().score(Example(documents, aspects=aspects))

    def extract(
        self,
        documents: Documents,
        aspects: str | Sequence[str] | None = None,
        *,
        absent: Absent = "skip",
        max_words: int = 100,
        fill: bool = False,
    ) -> Summary:
        """A summary made of source sentences, with a part for each aspect. See `summarize` for the request.

        Args:
            max_words: The most words in a part, unless its one sentence is longer.
            fill: Go on to `max_words` with sentences that are about other aspects, as the paper does.
        """
        return self.inference().extract(Example(documents, aspects=aspects), absent, max_words, fill)

    def inference(self, **decoding: Any) -> Inference:
        self._require_prepared()
        if unknown := decoding.keys() - vars(self.decoding).keys():
            raise InputError(f"{min(unknown)!r} is not a decoding setting. They are: {', '.join(vars(self.decoding))}.")
        return Inference(self, self.facts.complete(dataclasses.replace(self.decoding, **decoding)))

    # Making, saving and restoring

    @property
    def is_prepared(self) -> bool:
        return hasattr(self, "facts")

    def prepare(self, data: AspectDataModule) -> Self:
        """Check the data and the losses, and make the network if there is none yet. `fit` calls this."""
        to_spec(self)  # a setting that cannot be stored fails now, not at the first checkpoint
        examples = data.examples("train")
        aspects = self.encoder.aspects if self.is_prepared else data.aspects()
        data.check(aspects)
        self.losses.check(labelled=any(example.plan for example in examples))
        if not self.is_prepared:
            with torch.random.fork_rng(devices=[]):
                # From the run's seed, whatever a loss or anything else has drawn since it was set.
                torch.default_generator.manual_seed(torch.initial_seed())
                self._assemble(Facts(aspects.names), *self.create(examples, aspects))
        rows = [item[0] for item in data.encoded("train", self.encoder)]
        if not self.facts.trained_probes:
            self.probes.start_at_prior(*self.encoder.labels(list(map(aspects.respell, examples))))
        self.facts.learn_from(rows, self.encoder.request_dropout, self.losses.probes)
        self.data_spec = data.spec()
        log.info(self.encoder.account(rows))
        return self.train()  # transformers and `load` return eval mode, and Lightning would leave it so

    def save(self, folder: PathLike) -> None:
        """Write a folder that `aspectsum.load` opens anywhere. A model that is there moves to `folder.1`."""
        self._saved().write(folder)

    def restore(self, saved: SavedModel) -> Self:
        """Take the aspects, the network and the weights of `saved`, and keep this model's own settings."""
        facts = Facts(**saved.facts)
        with torch.random.fork_rng(devices=[]):
            try:
                built = self.build(saved.assets, Aspects(facts.aspects))
            except KeyError as error:
                raise InputError(f"this is a {saved.model['class_path']}, not a {type(self).__name__}.") from error
            self._assemble(facts, saved.assets, *built)
        # A loss may have been added or removed since, so the losses' parameters are matched by name.
        own = {name: value for name, value in self.state_dict().items() if name.startswith("losses.")}
        stored = {name: w for name, w in saved.weights.items() if name in own or not name.startswith("losses.")}
        assign_weights(self, own | stored)
        self.data_spec = saved.data
        return self

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls, checkpoint_path: PathLike, map_location: str | torch.device | None = None, trust: Collection[str] = ()
    ) -> "Summarizer":
        """`aspectsum.load`, which also trusts this class's own module."""
        return load(checkpoint_path, trust=[cls.__module__, *trust], device=map_location)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._require_finite(torch.stack([weight.detach().float().sum() for weight in self.parameters()]), "A weight")
        checkpoint[CHECKPOINT_KEY] = self._saved().header()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        state = self.restore(SavedModel.from_checkpoint(checkpoint)).state_dict()
        if self._trainer and self.trainer.state.fn == "fit" and state.keys() != checkpoint["state_dict"].keys():
            raise InputError("A run resumes with the losses that it had. To change them, start from its saved model.")
        checkpoint["state_dict"] = state

    def _assemble(self, facts: Facts, assets: dict[str, str], codec: Codec, network: Network) -> None:
        self.twins.clear()
        self.facts, self.assets, self.network = facts, assets, network.train(self.training)
        self.encoder = ExampleEncoder(codec, Aspects(facts.aspects), **self.encoding)
        self.probes = Probes(network.hidden_size, len(facts.aspects))
        self.losses.setup(network.hidden_size, facts.aspects)

    def _saved(self) -> SavedModel:
        self._require_prepared()
        if type(self).__init__.__module__.startswith("aspectsum."):  # a user's __init__ may not take these
            self.init_args = defaults_of(Summarizer) | self.init_args | {"decoding": self.decoding}
        return SavedModel(to_spec(self), self.data_spec, to_spec(self.facts), self.assets, self.state_dict())

    def _require_prepared(self) -> None:
        if not self.is_prepared:
            raise InputError("This model is untrained. Fit it, or open a trained one with aspectsum.load.")

    # The Trainer's commands

    def setup(self, stage: str) -> None:
        require_one_device(self.trainer)
        if stage == "fit":
            self.prepare(self._data())
            log.info(f"Losses: {self.losses}")

    def on_validation_start(self) -> None:
        self._require_prepared()

    def on_validation_epoch_end(self) -> None:
        super().on_validation_epoch_end()
        if self.trainer.state.fn != "fit" or (self.decode_validation and not self.trainer.sanity_checking):
            self.evaluation = Evaluation(self)
            self.evaluation.update(self._data().examples("val"))
            self._log_scores("val")

    def on_test_start(self) -> None:
        self._require_prepared()
        self.evaluation = Evaluation(self)
        for example in self._data().examples("test"):
            self.encoder.aspects.respell(example)

    def test_step(self, examples: list[Example]) -> None:
        self.evaluation.update(examples)

    def on_test_epoch_end(self) -> None:
        self._log_scores("test")

    def on_predict_start(self) -> None:
        inference = self.inference()
        for example in self._data().examples("predict"):
            inference.checked(example)

    def predict_step(self, examples: list[Example]) -> list[Summary]:
        return self.summarize_many(examples)

    def _log_scores(self, split: str) -> None:
        warn_of_cuts(self.evaluation.cuts)
        self.log_dict({f"{split}/{name}": value for name, value in self.evaluation.scores().items()})

    def _data(self) -> AspectDataModule:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if not isinstance(data, AspectDataModule):
            raise InputError("Pass the data as an AspectDataModule, as in trainer.fit(model, datamodule=data).")
        return data
