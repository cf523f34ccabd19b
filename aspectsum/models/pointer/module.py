"""The LightningModule of the pointer-generators."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example, ViewName
from aspectsum.errors import InputError, require_at_least
from aspectsum.losses import Coverage, DocumentAspects, Likelihood, Loss
from aspectsum.mechanisms import EncoderAttention, Mechanism, Sizes
from aspectsum.models.pointer.codec import WordCodec
from aspectsum.models.pointer.network import PointerNetwork
from aspectsum.models.pointer.vocabulary import Vocabulary
from aspectsum.models.summarizer import Summarizer
from aspectsum.networks.interface import Codec, Network


class PointerGenerator(Summarizer):
    """A BiLSTM that copies from its source, trained from scratch, and steered by aspect mechanisms."""

    fixed_settings = (*Summarizer.fixed_settings, "mechanisms", "vocabulary_size", "min_word_count")
    finds_evidence = True

    def __init__(
        self,
        mechanisms: list[Mechanism] | None = None,
        *,
        hidden_size: int = 64,
        embedding_size: int = 64,
        attention_size: int = 64,
        vocabulary_size: int = 5000,
        min_word_count: int = 2,
        input_feeding: bool = False,
        coverage: bool = False,
        continuation: bool = True,
        dropout: float = 0.0,
        max_source_tokens: int = 2000,
        max_target_tokens: int = 200,
        view: ViewName = "per_aspect",
        learning_rate: float = 1e-2,
        probe_learning_rate: float = 1e-2,
        **settings: Any,
    ) -> None:
        """
        Args:
            mechanisms: Any of `aspectsum.mechanisms`, or your own. By default encoder attention; [] is none.
            hidden_size: Of the decoder, and of each direction of the encoder.
            embedding_size: Of words and aspects.
            attention_size: Of the additive attention.
            vocabulary_size: The most words to know. Others can still be copied.
            min_word_count: Know only the words that are in this many training examples.
            input_feeding: Feed each context vector into the next step, which trains one step at a time.
            coverage: Let attention see what it has covered, and add the coverage loss. Also one step at a time.
            continuation: Favour the source words that continue the last ones written. It is not in the papers.
            dropout: On embeddings and on the output state.
            max_source_tokens: Of documents with more words and signs, `long_input` says which are read.
            max_target_tokens: Training cuts a longer target.
            view: Write one sequence for each aspect, or all the parts of a summary as one.
            learning_rate: The network's peak learning rate.
            probe_learning_rate: That of the probes and of the losses' own parameters.
        """
        self.coverage = coverage
        super().__init__(
            max_target_tokens=max_target_tokens,
            view=view,
            learning_rate=learning_rate,
            probe_learning_rate=probe_learning_rate,
            **settings,
        )
        self.sizes = {"hidden": hidden_size, "embedding": embedding_size, "attention": attention_size}
        require_at_least(1, hidden_size=hidden_size, embedding_size=embedding_size, attention_size=attention_size)
        require_at_least(1, vocabulary_size=vocabulary_size, max_source_tokens=max_source_tokens)
        if not 0 <= dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {dropout}.")
        self.mechanisms = [EncoderAttention()] if mechanisms is None else list(mechanisms)
        if not all(isinstance(mechanism, Mechanism) for mechanism in self.mechanisms):
            raise InputError("mechanisms must be a list of objects such as aspectsum.mechanisms.SourceFactors().")
        if "mechanisms" in self.init_args:
            self.init_args["mechanisms"] = self.mechanisms  # a stored model does not follow the default
        self.vocabulary_size = vocabulary_size
        self.min_word_count = min_word_count
        self.input_feeding = input_feeding
        self.continuation = continuation
        self.dropout = dropout
        self.max_source_tokens = max_source_tokens

    def default_losses(self) -> dict[str, Loss]:
        losses: dict[str, Loss] = {"document_aspects": DocumentAspects(), "likelihood": Likelihood()}
        return losses | ({"coverage": Coverage()} if self.coverage else {})

    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        vocabulary = Vocabulary.from_examples(examples, self.vocabulary_size, self.min_word_count)
        assets = {"vocabulary": vocabulary.to_json()}
        return assets, *self.build(assets, aspects)

    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        vocabulary = Vocabulary.from_json(assets["vocabulary"])
        network = PointerNetwork(
            len(vocabulary),
            Sizes(len(aspects), **self.sizes),
            copy.deepcopy(self.mechanisms),  # the caller may give the same objects to another model
            input_feeding=self.input_feeding,
            coverage=self.coverage,
            continuation=self.continuation,
            dropout=self.dropout,
        )
        return WordCodec(vocabulary, self.max_source_tokens), network
