"""Tiny backbones, a task that they learn in seconds, and a quiet Trainer."""

import json
import random

import pytest
import pytorch_lightning as pl
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from aspectsum import AspectDataModule, Example, Part
from aspectsum.data.batches.batch import collate
from aspectsum.data.example import join

needs_x86 = pytest.mark.skipif(not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="int8 needs x86")

OPINIONS = {"battery": ["strong", "weak"], "price": ["fair", "steep"], "screen": ["bright", "dim"]}


def toy_examples(count, seed=0):
    """Each summary sentence depends on both its aspect and the source."""
    generator = random.Random(seed)
    examples = []
    for number in range(count):
        aspects = generator.sample(list(OPINIONS), generator.randint(1, 3))
        opinions = {aspect: generator.choice(OPINIONS[aspect]) for aspect in aspects}
        documents = [f"I find it {opinion}." for opinion in generator.sample(list(opinions.values()), len(aspects))]
        summary = {aspect: f"The {aspect} is {opinion}." for aspect, opinion in opinions.items()}
        examples.append(Example([*documents, f"Item {number % 50}."], summary, id=f"toy-{number}"))
    return examples


def _texts():
    return [
        text for e in toy_examples(100) for text in (*e.documents, *(p.text for p in e.summary), " | ".join(e.plan))
    ]


def _byte_pairs():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(_texts() + [f" {text}" for text in _texts()], trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return tokenizer


def save_tiny_bart(folder, **changes):
    tokenizer = _byte_pairs()
    sides = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in _BART_SIDE.items()}
    settings = {"d_model": 48, "dropout": 0.0, "init_std": 0.1, **sides, **changes}
    config = transformers.BartConfig(vocab_size=tokenizer.get_vocab_size(), **settings)
    return _save(folder, transformers.BartForConditionalGeneration, config, tokenizer)


_BART_SIDE = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}


def save_tiny_led(folder):
    tokenizer = _byte_pairs()
    sides = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in _BART_SIDE.items()}
    settings = {"d_model": 32, "dropout": 0.0, "attention_window": 4, "max_encoder_position_embeddings": 2048}
    config = transformers.LEDConfig(vocab_size=tokenizer.get_vocab_size(), init_std=0.1, **settings, **sides)
    return _save(folder, transformers.LEDForConditionalGeneration, config, tokenizer)


_ENCODER = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 64}


def save_tiny_longformer(folder):
    tokenizer = _byte_pairs()
    settings = {"attention_window": 4, "max_position_embeddings": 258, **_ENCODER}
    config = transformers.LongformerConfig(vocab_size=tokenizer.get_vocab_size(), **settings)
    return _save(folder, transformers.LongformerModel, config, tokenizer)


def save_tiny_bert(folder):
    words = sorted({word.strip(".").lower() for text in _texts() for word in text.split()})
    signs = [prefix + chr(code) for prefix in ("", "##") for code in range(33, 127)]
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *signs])
    tokenizer = transformers.BertTokenizer({piece: id for id, piece in enumerate(pieces)}).backend_tokenizer
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=128, **_ENCODER)
    return _save(folder, transformers.BertModel, config, tokenizer)


def save_tiny_t5(folder):
    words = sorted({f"▁{word.strip('.')}" for text in _texts() for word in text.split()})
    signs = ["▁", *map(chr, range(33, 127))]
    special = ["<pad>", "</s>", "<unk>"]
    pieces = [(piece, 0.0) for piece in special] + [(word, -1.0) for word in words] + [(s, -5.0) for s in signs]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=2))
    tokenizer.add_special_tokens(special)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    config = transformers.T5Config(
        vocab_size=len(pieces),
        d_model=32,
        d_kv=8,
        d_ff=64,
        num_layers=2,
        num_heads=4,
        dropout_rate=0.0,
        decoder_start_token_id=0,
    )
    return _save(folder, transformers.T5ForConditionalGeneration, config, tokenizer)


CHAT_TEMPLATE = (
    "{% for message in messages %}<|open|>{{ message.role }}\n{{ message.content }}<|close|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|open|>assistant\n{% if enable_thinking is false %}<think>{% endif %}{% endif %}"
)


def save_tiny_decoder(folder, kind="llama", chat_template=CHAT_TEMPLATE, **changes):
    """A decoder-only model of any `model_type`. As in Qwen, <think> is an added token, but not a special one."""
    backend = _byte_pairs()
    backend.post_processor = None
    backend.add_special_tokens(["<|open|>", "<|close|>"])
    backend.add_tokens(["<think>"])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="<s>", eos_token="</s>")
    tokenizer.chat_template = chat_template
    settings = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 1024}
    if kind == "gpt2":
        settings |= {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
    else:
        settings |= {"num_key_value_heads": 2, "intermediate_size": 64, "tie_word_embeddings": kind != "qwen2"}
    settings |= {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 2, "initializer_range": 0.15}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **settings | changes)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def _save(folder, model_class, config, tokenizer):
    torch.manual_seed(0)
    model_class(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    return str(folder)


def quiet_trainer(**settings):
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    brief = {"enable_model_summary": False, "num_sanity_val_steps": 0, "accelerator": "cpu", "max_epochs": 1}
    return pl.Trainer(**quiet | brief | settings)


def prepared(model, examples=None):
    torch.manual_seed(0)
    return model.prepare(AspectDataModule(examples or toy_examples(20), val_share=0))


def batch_of(model, examples):
    return collate([item[0] for example in examples for item in model.example_encoder.items(example)])


def randomize_probes(model):
    """The probes start at zero, where they pass no gradient to the network and ignore their input."""
    for parameter in model.probes.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return model


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


TOPICS = {
    "sport": ["goal", "match", "team", "coach"],
    "tech": ["chip", "cable", "phone", "laptop"],
    "food": ["soup", "bread", "salt", "rice"],
}


def topic_examples(count, seed=0):
    """Each aspect's summary is its one sentence of the source."""
    generator = random.Random(seed)
    examples = []
    for _ in range(count):
        topics = generator.sample(list(TOPICS), generator.randint(1, 3))
        parts = [Part(topic, " ".join(generator.sample(TOPICS[topic], 3)).capitalize() + ".") for topic in topics]
        examples.append(Example(join(parts), parts, segments=parts))
    return examples
