"""What the model families have in common."""

import dataclasses
import logging
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self, get_args

import torch

from aspectsum.data.aspects import Aspects
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import Example, ViewName
from aspectsum.decoding import Decoding
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.losses import Loss
from aspectsum.losses.objective import Objective
from aspectsum.models.neural import NeuralInference
from aspectsum.models.training import Training
from aspectsum.networks.example_encoder import ExampleEncoder, aspect_labels
from aspectsum.networks.inference_copy import InferenceCopy
from aspectsum.networks.interface import Codec, Network
from aspectsum.networks.lexicon import Lexicon
from aspectsum.networks.probes import Pooling, Probes
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.specs import defaults_of, to_spec
from aspectsum.storage.saved import SavedModel, assign_weights
from aspectsum.training.data_report import data_report
from aspectsum.training.optimization import Optimization, OptimizerName, ParameterRoles
from aspectsum.training.processes import is_sharded, require_whole_weights
from aspectsum.training.samples import log_samples

log = logging.getLogger(__name__)


class Summarizer(Training):
    """A system with a network. A family supplies `create`, `build` and `default_losses`.

    The aspects come from the training data, so the network is made when `fit` starts, or by `prepare`.
    """

    fixed_settings: Sequence[str] = ("pooling",)

    example_encoder: ExampleEncoder

    def __init__(
        self,
        *,
        view: ViewName,
        learning_rate: float,
        max_target_tokens: int,
        request_dropout: float | None = None,
        losses: dict[str, Loss | float | None] | None = None,
        decoding: Decoding = Decoding(),  # noqa: B008 (it is frozen)
        pooling: Pooling = "mean",
        optimizer: OptimizerName = "adamw",
        probe_learning_rate: float = 1e-3,
        decoder_learning_rate: float = 5e-4,
        weight_decay: float = 0.01,
        warmup_steps: int | None = None,
        linear_decay: bool = True,
        max_grad_norm: float | None = 1.0,
        decode_validation: bool = False,
        validation_samples: int = 3,
        **settings: Any,
    ) -> None:
        """
        Args:
            view: Write all the parts of a summary as one sequence, or one sequence for each aspect.
            learning_rate: The network's peak learning rate.
            max_target_tokens: Training cuts a longer target.
            request_dropout: The share of training targets that are shown without their request.
                By default half in the joint view, so that one model serves with and without, and otherwise none.
            losses: Merged by name into the defaults: a Loss, a default's new weight, or None to remove one.
            decoding: The settings of the search.
            pooling: How the encoder probe takes the tokens together.
            optimizer: AdamW, or Adagrad as the pointer-generator paper uses it.
            probe_learning_rate: The peak learning rate of the probes and of the losses' own parameters.
            decoder_learning_rate: That of a fresh decoder on a pretrained encoder.
            weight_decay: Applied to the network's matrices.
            warmup_steps: By default 6% of the run, and at most 200.
            linear_decay: Lower the learning rate to 0 over the run, if its length is known.
            max_grad_norm: Clip gradients to this norm, unless the Trainer has a `gradient_clip_val`.
            decode_validation: Also write and score summaries at each validation during `fit`.
            validation_samples: How many summaries each validation during `fit` writes to the log.
        """
        super().__init__(**settings)
        require_one_of(get_args(ViewName), view=view)
        require_one_of(get_args(Pooling), pooling=pooling)
        require_at_least(2, max_target_tokens=max_target_tokens)
        if request_dropout is None:
            request_dropout = 0.5 if view == "joint" else 0.0
        if not 0 <= request_dropout <= 1:
            raise InputError(f"request_dropout must be between 0 and 1, not {request_dropout}.")
        self.encoding: dict[str, Any] = {
            "view": view,
            "max_target_tokens": max_target_tokens,
            "omitted_aspects": self.omitted_aspects,
            "request_dropout": request_dropout,
        }
        self.optimization = Optimization(
            optimizer,
            learning_rate,
            probe_learning_rate,
            decoder_learning_rate,
            weight_decay,
            warmup_steps,
            linear_decay,
            max_grad_norm,
        )
        self.losses = Objective(self.default_losses(), losses or {})
        self.pooling = pooling
        self.decoding = Decoding(**decoding) if isinstance(decoding, Mapping) else decoding
        require_at_least(0, validation_samples=validation_samples)
        self.decode_validation, self.validation_samples = decode_validation, validation_samples
        self.inference_copy = InferenceCopy()

    # What a family supplies

    @abstractmethod
    def default_losses(self) -> dict[str, Loss]: ...

    @abstractmethod
    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        """A codec and a network to train on `examples`, and the JSON documents that `build` remakes them from."""

    @abstractmethod
    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        """The codec and the network of a saved model, offline. The weights are assigned afterwards."""

    # What the base class asks for

    def inference(self, **decoding: Any) -> NeuralInference:
        if unknown := decoding.keys() - vars(self.decoding).keys():
            raise InputError(f"{min(unknown)!r} is not a decoding setting. They are: {', '.join(vars(self.decoding))}.")
        return NeuralInference(self, dataclasses.replace(self.decoding, **decoding))

    def prepare(self, data: AspectDataModule) -> Self:
        """Check the data and the losses, and make the network if there is none yet. `fit` calls this."""
        to_spec(self)  # a setting that cannot be stored fails now, not at the first checkpoint
        aspects = self.example_encoder.aspects if self.is_prepared else data.aspects()
        data.check(aspects)
        examples = list(map(aspects.respell, data.sample("train")))
        self.losses.check(labelled=any(example.plan for example in examples))
        if not self.is_prepared:
            with torch.random.fork_rng(devices=[]):
                # From the run's seed, whatever a loss or anything else has drawn since it was set.
                torch.default_generator.manual_seed(torch.initial_seed())
                assets, codec, network = self.create(examples, aspects)
                self._assemble(TrainingStatistics(aspects.names), assets, codec, network)
        lexicon = Lexicon.learn(examples)
        for name, counted in (("lexicon", lexicon), ("topics", lexicon.widened(examples))):
            self.assets = self.assets | {name: (self._lexicon(name) | counted).to_json()}
        self._make_encoder(self.example_encoder.codec)
        targets = data.encoded("train", self.example_encoder)
        if not self.facts.trained_probes:
            self.probes.start_at_prior(*aspect_labels(examples, aspects, self.omitted_aspects))
        # Markers make a model follow a request even if it has never read one.
        shows_requests = self.example_encoder.request_dropout < 1 or bool(self.example_encoder.codec.markers)
        self.facts.learn_from(targets.sizes, shows_requests, self.losses.probes)
        self.data_spec = data.spec()
        log.info(data_report(data, self.example_encoder, targets))
        return self.train()  # transformers and `load` return eval mode, and Lightning would leave it so

    def restore(self, saved: SavedModel) -> Self:
        """Take the aspects, the network and the weights of `saved`, and keep this model's own settings."""
        facts = TrainingStatistics(**saved.facts)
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

    def stored_settings(self) -> dict[str, Any]:
        return defaults_of(Summarizer) | super().stored_settings() | {"decoding": self.decoding}

    def _assemble(self, facts: TrainingStatistics, assets: dict[str, str], codec: Codec, network: Network) -> None:
        self.inference_copy.clear()
        self.facts, self.assets, self.network = facts, assets, network.train(self.training)
        self._make_encoder(codec)
        self.probes = Probes(network.hidden_size, len(facts.aspects), self.pooling)
        self.roles = ParameterRoles.find(network)
        self.losses.setup(network.hidden_size, facts.aspects)

    def _make_encoder(self, codec: Codec) -> None:
        codec.lexicon, self.topics = self._lexicon("lexicon"), self._lexicon("topics")
        self.example_encoder = ExampleEncoder(codec, Aspects(self.facts.aspects), self.assets, **self.encoding)

    def _lexicon(self, name: str) -> Lexicon:
        return Lexicon.from_json(self.assets.get(name, "{}"))

    # The Trainer's commands

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == "fit":
            log.info(f"Losses: {self.losses}")
            if self.decode_validation:
                require_whole_weights(self.trainer, "decode_validation")

    def on_validation_epoch_end(self) -> None:
        super().on_validation_epoch_end()
        if self.trainer.state.fn != "fit" or (self.decode_validation and not self.trainer.sanity_checking):
            self.score_validation()
        trainer = self.trainer
        fitting = trainer.state.fn == "fit" and not trainer.sanity_checking
        if fitting and trainer.loggers and trainer.is_global_zero and not is_sharded(trainer):
            examples = self._data().examples("val")[: self.validation_samples]
            unasked = [example.replace(aspects=None) for example in examples]
            log_samples(trainer, examples, self.inference(precision="auto").summarize(unasked, "write", None))
