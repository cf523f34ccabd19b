"""aspectsum and its peers, each as a function from documents to summaries, on the same weights and the same tokens."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

from aspectsum import AspectDataModule, Decoding, Example, Salas, hub
from aspectsum.models.salas.causal import CausalBackbone
from aspectsum.models.salas.export import generation_config
from benchmarks import inputs
from benchmarks.harness import DEVICE

Decoder = Callable[[list[str]], list[str]]


def papers(data: Path | None, count: int, split: Any = "test") -> list[Example]:
    return list(AspectDataModule(test=inputs.papers(data, split), test_sample=count).examples("test"))


def untuned(backbone: str) -> Salas:
    """The backbone as it is: with no markers, no probes and no checker."""
    off = dict.fromkeys(["document_aspects", "summary_aspects", "consistency"])
    model = Salas(backbone, losses=off, markers=False, max_source_tokens=1024, long_input="start", checker=None)
    # From real summaries, T5's vocabulary would gain the characters that it lacks.
    model.prepare(AspectDataModule([Example("A text.", "A summary.")], val_share=0))
    return model.to(DEVICE).eval()


def is_decoder_only(model: Salas) -> bool:
    return isinstance(model.network, CausalBackbone)


def input_ids(model: Salas, document: str) -> list[int]:
    """What `model` reads before it writes."""
    codec: Any = model.example_encoder.codec
    return [*codec.read([document]).tokens(()).tolist(), *(codec.prompt(()) if is_decoder_only(model) else ())]


def text(model: Salas, tokens: list[int]) -> str:
    return model.example_encoder.codec.read(["-"]).decode(tokens)


def ours(model: Salas, settings: Decoding, **changes: Any) -> Decoder:
    return lambda documents: [s.text for s in model.summarize_many(documents, **vars(settings) | changes)]


def peer_model(backbone: str, dtype: torch.dtype) -> Any:
    """As transformers opens it, but with weights that are aligned for the fastest kernels, as a file's are not."""
    has_encoder = transformers.AutoConfig.from_pretrained(backbone).is_encoder_decoder
    auto = transformers.AutoModelForSeq2SeqLM if has_encoder else transformers.AutoModelForCausalLM
    model = auto.from_pretrained(backbone, dtype=dtype, **hub.NO_REMOTE_CODE)
    for weight in model.parameters():
        weight.data = weight.data.clone()
    return model


class Transformers:
    """`generate`, with SDPA and its default cache, on a model of its own. It bans the tokens that aspectsum bans."""

    def __init__(self, model: Salas, dtype: torch.dtype, **extra: Any) -> None:
        self.peer = peer_model(model.backbone, dtype).to(DEVICE)
        self.model, self.extra = model, extra

    def tokens(self, settings: Decoding, documents: list[str]) -> list[list[int]]:
        """What it writes for each of one batch, through the end token."""
        network: Any = self.model.network
        config = self.peer.generation_config = generation_config(network, settings)
        # Our copy of a backbone has grown if its tokenizer has more tokens, as that of bart-large-cnn has.
        banned = [[token] for token in network.banned if token < self.peer.config.vocab_size]
        config.update(bad_words_ids=banned or None, **self.extra)
        rows = [torch.tensor(input_ids(self.model, document)) for document in documents]
        side = "left" if is_decoder_only(self.model) else "right"
        padded = torch.nn.utils.rnn.pad_sequence(rows, True, -1, side).to(DEVICE)
        written = self.peer.generate(padded.clamp(min=0), attention_mask=(padded >= 0).long())
        found = written[:, padded.size(1) if side == "left" else 1 :].tolist()
        return [row[: row.index(network.end) + 1] if network.end in row else row for row in found]

    def __call__(self, settings: Decoding, documents: list[str]) -> list[str]:
        return [text(self.model, tokens) for tokens in self.tokens(settings, documents)]


class CTranslate2:
    """A Translator or a Generator. The converted model is kept in `folder`."""

    def __init__(self, model: Salas, precision: str, folder: Path) -> None:
        import ctranslate2

        if not (folder / "model.bin").exists():
            ctranslate2.converters.TransformersConverter(model.backbone).convert(str(folder), force=True)
        kind = ctranslate2.Generator if is_decoder_only(model) else ctranslate2.Translator
        compute_type = {"fp32": "float32", "bf16": "bfloat16", "int8": "int8"}[precision]
        self.peer = kind(str(folder), DEVICE.type, compute_type=compute_type, intra_threads=torch.get_num_threads())
        self.model = model

    def __call__(self, settings: Decoding, documents: list[str]) -> list[str]:
        codec: Any = self.model.example_encoder.codec
        spell = codec.tokenizer.id_to_token
        sources = [list(map(spell, input_ids(self.model, document))) for document in documents]
        search = {
            "beam_size": settings.beams,
            "length_penalty": settings.length_power,
            "no_repeat_ngram_size": settings.no_repeat_ngram,
            "end_token": spell(codec.end),
        }
        if is_decoder_only(self.model):
            lengths = {"min_length": settings.min_tokens, "max_length": settings.max_tokens}
            template = sources[0][: len(codec.before) - 1]  # it is read only once
            sources = [source[len(template) :] for source in sources]
            prompt = {"static_prompt": template or None, "include_prompt_in_result": False}
            results = self.peer.generate_batch(sources, **prompt, **lengths, **search)
            return [text(self.model, result.sequences_ids[0]) for result in results]
        lengths = {"min_decoding_length": settings.min_tokens, "max_decoding_length": settings.max_tokens}
        opening = [list(map(spell, codec.opening))] * len(sources) if codec.opening else None
        results = self.peer.translate_batch(sources, opening, **lengths, **search)
        return [text(self.model, list(map(codec.tokenizer.token_to_id, result.hypotheses[0]))) for result in results]
