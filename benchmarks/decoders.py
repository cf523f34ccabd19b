"""aspectsum and its peers, each as a function from documents to summaries, on the same weights."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

from aspectsum import AspectDataModule, Decoding, Example, Salas, hub
from benchmarks import inputs
from benchmarks.harness import DEVICE

Decoder = Callable[[list[str]], list[str]]


def papers(data: Path | None, count: int, split: Any = "test") -> list[Example]:
    return list(AspectDataModule(test=inputs.papers(data, split), test_sample=count).examples("test"))


def untuned(backbone: str, examples: list[Example], labelled: bool = False) -> Salas:
    """The backbone as it is. With `labelled`, the decoder probe also labels the sentences that it writes."""
    off = {} if labelled else dict.fromkeys(["document_aspects", "summary_aspects", "consistency"])
    model = Salas(backbone, losses=off, markers=False, max_source_tokens=1024, long_input="start", checker="words")
    model.prepare(AspectDataModule(examples, val_share=0))
    return model.to(DEVICE).eval()


def ours(model: Salas, settings: Decoding, **changes: Any) -> Decoder:
    return lambda documents: [s.text for s in model.summarize_many(documents, **vars(settings) | changes)]


def peer_model(backbone: str, dtype: torch.dtype) -> Any:
    return transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone, dtype=dtype, **hub.NO_REMOTE_CODE)


def generate(
    backbone: str, settings: Decoding, dtype: torch.dtype, batch_size: int, **extra: Any
) -> Callable[[list[str]], list[list[int]]]:
    """transformers' tokens, with SDPA and its default cache. Batches are sorted by length, as ours are."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(backbone)
    model = peer_model(backbone, dtype).to(DEVICE)
    config = model.config
    model.generation_config = transformers.GenerationConfig(
        decoder_start_token_id=config.decoder_start_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
        forced_bos_token_id=config.bos_token_id,
        num_beams=settings.beams,
        length_penalty=settings.length_penalty,
        early_stopping=settings.early_stopping,
        min_new_tokens=settings.min_tokens,
        max_new_tokens=settings.max_tokens,
        no_repeat_ngram_size=settings.no_repeat_ngram,
        **extra,
    )

    def decode(documents: list[str]) -> list[list[int]]:
        ordered, found = sorted(documents, key=len), {}
        for start in range(0, len(ordered), batch_size):
            batch = ordered[start : start + batch_size]
            encoded = tokenizer(batch, truncation=True, max_length=1024, padding=True, split_special_tokens=True)
            written = model.generate(**encoded.convert_to_tensors("pt").to(DEVICE))
            found.update(zip(batch, written.tolist(), strict=True))
        return [[token for token in found[document][1:] if token != config.pad_token_id] for document in documents]

    return decode


def ctranslate2(backbone: str, settings: Decoding, compute_type: str) -> Decoder:
    import ctranslate2

    tokenizer = transformers.AutoTokenizer.from_pretrained(backbone)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(backbone).convert(folder, force=True)
        threads = torch.get_num_threads()
        translator = ctranslate2.Translator(folder, DEVICE.type, compute_type=compute_type, intra_threads=threads)

    def decode(documents: list[str]) -> list[str]:
        encoded = tokenizer(documents, truncation=True, max_length=1024).input_ids
        results = translator.translate_batch(
            [tokenizer.convert_ids_to_tokens(ids) for ids in encoded],
            target_prefix=[[tokenizer.bos_token]] * len(documents),
            beam_size=settings.beams,
            length_penalty=settings.length_penalty,
            no_repeat_ngram_size=settings.no_repeat_ngram,
            min_decoding_length=settings.min_tokens,
            max_decoding_length=settings.max_tokens,
        )
        return [tokenizer.convert_tokens_to_string(result.hypotheses[0][1:]).strip() for result in results]

    return decode
