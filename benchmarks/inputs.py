"""What a benchmark can run on without a download: papers with MReD's lengths, and a BART with random weights."""

import json
import random
from pathlib import Path
from typing import Any

import tokenizers
import transformers

from aspectsum import Example
from aspectsum.data import MReD
from aspectsum.data.example import join

#: Changes to BartConfig, whose defaults are BART-large's shape with no attention dropout.
TINY_BART = {"d_model": 32, "vocab_size": 4000} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()
}
_LLAMA = {"num_attention_heads": 9, "num_key_value_heads": 3, "tie_word_embeddings": True}
_SHAPES: dict[tuple[str, bool], dict[str, Any]] = {  # by the kind of model, and whether it is tiny
    ("t5", False): {},
    ("t5", True): {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2},
    ("llama", False): _LLAMA | {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30},
    ("llama", True): _LLAMA | {"hidden_size": 36, "intermediate_size": 32, "num_hidden_layers": 1},
}
_SYLLABLES = [consonant + vowel for consonant in "bdfklmnst" for vowel in "aeio"]
_WORDS = [first + second for first in _SYLLABLES for second in _SYLLABLES]


def papers(data: Path | None, split: Any) -> list[Example]:
    """A split of MReD with each paper's longest review. Without a data folder, made-up papers."""
    if data:
        return list(MReD(data / "mred", split, "longest"))
    generator = random.Random(split)
    return [_made_up_paper(generator) for _ in range(1000)]


def _made_up_paper(generator: random.Random) -> Example:
    """On average about 790 source and 150 target tokens, as in MReD with sources cut at 1,024."""

    def text(tokens: float) -> str:  # a sentence is nine words and a full stop
        return " ".join(" ".join(generator.choices(_WORDS, k=9)) + "." for _ in range(max(1, round(tokens / 10))))

    source = text(min(max(generator.gauss(840, 300), 100), 1010))
    target = min(generator.gammavariate(3, 50), 480)
    return Example(source, {aspect: text(target / 3) for aspect in ("strength", "weakness", "decision")})


def random_bart(folder: str, examples: list[Example], **changes: int) -> str:
    """Save BART-large's shape with random weights, which is enough to measure speed, and a tokenizer for `examples`."""
    config = transformers.BartConfig(**changes)
    pieces = tokenizers.ByteLevelBPETokenizer()
    texts = [text for example in examples for text in (*example.documents, join(example.summary))]
    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    pieces.train_from_iterator(texts, config.vocab_size, special_tokens=list(special.values()), show_progress=False)
    fields = json.loads(pieces.to_str())
    vocabulary = fields["model"]["vocab"]
    vocabulary |= {f"Ġunused{id}": id for id in range(len(vocabulary), config.vocab_size)}  # any id may be written
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(fields))
    tokenizer.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    transformers.BartForConditionalGeneration(config).save_pretrained(folder)
    return folder


def random_like(kind: str, bart: str, folder: str, tiny: bool = False) -> str:
    """Save T5-small's shape ("t5") or SmolLM2-135M's ("llama") with random weights, and the tokenizer of `bart`."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(bart)
    tokens = {"vocab_size": len(tokenizer), "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}
    config = transformers.AutoConfig.for_model(kind, **tokens, **_SHAPES[kind, tiny])
    auto = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    auto.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
