"""The LightningModule of TWAG."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example
from aspectsum.errors import InputError, require_at_least
from aspectsum.losses import Likelihood, Loss
from aspectsum.mechanisms import Sizes
from aspectsum.models.baselines.twag.codec import GroupingCodec
from aspectsum.models.baselines.twag.network import TwagNetwork
from aspectsum.models.pointer.vocabulary import Vocabulary
from aspectsum.models.summarizer import Summarizer
from aspectsum.networks.interface import Codec, Network
from aspectsum.networks.runner import Runner
from aspectsum.pipeline.scorers.classifiers import Classifier, ClassifierScorer
from aspectsum.pipeline.steps import Presence, Scorer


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
            min_word_count: Know only the words that are in this many training examples.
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
        classifier = Classifier.learn([example.summary for example in examples], aspects)
        assets = {
            "vocabulary": Vocabulary.from_examples(examples, self.vocabulary_size, self.min_word_count).to_json(),
            "classifier": json.dumps(vars(classifier), ensure_ascii=False),
        }
        return assets, *self.build(assets, aspects)

    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        classifier = Classifier(**json.loads(assets["classifier"]))
        codec = GroupingCodec(Vocabulary.from_json(assets["vocabulary"]), self.max_source_tokens, classifier)
        return codec, TwagNetwork(codec.markers, Sizes(len(aspects), *self.widths), self.soft)

    def assets_with(self, aspects: Sequence[str]) -> dict[str, str]:
        raise InputError("TWAG's classifier cannot add aspects. Fit a new one on examples that label them all.")

    def default_scorer(self, runner: Runner) -> Scorer:
        assert isinstance(runner.codec, GroupingCodec)
        return _GroupScorer(runner.codec, self.aspects)


class _GroupScorer(ClassifierScorer):
    """An aspect is absent if the classifier gives it no sentence."""

    name = "classifier"

    def __init__(self, codec: GroupingCodec, known: Sequence[str]) -> None:
        super().__init__(codec.classifier, known)
        self.codec = codec

    def detect(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[Presence]:
        """Each aspect's share of the sentences that are not noise."""
        counts = (list(map(len, self.codec.groups(example.documents))) for example in examples)
        return [Presence.of_shares(aspects, [count / max(1, sum(row)) for count in row]) for row in counts]

    def absent(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[list[str]]:
        return [[aspect for aspect in aspects if aspect not in each.found] for each in self.detect(examples, aspects)]
