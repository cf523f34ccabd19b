"""A system with a network: how that is made from data, restored, grown and run."""

import dataclasses
import itertools
import logging
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, get_args

import torch
from torch import Tensor

from aspectsum.data.aspects import Aspects
from aspectsum.data.datamodule import AspectDataModule, Split
from aspectsum.data.example import Example, ViewName
from aspectsum.decoding import Decoding
from aspectsum.decoding.settings import Precision
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.losses import Loss
from aspectsum.losses.objective import Objective
from aspectsum.models.new_aspects import (
    check_names,
    grown,
    new_names,
)
from aspectsum.models.system import System
from aspectsum.networks.calibration import Calibration
from aspectsum.networks.evidence import Evidence
from aspectsum.networks.example_encoder import ExampleEncoder, aspect_labels
from aspectsum.networks.inference_copy import InferenceCopy
from aspectsum.networks.interface import Codec, LongInput, Network
from aspectsum.networks.lexicon import Lexicon
from aspectsum.networks.probes import Pooling, Probes
from aspectsum.networks.runner import Runner
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.pipeline.replacement import Replacement, Thresholds
from aspectsum.pipeline.scorers.detector import ProbeDetector, little_known
from aspectsum.pipeline.scorers.lexicon import LexiconScorer
from aspectsum.pipeline.scorers.network import MechanismScorer, ProbeScorer
from aspectsum.pipeline.selectors.typical import TypicalSentences
from aspectsum.pipeline.steps import Scorer
from aspectsum.pipeline.writers.network import NetworkWriter
from aspectsum.specs import defaults_of, to_spec
from aspectsum.storage.saved import SavedModel
from aspectsum.storage.weights import assign_weights, plain_state_dict
from aspectsum.training.data_report import data_report
from aspectsum.training.optimization import ParameterRoles
from aspectsum.training.resuming import freeze, frozen_names
from aspectsum.training.source_choice import choose_source, usual_evidence_words

log = logging.getLogger(__name__)

_LEAST_EVIDENCE = 10
_UNSEEN_IN = 1000
# With fewer examples than this, each reference is learned from several samples of its documents.
_FEW_EXAMPLES, _EVIDENCE_SAMPLES = 500, 4


class NeuralSystem(System):
    """A family supplies `create`, `build` and `default_losses`. `Summarizer` adds the training.

    The aspects come from the training data, so the network is made when `fit` starts, or by `prepare`.
    """

    fixed_settings: Sequence[str] = ("pooling", "evidence")
    #: Whether the network learns to find an aspect's sentences, so that it needs evidence only for what does not fit.
    finds_evidence = False

    example_encoder: ExampleEncoder
    network: Network
    probes: Probes
    roles: ParameterRoles
    topics: Lexicon
    calibration: Calibration

    def __init__(
        self,
        *,
        view: ViewName | None,
        max_target_tokens: int,
        evidence: Literal["auto"] | int | None = "auto",
        long_input: LongInput = "relevant",
        request_dropout: float | None = None,
        losses: dict[str, Loss | float | None] | None = None,
        decoding: Decoding = Decoding(),  # noqa: B008 (it is frozen)
        pooling: Pooling = "mean",
        **settings: Any,
    ) -> None:
        """
        Args:
            view: Write all the parts of a summary as one sequence, or one sequence for each aspect.
                None is the first, unless the network reads evidence.
            max_target_tokens: Training cuts a longer target.
            evidence: For each aspect, read at most this many words of its own sentences. None reads whole sources,
                and "auto" chooses from the data when the network is made.
            long_input: Of a source that does not fit, read the most relevant sentences, or the start.
            request_dropout: The share of training targets that are shown without their request.
                By default half in the joint view, so that one model serves with and without, and otherwise none.
            losses: Merged by name into the defaults: a Loss, a default's new weight, or None to remove one.
            decoding: The settings of the search.
            pooling: How the encoder probe takes the tokens together.
        """
        super().__init__(**settings)
        require_one_of(get_args(ViewName), view=view or "joint")
        if evidence not in ("auto", None) and (type(evidence) is not int or evidence < _LEAST_EVIDENCE):
            raise InputError(f"evidence must be 'auto', null or at least {_LEAST_EVIDENCE} words, not {evidence!r}.")
        if isinstance(evidence, int) and view == "joint":
            raise InputError("Evidence is read for one aspect at a time, so it does not go with the joint view.")
        require_one_of(get_args(Pooling), pooling=pooling)
        require_one_of(get_args(LongInput), long_input=long_input)
        require_at_least(2, max_target_tokens=max_target_tokens)
        if not 0 <= (request_dropout or 0) <= 1:
            raise InputError(f"request_dropout must be between 0 and 1, not {request_dropout}.")
        self.view, self.evidence, self.request_dropout = view, evidence, request_dropout
        self.encoding: dict[str, Any] = {
            "max_target_tokens": max_target_tokens,
            "omitted_aspects": self.omitted_aspects,
        }
        self.losses = Objective(self.default_losses(), losses or {})
        self.pooling, self.long_input = pooling, long_input
        self.decoding = Decoding(**decoding) if isinstance(decoding, Mapping) else dataclasses.replace(decoding)
        self.inference_copy = InferenceCopy()
        self._rehearsed: Sequence[str] = ()

    # What a family supplies

    @abstractmethod
    def default_losses(self) -> dict[str, Loss]: ...

    @abstractmethod
    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        """A codec and a network to train on `examples`, and the JSON documents that `build` remakes them from."""

    @abstractmethod
    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        """The codec and the network of a saved model, offline. The weights are assigned afterwards."""

    def assets_with(self, aspects: Sequence[str]) -> dict[str, str]:
        """What `build` needs for a network that also has these further aspects."""
        return self.assets

    def overflows_in_fp16(self) -> bool:
        """Whether the network gives NaN in fp16, so that no default may choose that."""
        return False

    def default_checker(self) -> Literal["words", "entailment"]:
        """What the setting "auto" stands for in a new model."""
        return "words"

    # What the base class asks for

    def _runner(self, **decoding: Any) -> Runner:
        if unknown := decoding.keys() - vars(self.decoding).keys():
            raise InputError(f"{min(unknown)!r} is not a decoding setting. They are: {', '.join(vars(self.decoding))}.")
        settings = dataclasses.replace(self.decoding, **decoding)
        return Runner(self.network, self._copy_network, self.probes, self.example_encoder, self.statistics, settings)

    def default_pipeline(self, **decoding: Any) -> Pipeline:
        runner = self._runner(**decoding)
        pipeline = Pipeline(
            self.example_encoder.aspects, self.default_scorer(runner), None, NetworkWriter(runner), cuts=runner.cuts
        )
        if evidence := self.example_encoder.evidence:
            pipeline.selector = TypicalSentences(evidence.max_words)
        settings, thresholds = runner.settings, self.replacement_thresholds()
        if self.checker and self.writer is None and any(any(each.values()) for each in thresholds.values()):
            pipeline.replacement = Replacement(thresholds, round(self.statistics.part_words), settings.n_best - 1)
            runner.settings = dataclasses.replace(settings, n_best=settings.width)
        if not self.statistics.takes_requests:
            pipeline.request_refusal = "this model was trained without requests, so it cannot follow one."
        return pipeline

    def default_scorer(self, runner: Runner) -> Scorer | None:
        scorer: Scorer | None = None
        if evidence := self.example_encoder.evidence:
            scorer = LexiconScorer(evidence)
        elif self.network.scores_words == "probe":
            scorer = ProbeScorer(runner, self.topics) if self._has_probe else None
        elif self.network.scores_words and self.aspects:
            scorer = MechanismScorer(runner)
        return ProbeDetector(runner, self.topics, self.calibration, scorer) if self._has_probe else scorer

    def replacement_thresholds(self) -> Thresholds:
        is_calibrated = self.replace_below is None and self.writer is None
        return self.statistics.replace_below if is_calibrated else super().replacement_thresholds()

    def aspect_prior(self) -> Tensor:
        return self.probes.prior.cpu().float()

    def stored_calibration(self) -> dict[str, Any]:
        return to_spec(self.calibration)

    def _copy_network(self, precision: Precision) -> Network:
        return self.inference_copy.get(self.network, precision)

    def prepare(self, data: AspectDataModule) -> Self:
        """Check the data and the losses, and make the network if there is none yet. `fit` calls this."""
        to_spec(self)  # a setting that cannot be stored fails now, not at the first checkpoint
        aspects = self.example_encoder.aspects if self.is_prepared else data.aspects()
        check_names(data, aspects)
        examples = list(map(aspects.respell, data.sample("train")))
        self.losses.check(labelled=any(example.plan for example in examples))
        if is_new := not self.is_prepared:
            with torch.random.fork_rng(devices=[]):
                # From the run's seed, whatever a loss or anything else has drawn since it was set.
                torch.default_generator.manual_seed(torch.initial_seed())
                assets, codec, network = self.create(examples, aspects)
                checker = self.default_checker() if self._auto_checker else "words"
                self._assemble(TrainingStatistics(aspects.names, checker=checker), assets, codec, network)
        if untrained := self._untrained_aspects():
            first = len(aspects) - len(untrained)
            self.probes.start_at_prior(*aspect_labels(examples, aspects, self.omitted_aspects), first)
            self.calibration = self.calibration.extended(first, self.probes.prior[first:])
        lexicon = self._lexicon("lexicon") | Lexicon.learn(examples).without(self._rehearsed)
        topics = self._lexicon("topics") | lexicon.widened(examples).without(self._rehearsed)
        self.assets = self.assets | {"lexicon": lexicon.to_json(), "topics": topics.to_json()}
        self.statistics.examples = len(examples)
        self.statistics.count_lengths(examples, self.example_encoder.codec.count)
        reason = self._choose_source(data, examples) if is_new else ""
        self._make_encoder(self.example_encoder.codec)
        targets = data.encoded("train", self.example_encoder)
        if not self.statistics.trained_probes:
            self.probes.start_at_prior(*aspect_labels(examples, aspects, self.omitted_aspects))
            self.calibration = Calibration.from_prior(self.probes.prior)
        # Markers make a model follow a request even if it has never read one.
        shows_requests = self.example_encoder.request_dropout < 1 or bool(self.example_encoder.codec.markers)
        self.statistics.learn_from(examples, targets.sizes, shows_requests, self.losses.probes)
        if self._has_probe:  # an aspect that these examples lack keeps its words
            unseen = set(self.statistics.little_known) - {aspect for example in examples for aspect in example.plan}
            self.statistics.little_known = sorted({*unseen, *little_known(examples, aspects.names)})
        self.data_spec = data.spec()
        log.info(data_report(data, self.example_encoder, targets, reason))
        return self.train()  # transformers and `load` return eval mode, and Lightning would leave it so

    def _choose_source(self, data: AspectDataModule, training: Sequence[Example]) -> str:
        """Decide whether a new network reads evidence, and say why."""
        labelled = [example for example in [*self._sample(data, "val"), *training] if example.plan]
        asks_for_whole = self.view == "joint" or self.request_dropout or self.long_input == "start"
        setting = None if self.evidence == "auto" and asks_for_whole else self.evidence
        room = self.example_encoder.codec.max_source_tokens
        evidence = self._evidence(usual_evidence_words(self.statistics.part_words, room))
        choice = choose_source(setting, labelled, evidence, room, only_if_cut=self.finds_evidence)
        self.statistics.evidence_words = choice.evidence_words
        return choice.reason

    def restore(self, saved: SavedModel) -> Self:
        """Take the aspects, the network and the weights of `saved`, and keep this model's own settings."""
        statistics = TrainingStatistics(**saved.statistics)
        reads = statistics.evidence_words
        if (self.view == "joint" and reads) or self.evidence not in ("auto", reads or None):
            what = f"{reads} words of evidence for each aspect" if reads else "whole sources"
            raise InputError(f"this model was trained to read {what}. To change `evidence` or `view`, train a new one.")
        frozen = frozen_names(self)
        with torch.random.fork_rng(devices=[]):
            try:
                built = self.build(saved.assets, Aspects(statistics.aspects))
            except KeyError as error:
                raise InputError(f"this is a {saved.model['class_path']}, not a {type(self).__name__}.") from error
            self._assemble(statistics, saved.assets, *built)
        # A loss may have been added or removed since, so the losses' parameters are matched by name.
        current = {name: value for name, value in self.state_dict().items() if name.startswith("losses.")}
        stored = {name: w for name, w in saved.weights.items() if name in current or not name.startswith("losses.")}
        frozen += frozen_names(self)  # some backbones fix their positions
        assign_weights(self, current | stored)
        freeze(self, frozen)
        self.data_spec, self.calibration = saved.data, Calibration(**saved.calibration)
        return self

    def add_aspects(self, aspects: str | Sequence[str]) -> Self:
        self._require_prepared()
        if not self.aspects:
            raise InputError("This model was trained without aspects, so it has none to add to. Fit a new one.")
        if not (names := new_names(self.aspects, aspects)):
            return self
        weights, frozen, first = plain_state_dict(self), frozen_names(self), len(self.aspects)
        added = [*self._untrained_aspects(), *names]
        statistics = dataclasses.replace(self.statistics, aspects=self.aspects + names, added_aspects=added)
        assets = self.assets_with(names)
        with torch.random.fork_rng(devices=[]):
            self._assemble(statistics, assets, *self.build(assets, Aspects(statistics.aspects)))
        assign_weights(self, grown(weights, self.state_dict()))
        freeze(self, frozen)
        # Until they are trained, they are as absent as they would be after many examples without them.
        known = torch.ones(_UNSEEN_IN, len(self.aspects), dtype=torch.bool)
        self.probes.start_at_prior(~known, known, first)
        self.calibration = self.calibration.extended(first, self.probes.prior[first:], threshold=0.5)
        return self.to(self.device)

    def _untrained_aspects(self) -> list[str]:
        """Those at the end that were added, and that no example has had since."""
        known = self._lexicon("lexicon").weights
        untrained = (aspect not in known and aspect in self.statistics.added_aspects for aspect in self.aspects[::-1])
        return self.aspects[len(self.aspects) - len(list(itertools.takewhile(bool, untrained))) :]

    def stored_settings(self) -> dict[str, Any]:
        return defaults_of(NeuralSystem) | super().stored_settings() | {"decoding": self.decoding}

    def _assemble(self, statistics: TrainingStatistics, assets: dict[str, str], codec: Codec, network: Network) -> None:
        self.inference_copy.clear()
        self.statistics, self.assets, self.network = statistics, assets, network.train(self.training)
        self._make_encoder(codec)
        self.probes = Probes(network.hidden_size, len(statistics.aspects), self.pooling)
        self.roles = ParameterRoles.find(network)
        self.losses.setup(network.hidden_size, statistics.aspects)

    def _make_encoder(self, codec: Codec) -> None:
        codec.lexicon, self.topics = self._lexicon("lexicon"), self._lexicon("topics")
        codec.long_input = self.long_input
        evidence = self._evidence(words) if (words := self.statistics.evidence_words) else None
        view: ViewName = "per_aspect" if evidence else self.view or "joint"
        dropout = 0.5 * (view == "joint") if self.request_dropout is None else self.request_dropout
        settings: dict[str, Any] = self.encoding | {"view": view, "request_dropout": dropout, "evidence": evidence}
        self.example_encoder = ExampleEncoder(codec, Aspects(self.statistics.aspects), self.assets, **settings)
        self._choose_checker(self.statistics.checker)

    def _evidence(self, max_words: int) -> Evidence:
        samples = _EVIDENCE_SAMPLES if self.statistics.examples < _FEW_EXAMPLES else 1
        return Evidence([self._lexicon("lexicon"), self._lexicon("topics")], self.aspects, max_words, samples)

    def _sample(self, data: AspectDataModule, split: Split) -> list[Example]:
        return list(map(self.example_encoder.aspects.respell, data.sample(split)))

    def _lexicon(self, name: str) -> Lexicon:
        return Lexicon.from_json(self.assets.get(name, "{}"))

    @property
    def _has_probe(self) -> bool:
        return "document" in self.statistics.trained_probes
