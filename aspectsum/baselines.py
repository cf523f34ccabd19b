"""The papers' comparison systems, behind the interface of every model."""

from aspectsum.models.baselines.extractive import MMR, Lead, LexRank, TextRank
from aspectsum.models.baselines.oracle import Oracle
from aspectsum.models.baselines.segmenters import LDA, Majority, NaiveBayes, Random
from aspectsum.models.baselines.twag.module import Twag

__all__ = ["LDA", "MMR", "Lead", "LexRank", "Majority", "NaiveBayes", "Oracle", "Random", "TextRank", "Twag"]
