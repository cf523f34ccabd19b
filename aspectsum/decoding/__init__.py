"""From a network's next-token scores to summaries."""

from aspectsum.decoding.settings import Decoding

__all__ = ["Decoding"]
