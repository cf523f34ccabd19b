"""Summaries, counts and tags by aspect, with no training."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from aspectsum.data.aspects import Aspects, names_in
from aspectsum.data.corpus import Source
from aspectsum.data.datamodule import AspectDataModule, Split
from aspectsum.data.example import Example, Part, Summary, Tag
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, require_at_least
from aspectsum.models.new_aspects import new_names
from aspectsum.models.system import CheckerName, Documents
from aspectsum.models.without_network import SystemWithoutNetwork
from aspectsum.networks.example_encoder import aspect_labels
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.pipeline.pipeline import Absent, Pipeline
from aspectsum.pipeline.replacement import Replacement
from aspectsum.pipeline.scorers.embeddings import ENCODER, SENTIMENT, Described, EmbeddingScorer, describe
from aspectsum.pipeline.selectors.consensus import Consensus
from aspectsum.pipeline.selectors.top import Extraction, TopSentences
from aspectsum.pipeline.steps import Checker, Writer
from aspectsum.pipeline.tagging.calibration import with_seeds, with_thresholds
from aspectsum.pipeline.tagging.matching import Aspect
from aspectsum.pipeline.tagging.text_models import Precision
from aspectsum.pipeline.writers.quote import QUOTED_WORDS, Quote
from aspectsum.specs import to_spec
from aspectsum.storage.saved import SavedModel
from aspectsum.text.strings import name_key

_EVIDENCE_WORDS = 200
_DISCOVERED = 10
_SPLITS: dict[str, Split] = {"validate": "val", "test": "test", "predict": "predict"}


class ZeroShot(SystemWithoutNetwork):
    """Tags each clause with its aspects and polarity, counts the documents, and quotes the main views.

    Any call may name other aspects, with or without seeds. If neither the model nor the call has any, they are
    discovered in the call's documents. `fit` is optional.
    """

    def __init__(
        self,
        aspects: str | list[str] | dict[str, list[str] | str | None] | None = None,
        encoder: str | Path = ENCODER,
        sentiment: str | Path | None = SENTIMENT,
        writer: Writer | None = None,
        *,
        checker: Checker | CheckerName | None = "auto",
        max_words: int | None = None,
        languages: Sequence[str] | None = ("en",),
        precision: Precision = "auto",
        **settings: Any,
    ) -> None:
        """
        Args:
            aspects: Names, or for each name its seed words or a description.
            encoder: A sentence-transformers model, by its Hub id or folder.
            sentiment: A transformers classifier, by its Hub id or folder. None turns polarity off.
            writer: Writes each part from the chosen sentences. Without one, they are quoted.
            checker: "auto" is "entailment" with a writer, which may turn an opinion, and "words" for quotations.
            max_words: How many words are chosen for an aspect: by default 40 to quote, and 200 for a writer to read.
            languages: The ISO 639 codes of those that `sentiment` knows. None stands for all.
            precision: "auto" is int8 on an x86 CPU, and fp32 elsewhere.
        """
        super().__init__(writer=writer, checker=checker, **settings)
        require_at_least(1, max_words=max_words)
        self.max_words = max_words
        self._suit_checker()
        self.embedding_scorer = EmbeddingScorer(None, encoder, sentiment, languages, precision)
        self._given = describe(aspects)
        self._of_the_data: list[Aspect] = []
        self._keep([])

    # Using the model

    def summarize(
        self, documents: Documents, aspects: Described | None = None, *, absent: Absent = "skip", **decoding: Any
    ) -> Summary:
        """See `System.summarize`. The aspects may have seeds."""
        return super().summarize(documents, _names(aspects), absent=absent, described=aspects, **decoding)

    def summarize_many(
        self,
        examples: Source | Iterable[Example | Documents],
        aspects: Described | None = None,
        *,
        absent: Absent = "skip",
        **decoding: Any,
    ) -> list[Summary]:
        """See `System.summarize_many`. The aspects may have seeds."""
        return super().summarize_many(examples, _names(aspects), absent=absent, described=aspects, **decoding)

    def extract(
        self,
        documents: Documents,
        aspects: Described | None = None,
        *,
        absent: Absent = "skip",
        max_words: int = Extraction.max_words,
        fill: bool = Extraction.fill,
    ) -> Summary:
        """See `System.extract`. The aspects may have seeds."""
        pipeline = _with_aspects(self._pipeline_for(Example(documents), aspects, Extraction(max_words, fill)))
        return pipeline.summarize([Example(documents, aspects=pipeline.aspects.names)], absent)[0]

    def add_aspects(self, aspects: Described) -> Self:
        """Summarize these too from now on. They may have seeds, and they need no `fit`."""
        added = describe(aspects)
        new_names(self.aspects, [aspect.name for aspect in added])
        self._given = [*self._given, *added]
        self.init_args["aspects"] = {aspect.name: list(aspect.seeds) for aspect in self._given}
        return self._keep(_learned(self.assets))

    def tag(self, documents: Documents, aspects: Described | None = None) -> list[Tag]:
        """Every sentence or clause, in order, with its aspects and its polarity."""
        example, asked = Example(documents), describe(aspects)
        asked = asked or self._default_aspects([example])
        scorer = self._scorer(asked)
        described = scorer.described([aspect.name for aspect in asked])
        return scorer.tagger.tag([example.given], described, judge_all=True)[0].tags

    def discover(self, documents: Documents, most: int = _DISCOVERED) -> dict[str, list[str]]:
        """What the documents speak of, the commonest first: up to `most` names, each with its seed words."""
        require_at_least(1, most=most)
        is_several = isinstance(documents, Iterable) and not isinstance(documents, str | bytes | Mapping)
        texts: list[Any] = list(documents) if is_several and getattr(documents, "ndim", 1) == 1 else [documents]
        # An Example refuses whatever is neither text nor an empty cell. A whole corpus would pass its size limit.
        Example(["-", *(text for text in texts if not isinstance(text, str))])
        return self._scorer().tagger.discover([text for text in texts if isinstance(text, str) and text], most)

    def detect(self, documents: Documents, aspects: Described | None = None) -> dict[str, float]:
        """For each aspect, the score of its best clause, from 0 to 1. It is present from a half on."""
        return self._pipeline_for(Example(documents), aspects).detect([Example(documents)])[0].scores

    def segment(self, document: Documents, aspects: Described | None = None) -> list[Part]:
        """Each sentence with its best aspect. `tag` also tells which sentences have several or none."""
        return self.score_words(document, aspects).segment()

    def score_words(self, documents: Documents, aspects: Described | None = None) -> ScoredText:
        pipeline = _with_aspects(self._pipeline_for(Example(documents), aspects))
        return pipeline.score(Example(documents, aspects=_names(aspects)))

    def default_pipeline(self, described: Described | None = None, **decoding: Any) -> Pipeline:
        if decoding:
            raise InputError(f"ZeroShot does not decode, so it has no setting {min(decoding)!r}.")
        names = [aspect.name for aspect in self._default_aspects([])]
        selector = Consensus if isinstance(self.scorer, EmbeddingScorer | None) else TopSentences
        words = self.max_words or (QUOTED_WORDS if self._quotes else _EVIDENCE_WORDS)
        replacement = Replacement(self.replacement_thresholds(), selector=selector(QUOTED_WORDS))
        scorer = self._scorer(describe(described))
        return Pipeline(Aspects(names), scorer, selector(words), Quote(), replacement=replacement)

    def pipeline(self, extraction: Extraction | None = None, **decoding: Any) -> Pipeline:
        self._suit_checker()
        return super().pipeline(extraction, **decoding)

    @property
    def _quotes(self) -> bool:
        return isinstance(self.writer, Quote | None)

    def _suit_checker(self) -> None:
        """The model may get its writer after it was made or loaded."""
        self._choose_checker("words" if self._quotes else "entailment")

    def _summarize(self, examples: Sequence[Example], absent: Absent, pipeline: Pipeline) -> list[Summary]:
        """Inputs go through the steps with those that have the same request, since it is what they are tagged with."""
        default = self._default_aspects([example for example in examples if not example.aspects])
        if isinstance(pipeline.scorer, EmbeddingScorer) and not self.aspects:
            pipeline.scorer = pipeline.scorer.knowing(default)
        groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, example in enumerate(examples):
            groups[tuple(aspect.name for aspect in describe(example.aspects) or default)].append(index)
        summaries: dict[int, Summary] = {}
        for request, indices in groups.items():
            steps = dataclasses.replace(pipeline, aspects=Aspects(request))
            inputs = [examples[index].replace(aspects=request) for index in indices]
            summaries.update(zip(indices, steps.summarize(inputs, absent), strict=True))
        return [summaries[index] for index in range(len(examples))]

    def _pipeline_for(
        self, example: Example, aspects: Described | None, extraction: Extraction | None = None
    ) -> Pipeline:
        asked = describe(aspects) or self._default_aspects([example])
        # The model's aspects are not described again, which would lose their fitted thresholds.
        known = self.embedding_scorer.known.values()
        pipeline = self.pipeline(extraction, described={a.name: a.seeds for a in asked if a not in known})
        return dataclasses.replace(pipeline, aspects=Aspects(aspect.name for aspect in asked))

    def _default_aspects(self, examples: Sequence[Example]) -> list[Aspect]:
        """The model's, with those of the Trainer's data. If there are none, those discovered in `examples`."""
        return [*self.embedding_scorer.known.values(), *self._of_the_data] or self._discovered(examples)

    def _discovered(self, examples: Sequence[Example]) -> list[Aspect]:
        return describe(self.discover([document for example in examples for document in example.documents]))

    def _scorer(self, asked: Sequence[Aspect] = ()) -> EmbeddingScorer:
        self.embedding_scorer.tagger.move(self.device)
        return self.embedding_scorer.knowing([*self._of_the_data, *asked])

    # Fitting and saving

    def prepare(self, data: AspectDataModule) -> Self:
        """Take the data's aspects, and learn seed words and thresholds from its summaries and segments."""
        aspects = _merged(self._given, list(map(Aspect, data.aspects().names)))
        names = Aspects(aspect.name for aspect in aspects)
        examples = [names.respell(example.replace(aspects=None)) for example in data.sample("train")]
        self.data_spec = data.spec()
        if not aspects:
            return self._keep(self._discovered(examples))
        present, known = (labels.numpy() for labels in aspect_labels(examples, names, self.omitted_aspects))
        seeded = with_seeds(aspects, examples)
        return self._keep(with_thresholds(seeded, examples, present, known, self._scorer().tagger))

    def restore(self, saved: SavedModel) -> Self:
        if saved.model["class_path"] != to_spec(self)["class_path"]:
            raise InputError(f"this is a {saved.model['class_path']}, not a {type(self).__name__}.")
        self.data_spec = saved.data
        return self._keep(_learned(saved.assets))

    def stored_settings(self) -> dict[str, Any]:
        self._suit_checker()
        is_open = self._quotes and self._auto_checker and self.checker is self._auto_checker
        return super().stored_settings() | ({"checker": "auto"} if is_open else {})

    def _keep(self, learned: list[Aspect]) -> Self:
        aspects = _merged(learned, self._given)
        self.embedding_scorer.known = {name_key(aspect.name): aspect for aspect in aspects}
        self.statistics = TrainingStatistics(Aspects(aspect.name for aspect in aspects).names)
        self.assets = {"learned": json.dumps(list(map(dataclasses.asdict, learned)), ensure_ascii=False)}
        return self

    # The Trainer's commands

    def setup(self, stage: str) -> None:
        """Scoring also covers the aspects that the references have. With none at all, they are discovered once."""
        super().setup(stage)
        self._of_the_data = []
        if split := _SPLITS.get(stage):
            examples = self._data().sample(split)
            labels = [] if split == "predict" else Aspects.commonest(names_in(self._data().examples(split))).names
            known = self.embedding_scorer.known
            self._of_the_data = [Aspect(name) for name in labels if name_key(name) not in known]
            if not known and not labels:
                self._of_the_data = self._discovered([example for example in examples if not example.aspects])

    def teardown(self, stage: str) -> None:
        super().teardown(stage)
        self._of_the_data = []

    def on_predict_start(self) -> None:
        """Any name is a valid request."""


def _names(aspects: Described | None) -> list[str] | None:
    return None if aspects is None else [aspect.name for aspect in describe(aspects)]


def _with_aspects(pipeline: Pipeline) -> Pipeline:
    if not pipeline.aspects:
        raise InputError("No aspect was discovered in this text. Name some.")
    return pipeline


def _learned(assets: Mapping[str, str]) -> list[Aspect]:
    learned = json.loads(assets.get("learned", "[]"))
    return [Aspect(each["name"], tuple(each["seeds"]), float(each["threshold"])) for each in learned]


def _merged(first: Sequence[Aspect], second: Sequence[Aspect]) -> list[Aspect]:
    """`first`, and those of `second` that have other names."""
    taken = {name_key(aspect.name) for aspect in first}
    return [*first, *(aspect for aspect in second if name_key(aspect.name) not in taken)]
