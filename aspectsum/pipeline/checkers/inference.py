"""The frozen, pretrained model that tells whether one text follows from another."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aspectsum import hub
from aspectsum.errors import InputError
from aspectsum.pipeline.checkers.deberta import PackedDeberta, is_deberta_v3
from aspectsum.pipeline.tagging.text_models import Precision, TextModel
from aspectsum.text.strings import whole_characters

_MAX_TOKENS = 320
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 768, 16_384


class EntailmentModel(TextModel):
    """A transformers classifier of text pairs, trained for natural language inference.

    Attributes:
        is_restored: Whether a saved model or a checkpoint named it.
    """

    activity = "Checking"
    is_restored = False

    def __init__(
        self, name: str | Path, precision: Precision = "auto", weights: Mapping[str, float] | None = None
    ) -> None:
        super().__init__(name, precision)
        self.weights = {label.lower(): weight for label, weight in (weights or {}).items()}
        if not all(0 < weight < math.inf for weight in self.weights.values()):
            raise InputError(f"The label_weights must be numbers above 0, not {weights}.")

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each premise and claim, the share of entailment among the weighted probabilities of the labels."""
        lines = ["\n".join(" ".join(whole_characters(text).split()) for text in pair) for pair in pairs]
        return self(lines).tolist() if lines else []

    def pin(self, revision: str | None, folder: Path | None = None) -> None:
        super().pin(revision, folder)
        self.is_restored = True

    def require_files(self) -> None:
        """Raise an InputError if the model is not open yet and cannot be found."""
        if self._model is None:
            self.folder()

    def open(self, folder: Path) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        network = AutoModelForSequenceClassification.from_pretrained(folder, **hub.NO_REMOTE_CODE)
        _entailment_column(labels := network.config.id2label)
        if unknown := set(self.weights) - {label.lower() for label in labels.values()}:
            raise InputError(f"label_weights names {min(unknown)!r}, but the labels are {', '.join(labels.values())}.")
        return network, AutoTokenizer.from_pretrained(folder, trust_remote_code=False, split_special_tokens=True)

    def _adapted(self, network: Any) -> Any:
        is_packed = self.device.type == "cpu" and is_deberta_v3(network.config)
        return PackedDeberta(network, _MAX_TOKENS) if is_packed else network

    def _batches(self, texts: list[str], tokenizer: Any) -> Iterator[list[str]]:
        """Of similar lengths, since few pairs are of just one."""
        budget = _CPU_BATCH_TOKENS if self.device.type == "cpu" else _GPU_BATCH_TOKENS
        lengths = map(len, self._encode(tokenizer, texts)["input_ids"]) if texts else []
        batch: list[str] = []
        for length, text in sorted(zip(lengths, texts, strict=True)):
            if (len(batch) + 1) * length > budget:
                yield batch
                batch = []
            batch.append(text)
        if batch:
            yield batch

    def _run(self, network: Any, tokenizer: Any, texts: list[str]) -> np.ndarray:
        if isinstance(network, PackedDeberta):
            inputs = self._encode(tokenizer, texts)
            logits = network(inputs["input_ids"])
        else:
            inputs = self._encode(tokenizer, texts, padding=True, return_tensors="pt").to(self.device)
            logits = network(**inputs).logits
        labels = self.model()[0].config.id2label
        weights = [self.weights.get(labels[n].lower(), 1) for n in sorted(labels)]
        by_label = (logits + logits.new_tensor(weights).log()).softmax(dim=-1).cpu().numpy()  # (pairs, labels)
        # A claim whose end was cut off must not pass on its start alone.
        claims = tokenizer([text.partition("\n")[2] for text in texts], add_special_tokens=False, verbose=False)
        is_whole = [inputs.sequence_ids(n).count(1) == len(tokens) for n, tokens in enumerate(claims["input_ids"])]
        return by_label[:, _entailment_column(labels)] * is_whole

    def _encode(self, tokenizer: Any, texts: list[str], **options: Any) -> Any:
        premises, claims = zip(*(text.split("\n") for text in texts), strict=True)
        positions = getattr(self.model()[0].config, "max_position_embeddings", _MAX_TOKENS)
        limit = min(_MAX_TOKENS, tokenizer.model_max_length, positions)
        return tokenizer(list(premises), list(claims), truncation=True, max_length=limit, **options)


def _entailment_column(labels: dict[int, str]) -> int:
    columns = [index for index, name in labels.items() if name.lower().startswith("entail")]
    if len(columns) != 1 or len(labels) < 2:
        raise InputError(
            f"The entailment model's labels are {', '.join(list(labels.values())[:6])}. It needs two or more, of "
            "which one is entailment. Name it so under id2label in its config.json."
        )
    return columns[0]
