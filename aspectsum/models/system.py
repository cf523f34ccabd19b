"""What every model offers to its users and to the Trainer, whether or not it has a network."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, Self, get_args

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities import rank_zero_only

from aspectsum.data.corpus import Source, inputs_of
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import LEAST_SUPPORT, Example, Part, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.data.tables.files import PathLike
from aspectsum.devices import plain_precision
from aspectsum.errors import InputError, require_one_of
from aspectsum.helpers import helpers_of
from aspectsum.metrics.base import SummaryMetric
from aspectsum.models.evaluation import Evaluation, ScoredPlans, merge_metrics, warn_of_cuts
from aspectsum.networks.example_encoder import Omitted
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.pipeline.checkers.entailment import EntailmentChecker
from aspectsum.pipeline.checkers.words import WordChecker
from aspectsum.pipeline.pipeline import Absent, Pipeline
from aspectsum.pipeline.replacement import Replacement, Thresholds
from aspectsum.pipeline.selectors.top import Extraction, TopSentences
from aspectsum.pipeline.steps import Checker, Scorer, Selector, Writer
from aspectsum.pipeline.writers.quote import Quote
from aspectsum.specs import Configurable, defaults_of, to_spec
from aspectsum.storage.loading import open_model
from aspectsum.storage.saved import CHECKPOINT_KEY, SavedModel
from aspectsum.storage.weights import plain_state_dict
from aspectsum.training.compatibility import require_supported
from aspectsum.training.processes import require_whole_weights, share_out

Documents = str | Sequence[str]
CheckerName = Literal["auto", "words", "entailment"]


class System(Configurable, LightningModule, ABC):
    """Summarizes, is scored and is saved. A subclass supplies `prepare`, `restore` and `default_pipeline`.

    Attributes:
        statistics, assets: What `prepare` took from the training data. They are saved beside the state dict.
        evaluation: The latest run of `test` or `validate`.
        keeps_last_weights: False if the caller of `fit` goes back to the best checkpoint, and then calls `after_fit`.
    """

    #: The settings that are built into a saved model.
    fixed_settings: Sequence[str] = ()

    keeps_last_weights = True

    statistics: TrainingStatistics
    assets: dict[str, str]
    evaluation: Evaluation

    def __init__(
        self,
        *,
        metrics: dict[str, SummaryMetric | None] | None = None,
        scored_plans: ScoredPlans = "both",
        omitted_aspects: Omitted = "absent",
        extraction: Extraction | None = None,
        scorer: Scorer | None = None,
        selector: Selector | None = None,
        writer: Writer | None = None,
        checker: Checker | CheckerName | None = "auto",
        replace_below: float | None = None,
    ) -> None:
        """
        Args:
            metrics: Merged by name into the defaults: a SummaryMetric, or None to remove one.
            scored_plans: Whether `test` and `validate` summarize with the plan given, with the model's own, or both.
            omitted_aspects: What it means that a summary has no part for an aspect.
            extraction: Summarize with source sentences, as `extract` does, instead of writing.
            scorer: Tells how much each sentence is about each aspect, in place of the model's own.
            selector: Chooses each aspect's evidence. `extract` quotes that, and the writer reads it.
            writer: Writes the summary, in place of the model's own.
            checker: Compares each summary with its source, by "words" or by "entailment". None turns that off.
                "auto" is entailment for a new Salas whose backbone comes from the Hub, and words otherwise.
            replace_below: A part with less support gives way to another hypothesis or to a quotation. By default
                `fit` chooses that for each aspect. With 0, parts that fail the check are only marked.
        """
        super().__init__()
        require_one_of(get_args(Omitted), omitted_aspects=omitted_aspects)
        require_one_of(get_args(ScoredPlans), scored_plans=scored_plans)
        self.metrics, self.scored_plans = merge_metrics(metrics or {}), scored_plans
        self.omitted_aspects = omitted_aspects
        self.extraction = Extraction(**extraction) if isinstance(extraction, Mapping) else extraction
        self.scorer, self.selector, self.writer = scorer, selector, writer
        self.checker = _named_checker(checker) if isinstance(checker, str) else checker
        self._auto_checker = self.checker if checker == "auto" else None
        if replace_below is not None and not 0 <= replace_below <= 1:
            raise InputError(f"replace_below must be between 0 and 1, not {replace_below}.")
        self.replace_below = replace_below
        for kind in (Scorer, Selector, Writer, Checker):
            if not isinstance(step := getattr(self, name := kind.__name__.lower()), kind | None):
                raise InputError(f"{name} must be an instance of aspectsum.pipeline.{kind.__name__}, not {step!r:.60}.")
        self.data_spec: dict[str, Any] = {}
        self._record_hparams(self.init_args)

    @abstractmethod
    def prepare(self, data: AspectDataModule) -> Self:
        """Check the data, and take from it all but what gradients teach. `fit` calls this."""

    @abstractmethod
    def restore(self, saved: SavedModel) -> Self:
        """Take what `saved` has learned, and keep this model's own settings."""

    @abstractmethod
    def default_pipeline(self, **decoding: Any) -> Pipeline:
        """This kind of model's choice of scorer, selector and writer."""

    def replacement_thresholds(self) -> Thresholds:
        """When a part is replaced. Words alone would fail any fair paraphrase, so they need `fit` to say."""
        if self.replace_below is not None:
            return {"": {"": self.replace_below}}
        return {"": {"": LEAST_SUPPORT}, "words": {}}

    def after_fit(self, data: AspectDataModule) -> None:
        """What is left to do with the final weights."""

    def aspect_prior(self) -> torch.Tensor | None:
        """(aspects,), the share of the training examples that have each, if the model has been trained."""
        return None

    def stored_calibration(self) -> dict[str, Any]:
        """What the model took from the validation data, as JSON data."""
        return {}

    def pipeline(self, extraction: Extraction | None = None, **decoding: Any) -> Pipeline:
        """The model's four steps, with those that its settings replace. It serves one call, since it caches."""
        self._require_prepared()
        pipeline = self.default_pipeline(**decoding)
        if isinstance(self.checker, EntailmentChecker):
            self.checker.model.device = self.device
        given: dict[str, Any] = {"scorer": self.scorer, "selector": self.selector, "writer": self.writer}
        if extraction := extraction or self.extraction:
            given |= {"selector": self.selector or TopSentences(**vars(extraction)), "writer": Quote()}
        pipeline = dataclasses.replace(pipeline, checker=self.checker, **{k: step for k, step in given.items() if step})
        pipeline.replacement = pipeline.replacement or Replacement(self.replacement_thresholds())
        if pipeline.selector and not pipeline.writer:
            pipeline.writer = Quote()
        if pipeline.writer and pipeline.writer.needs_evidence and not pipeline.selector:
            pipeline.selector = TopSentences()
        return pipeline

    # Using a model

    @property
    def aspects(self) -> list[str]:
        """The names that this model knows."""
        return list(self.statistics.aspects) if self.is_prepared else []

    def add_aspects(self, aspects: str | Sequence[str]) -> Self:
        """Make room for further aspects, which the next `fit` teaches. The model keeps those that it has."""
        raise InputError(f"{type(self).__name__} cannot add aspects. Fit a new one on examples that label them all.")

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
        [summary] = self._summarize([Example(documents, aspects=aspects)], absent, self.pipeline(**decoding))
        if summary.error:
            raise InputError(summary.error)
        return summary

    def summarize_many(
        self,
        examples: Source | Iterable[Example | Documents],
        aspects: str | Sequence[str] | None = None,
        *,
        absent: Absent = "skip",
        **decoding: Any,
    ) -> list[Summary]:
        """Summarize a file, a table, Examples or plain inputs, in batches. The summaries keep the order and the ids.

        `aspects` is the request of every input that has none of its own. See `summarize` for the rest. An input of a
        file or a table that cannot be used, such as a product with only blank reviews, gets a Summary with an `error`.
        """
        inputs = inputs_of(examples)
        usable = [item for item in inputs if isinstance(item, Example)]
        if aspects is not None:
            request = Example("-", aspects=aspects).aspects
            usable = [example if example.aspects else example.replace(aspects=request) for example in usable]
        summaries = iter(self._summarize(usable, absent, self.pipeline(**decoding)))
        return [next(summaries) if isinstance(item, Example) else item for item in inputs]

    def extract(
        self,
        documents: Documents,
        aspects: str | Sequence[str] | None = None,
        *,
        absent: Absent = "skip",
        max_words: int = Extraction.max_words,
        fill: bool = Extraction.fill,
    ) -> Summary:
        """A summary made of source sentences, with a part for each aspect. See `summarize` and `Extraction`.

        A model that was given a `selector` quotes what that chooses, whatever `max_words` and `fill` are.
        """
        return self._summarize(
            [Example(documents, aspects=aspects)], absent, self.pipeline(Extraction(max_words, fill))
        )[0]

    def detect(self, documents: Documents) -> dict[str, float]:
        """For each aspect, the probability that the documents speak of it.

        A model that was trained without the encoder probe gives the share of sentences that `segment` labels so.
        """
        pipeline = self.pipeline()
        [presence] = pipeline.detect([Example(documents)])
        warn_of_cuts(list(pipeline.cuts.values()))
        return presence.scores

    def segment(self, document: Documents, aspects: str | Sequence[str] | None = None) -> list[Part]:
        """The source, sentence by sentence, each with one of `aspects`: by default, any that may be present."""
        return self.score_words(document, aspects).segment()

    def score_words(self, documents: Documents, aspects: str | Sequence[str] | None = None) -> ScoredText:
        """How much each word of the source is about each aspect. `segment` and `extract` follow from this."""
        return self.pipeline().score(Example(documents, aspects=aspects))

    def _summarize(self, examples: Sequence[Example], absent: Absent, pipeline: Pipeline) -> list[Summary]:
        summaries = pipeline.summarize(examples, absent)
        if not pipeline.selector:
            warn_of_cuts([pipeline.cuts.get(example.documents, 0) for example in examples])
        return summaries

    # Saving

    @property
    def is_prepared(self) -> bool:
        return hasattr(self, "statistics")

    def save(self, folder: PathLike, *, local_paths: bool = True) -> None:
        """Write a folder that `aspectsum.load` opens anywhere. A model that is there moves to `folder.1`.

        In a run on several processes, call it in all of them: the first one writes.

        Args:
            local_paths: Keep where its data and its pretrained models lie on this machine. Turn it off to share it.
        """
        self._require_prepared()
        if self._trainer:  # `trainer` raises an error where there is none
            require_whole_weights(self._trainer, "save")
        saved, helpers = self._saved(plain_state_dict(self)), helpers_of(self)
        saved.needs_trust = self.writer.needs_trust() if self.writer else []
        rank_zero_only((saved if local_paths else saved.without_local_paths(helpers)).write)(folder, helpers)

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls, checkpoint_path: PathLike, map_location: str | torch.device | None = None, trust: Collection[str] = ()
    ) -> "System":
        """`aspectsum.load`, which also trusts this class's own module."""
        return load(checkpoint_path, trust=[cls.__module__, *trust], device=map_location)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[CHECKPOINT_KEY] = self._saved({}).header(helpers_of(self))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved = SavedModel.from_checkpoint(checkpoint)
        checkpoint["state_dict"] = saved.restore(self).state_dict()
        self._require_same_losses(saved, checkpoint["state_dict"])

    def _require_same_losses(self, saved: SavedModel, weight_names: Iterable[str]) -> None:
        now, before = (
            {name for name in names if name.startswith("losses.")} for names in (weight_names, saved.weights)
        )
        if self._trainer and self.trainer.state.fn == "fit" and now != before:
            raise InputError("A run resumes with the losses that it had. To change them, start from its saved model.")

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle leaves out the latest evaluation, which holds the Trainer and the texts."""
        return {name: value for name, value in super().__getstate__().items() if name != "evaluation"}

    def stored_settings(self) -> dict[str, Any]:
        """Those of the base classes too, so that a later change of a default does not change a saved model."""
        steps = {name: getattr(self, name) for name in ("scorer", "selector", "writer", "checker")}  # as they are now
        return (
            defaults_of(System)
            | self.init_args
            | steps
            | ({"checker": "words"} if type(self.checker) is WordChecker else {})
        )

    def _saved(self, weights: dict[str, torch.Tensor]) -> SavedModel:
        if type(self).__init__.__module__.startswith("aspectsum."):  # a user's __init__ may not take them
            self.init_args = self.stored_settings()
        return SavedModel(
            to_spec(self), self.data_spec, to_spec(self.statistics), self.stored_calibration(), self.assets, weights
        )

    def _record_hparams(self, given: Mapping[str, Any]) -> None:
        """Loggers and checkpoints get the settings as plain data. One that cannot be stored is named by its class."""
        settings = {}
        for name, value in given.items():
            try:
                settings[name] = to_spec(value)
            except InputError:
                settings[name] = type(value).__name__
        self.save_hyperparameters(settings)

    def _choose_checker(self, name: str) -> None:
        """Take this one, unless the user has chosen."""
        if self._auto_checker and self.checker is self._auto_checker:
            chosen = _named_checker(name)
            self.checker = self._auto_checker = self.checker if type(chosen) is type(self.checker) else chosen

    def _require_prepared(self) -> None:
        if not self.is_prepared:
            raise InputError("This model is untrained. Fit it, or open a trained one with aspectsum.load.")

    # The Trainer's commands

    def before_fit(self, data: AspectDataModule) -> None:
        """The DataModule calls this when `fit` starts."""
        require_supported(self.trainer, "fit")
        self.prepare(data)

    def setup(self, stage: str) -> None:
        self._data()
        self._record_hparams(self.stored_settings())
        if stage != "fit":
            require_supported(self.trainer, stage)

    def on_test_start(self) -> None:
        self._data().check(self.pipeline().aspects, ["test"])
        self.evaluation = self._new_evaluation()

    def test_step(self, examples: list[Example]) -> None:
        with plain_precision(self.device):
            self.evaluation.update(self.pipeline(), examples)

    def on_test_epoch_end(self) -> None:
        self._log_scores("test")

    def on_predict_start(self) -> None:
        pipeline = self.pipeline()
        for example in self._data().examples("predict"):
            pipeline.validated(example)

    def predict_step(self, examples: list[Example]) -> list[Summary]:
        with plain_precision(self.device):
            return share_out(self.summarize_many, examples, self.trainer)

    def _new_evaluation(self) -> Evaluation:
        return Evaluation(self.metrics, self.omitted_aspects, self.aspect_prior(), self._trainer, self.scored_plans)

    def _log_scores(self, split: str) -> None:
        warn_of_cuts(self.evaluation.cuts)
        # Every process has scored every example, so there is nothing to reduce.
        self.log_dict({f"{split}/{name}": value for name, value in self.evaluation.scores().items()}, batch_size=1)

    def _data(self) -> AspectDataModule:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if not isinstance(data, AspectDataModule):
            raise InputError("Pass the data as an AspectDataModule, as in trainer.fit(model, datamodule=data).")
        return data


def _named_checker(name: str) -> Checker:
    require_one_of(get_args(CheckerName), checker=name)
    return EntailmentChecker() if name == "entailment" else WordChecker()


def load(path: PathLike, *, trust: Collection[str] = (), device: str | torch.device | None = None) -> System:
    """Open a saved folder or a Lightning checkpoint, of any kind of model, in eval mode. It needs no network.

    Args:
        path: Or `hf:OWNER/NAME`, perhaps with `@REVISION`, for a saved folder on the Hugging Face Hub.
        trust: The modules outside aspectsum from which the model's classes may be imported. A loss or a
            metric from any other is skipped: summarizing needs none. A stored `Prompted` needs its address
            here, and `env:VARIABLE` for its key.
        device: By default the GPU, if there is one.
    """
    return open_model(path, trust, device)
