import string

import transformers

from aspectsum import Example
from aspectsum.models.salas.characters import add_missing_characters


def test_a_sentencepiece_vocabulary_gains_the_characters_of_the_summaries():
    pieces = [(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", *"▁.", *string.ascii_letters]]
    tokenizer = transformers.T5Tokenizer(vocab=pieces, extra_ids=0).backend_tokenizer
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    model = transformers.T5ForConditionalGeneration(transformers.T5Config(vocab_size=len(pieces), **sizes))
    text, known = "Use {x} in Łódź.", tokenizer.encode("Use x.").ids

    add_missing_characters(model, tokenizer, [Example("A source with ~.", text)])

    assert tokenizer.decode(tokenizer.encode(text).ids) == text
    assert tokenizer.encode("Use x.").ids == known
    added = model.get_encoder().get_input_embeddings().weight[len(pieces) :]
    assert len(added.unique(dim=0)) == len(added) == len("{}Łóź")
