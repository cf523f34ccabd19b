"""Which tokens to read of documents that are too long to read whole."""

from collections.abc import Sequence

import numpy as np

from aspectsum.networks.interface import Codec
from aspectsum.networks.lexicon import Lexicon
from aspectsum.text.sentences import sentence_spans

# A sentence's relevance is a mean over its words and this many blanks, so that a heading does not win by one word.
_BLANKS = 10
# Past this many documents, only as many have a share as get this many tokens: a smaller one would say nothing.
_ALWAYS_SHARED, _LEAST_SHARE = 32, 16
# A tiny budget is shared beyond its half, so that each document keeps a word.
_LEAST_TOKENS = 4


def tokens_to_keep(codec: Codec, documents: Sequence[str], ends: Sequence[np.ndarray]) -> np.ndarray:
    """The tokens that fit, in the form of `by_importance`, by the codec's rule for long input."""
    if codec.long_input == "start":
        return np.arange(min(codec.max_source_tokens, sum(map(len, ends))))
    return by_importance(documents, ends, codec.max_source_tokens, codec.lexicon)


def by_importance(documents: Sequence[str], ends: Sequence[np.ndarray], budget: int, lexicon: Lexicon) -> np.ndarray:
    """The `budget` tokens to keep, as indices into all the documents' tokens, the most important first.

    Half of the budget is shared among the documents, and each spends its share on its most relevant sentences.
    The other half goes to the most relevant of all. No request is looked at, so one reading serves every request.

    Args:
        ends: For each document, where each of its tokens ends in its text. A token with 0, such as a separator,
            is kept if any of its document is.
    """
    spans = [list(sentence_spans(document)) or [(0, 0)] for document in documents]
    texts = [text[start:end] for text, text_spans in zip(documents, spans, strict=True) for start, end in text_spans]
    counts = list(map(len, spans))
    ranks = _ranks(texts, np.concatenate([np.arange(count) for count in counts]), lexicon)
    token_ranks = []
    for text_spans, token_ends, text_ranks in zip(spans, ends, np.split(ranks, np.cumsum(counts)[:-1]), strict=True):
        sentence = np.searchsorted([start for start, _ in text_spans[1:]], token_ends)
        token_ranks.append(np.where(token_ends > 0, text_ranks[sentence], text_ranks.min() - 0.5))

    most = min(max(_ALWAYS_SHARED, budget // 2 // _LEAST_SHARE), max(1, budget // _LEAST_TOKENS))
    sharing = np.argsort([document.min(initial=len(ranks)) for document in token_ranks], kind="stable")[:most]
    shared = max(budget // 2, min(budget - 1, _LEAST_TOKENS * len(sharing)))
    shares = share_budget([len(token_ranks[index]) for index in sharing], shared)
    for index, share in zip(sharing, shares, strict=True):
        token_ranks[index][np.argsort(token_ranks[index], kind="stable")[:share]] -= len(ranks) + 1
    return np.argsort(np.concatenate(token_ranks), kind="stable")[:budget]


def share_budget(lengths: Sequence[int], budget: int) -> list[int]:
    """How many tokens each document keeps: the short ones all, and the others equal shares of the rest."""
    kept = list(lengths)
    for served, index in enumerate(sorted(range(len(lengths)), key=lambda index: (lengths[index], -index))):
        kept[index] = min(lengths[index], budget // (len(lengths) - served))
        budget -= kept[index]
    return kept


def _ranks(sentences: Sequence[str], positions: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """Each sentence's rank, from 0. The aspects take turns, so that each keeps its best evidence.

    A repeated sentence comes last, and of equally relevant ones, that which is nearer the start of its document.
    """
    sums, words = lexicon.evidence(sentences, list(lexicon.weights) or [""])
    relevance = sums / (words[:, None] + _BLANKS)
    first: dict[str, int] = {}
    relevance[[first.setdefault(sentence, index) != index for index, sentence in enumerate(sentences)]] = -1
    turns = np.min([np.lexsort((positions, -column)).argsort() for column in relevance.T], axis=0)
    return np.lexsort((-relevance.max(axis=1), turns)).argsort()
