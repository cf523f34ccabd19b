"""The LightningModule of TWAG."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.decoding import Decoding
from aspectsum.errors import InputError, require_at_least
from aspectsum.losses import Likelihood, Loss
from aspectsum.mechanisms import Sizes
from aspectsum.models.baselines.classifier import Classifier
from aspectsum.models.baselines.twag.codec import GroupingCodec
from aspectsum.models.baselines.twag.network import TwagNetwork
from aspectsum.models.inference import Absent, narrow, skipped
from aspectsum.models.neural import NeuralInference
from aspectsum.models.pointer.vocabulary import Vocabulary
from aspectsum.models.summarizer import Summarizer
from aspectsum.networks.interface import Codec, Network


class Twag(Summarizer):
    """Sorts the source's sentences by aspect with a classifier, then plans and writes one part at a time."""

    fixed_settings = (*Summarizer.fixed_settings, "soft", "vocabulary_size", "min_word_count")

    def __init__(
        self,
        *,
        soft: bool = False,
        hidden_size: int = 64,
        embedding_size: int = 64,
        vocabulary_size: int = 5000,
        min_word_count: int = 2,
        max_source_tokens: int = 2000,
        max_target_tokens: int = 400,
        learning_rate: float = 1e-2,
        **settings: Any,
    ) -> None:
        """
        Args:
            soft: Without a request, write each part from the predictor's mixture of aspects, as the paper does.
                A part's label is then only a guess at what its text is about.
            hidden_size: Of the decoder, of the attention, and of each direction of the encoder.
            embedding_size: Of words.
            vocabulary_size: The most words to know. Others can still be copied.
            min_word_count: Know only the words that are in this many training texts.
            max_source_tokens: Where more is left without the noise, the most relevant sentences are read.
            max_target_tokens: Training cuts a longer target.
            learning_rate: The network's peak learning rate.
        """
        super().__init__(max_target_tokens=max_target_tokens, view="joint", learning_rate=learning_rate, **settings)
        require_at_least(1, hidden_size=hidden_size, embedding_size=embedding_size)
        require_at_least(1, vocabulary_size=vocabulary_size, max_source_tokens=max_source_tokens)
        self.soft, self.widths = soft, (embedding_size, hidden_size, hidden_size)
        self.vocabulary_size, self.min_word_count = vocabulary_size, min_word_count
        self.max_source_tokens = max_source_tokens

    def default_losses(self) -> dict[str, Loss]:
        return {"likelihood": Likelihood()}

    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        parts = [part for example in examples for part in example.summary]
        if not any(part.aspect for part in parts):
            raise InputError("TWAG's classifier learns from labelled summaries, and there are none. Label some.")
        texts = [*dict.fromkeys(text for e in examples for text in e.documents), *(part.text for part in parts)]
        assets = {
            "vocabulary": Vocabulary.from_texts(texts, self.vocabulary_size, self.min_word_count).to_json(),
            "classifier": json.dumps(vars(Classifier.learn(parts, aspects)), ensure_ascii=False),
        }
        return assets, *self.build(assets, aspects)

    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        classifier = Classifier(**json.loads(assets["classifier"]))
        codec = GroupingCodec(Vocabulary.from_json(assets["vocabulary"]), self.max_source_tokens, classifier)
        return codec, TwagNetwork(codec.markers, Sizes(len(aspects), *self.widths), self.soft)

    def inference(self, **decoding: Any) -> NeuralInference:
        super().inference(**decoding)  # refuses a setting that there is not
        return _TwagInference(self, dataclasses.replace(self.decoding, **decoding))


class _TwagInference(NeuralInference):
    """The classifier segments and detects. An aspect that it gives no sentence is missing."""

    codec: GroupingCodec

    def __init__(self, model: Twag, settings: Decoding) -> None:
        super().__init__(model, settings)
        self.can_segment = self.can_rule_out = True
        self.detector, self.has_probe, self.thresholds = "classifier", False, torch.zeros(len(self.aspects))

    def write(self, examples: Sequence[Example], absent: Absent) -> list[Summary]:
        if absent == "write":
            return super().write(examples, absent)
        summaries, left = [], {}
        for index, example in enumerate(examples):
            asked = example.aspects or ()
            missing = self.names(self.missing(self.detect([example])[0])) if asked else []
            summaries.append(Summary([], skipped(example, missing, absent), example.id))
            if (request := tuple(aspect for aspect in asked if aspect not in missing)) or not asked:
                left[index] = example.replace(aspects=request)
        for index, summary in zip(left, super().write(list(left.values()), "write"), strict=True):
            summaries[index] = dataclasses.replace(summary, absent=summaries[index].absent)
        return summaries

    def score_words(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        return [narrow(self.codec.classifier.score(text, self.aspects), aspects) for text in texts]

    def detect(self, examples: Sequence[Example]) -> Tensor:
        """Each aspect's share of the sentences that are not noise."""
        counts = torch.tensor([list(map(len, self.codec.groups(example.documents))) for example in examples])
        return counts / counts.sum(dim=1, keepdim=True).clamp(min=1)

    def missing(self, scores: Tensor) -> Tensor:
        return scores == 0
