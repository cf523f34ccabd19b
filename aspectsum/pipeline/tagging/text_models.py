"""The frozen, pretrained models that embed texts and classify their sentiment."""

import itertools
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from aspectsum import hub
from aspectsum.decoding.linear import has_onednn
from aspectsum.decoding.precision import inference_copy
from aspectsum.devices import release_freed_memory
from aspectsum.errors import InputError
from aspectsum.helpers import HelperModel
from aspectsum.progress import counter

Precision = Literal["auto", "fp32"]

_MAX_TOKENS = 128
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 512, 16_384
_TOKENIZED_AT_ONCE = 8_192
_REMEMBERED = 50_000
_MANY_TEXTS = 500


class TextModel(HelperModel[tuple[Any, Any]]):
    """A network and its tokenizer, which give a row of numbers for each text.

    A batch holds texts of one length. So no work goes into padding, and a text's row does not depend on its neighbors.

    Attributes:
        activity: The label of its progress bar.
    """

    activity: str

    def __init__(self, name: str | Path, precision: Precision = "auto") -> None:
        super().__init__(name)
        self.precision = precision
        self.device = torch.device("cpu")
        self._placed: tuple[Any, torch.device, Any] | None = None
        self._rows: dict[str, np.ndarray] = {}

    def __getstate__(self) -> dict[str, Any]:
        """int8 weights cannot be pickled."""
        return vars(self) | {"_placed": None, "_rows": {}}

    def close(self) -> None:
        super().close()
        self._placed = None

    @abstractmethod
    def _run(self, network: Any, tokenizer: Any, texts: list[str]) -> np.ndarray: ...

    def _adapted(self, network: Any) -> Any:
        """What `_run` gets in place of the network, which is on `device` now."""
        return network

    def _network(self) -> Any:
        """On `device`. On an x86 CPU, "auto" precision is int8."""
        network, _ = self.model()
        if self._placed is None or self._placed[:2] != (network, self.device):
            placed = self._adapted(network.to(self.device, torch.float32)).eval()
            if self.precision == "auto" and has_onednn(self.device):
                placed = inference_copy(placed, "int8")
            self._placed, self._rows = (network, self.device, placed), {}
        return self._placed[2]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width), for at least one text. Each distinct text is read once, and recent ones are remembered."""
        network, tokenizer = self._network(), self.model()[1]
        new = [text for text in dict.fromkeys(texts) if text not in self._rows]
        for text in filter(self._rows.__contains__, texts):
            self._rows[text] = self._rows.pop(text)  # the least recently used come first
        no_autocast = torch.autocast(self.device.type, enabled=False)
        with torch.inference_mode(), no_autocast, counter(self.activity, len(new)) as bar:
            for batch in self._batches(new, tokenizer):
                self._rows.update(zip(batch, self._run(network, tokenizer, batch), strict=True))
                bar.update(len(batch))
        rows = np.array([self._rows[text] for text in texts])
        for text in list(itertools.islice(self._rows, max(0, len(self._rows) - _REMEMBERED))):
            del self._rows[text]
        if len(new) >= _MANY_TEXTS:
            release_freed_memory()
        return rows

    def _batches(self, texts: list[str], tokenizer: Any) -> Iterator[list[str]]:
        by_length: dict[int, list[str]] = defaultdict(list)
        for start in range(0, len(texts), _TOKENIZED_AT_ONCE):
            chunk = texts[start : start + _TOKENIZED_AT_ONCE]
            for text, tokens in zip(chunk, tokenizer(chunk, **_truncation(tokenizer))["input_ids"], strict=True):
                by_length[len(tokens)].append(text)
        budget = _CPU_BATCH_TOKENS if self.device.type == "cpu" else _GPU_BATCH_TOKENS
        for length, group in by_length.items():
            size = budget // max(1, length)
            yield from (group[start : start + size] for start in range(0, len(group), size))


class SentenceEncoder(TextModel):
    """A sentence-transformers model. Its rows are unit vectors, in half precision."""

    activity = "Embedding"
    expected_files = ("modules.json",)

    def open(self, folder: Path) -> tuple[Any, Any]:
        from sentence_transformers import SentenceTransformer

        options = {key: value for key, value in hub.NO_REMOTE_CODE.items() if key != "trust_remote_code"}
        network = SentenceTransformer(
            str(folder), device="cpu", trust_remote_code=False, local_files_only=True, model_kwargs=options
        )
        network.max_seq_length = min(_MAX_TOKENS, network.max_seq_length or _MAX_TOKENS)
        return network, network.tokenizer

    def _run(self, network: Any, tokenizer: Any, texts: list[str]) -> np.ndarray:
        vectors = network.encode(texts, batch_size=len(texts), normalize_embeddings=True, show_progress_bar=False)
        return vectors.astype(np.float16)


class SentimentClassifier(TextModel):
    """A transformers classifier. Its rows are the log-probabilities of positive, negative and neutral."""

    activity = "Classifying"

    @property
    def has_neutral(self) -> bool:
        return 2 in _polarity_columns(self.model()[0].config.id2label)

    def open(self, folder: Path) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        network = AutoModelForSequenceClassification.from_pretrained(folder, **hub.NO_REMOTE_CODE)
        _polarity_columns(network.config.id2label)
        return network, AutoTokenizer.from_pretrained(folder, trust_remote_code=False)

    def _run(self, network: Any, tokenizer: Any, texts: list[str]) -> np.ndarray:
        inputs = tokenizer(texts, return_tensors="pt", **_truncation(tokenizer)).to(self.device)
        by_label = network(**inputs).logits.softmax(dim=-1).cpu().numpy()  # (texts, labels)
        columns = np.eye(3, dtype=np.float32)[_polarity_columns(network.config.id2label)]
        return np.log((by_label @ columns).clip(min=1e-12))


def _truncation(tokenizer: Any) -> dict[str, Any]:
    return {"truncation": True, "max_length": min(_MAX_TOKENS, tokenizer.model_max_length)}


def _polarity_columns(labels: dict[int, str]) -> list[int]:
    """For each of a classifier's labels, 0 if it is positive, 1 if negative and 2 if neutral."""
    signs = [("pos", "4 star", "5 star"), ("neg", "1 star", "2 star"), ("neu", "3 star")]
    names = [labels[index] for index in sorted(labels)]
    columns = [n for name in names for n, group in enumerate(signs) if any(sign in name.lower() for sign in group)]
    if len(columns) != len(names) or not {0, 1} <= set(columns):
        raise InputError(
            f"The sentiment model's labels are {', '.join(names[:6])}. They must be positive, negative and perhaps "
            "neutral, or 1 star to 5 stars. Name them so under id2label in its config.json."
        )
    return columns
