"""Every `class_path` that a released model, checkpoint or config can hold still names its class. Only add to this."""

import pkgutil

import pytest

from aspectsum.storage.formats import with_current_class_paths

RELEASED = {
    "aspectsum": "AspectDataModule Decoding Extraction PointerGenerator Salas ShardedLayers",
    "aspectsum.baselines": "LDA MMR Lead LexRank Majority NaiveBayes Oracle Random TextRank Twag",
    "aspectsum.cli.study.recorder": "Recorder",
    "aspectsum.data": "ACLSum Mixture MReD ProductReviews Table WikiAsp",
    "aspectsum.decoding.constraints": "Ban Forced MinLength NoRepeatNgram",
    "aspectsum.losses": "Consistency Coverage DocumentAspects Likelihood SummaryAspects",
    "aspectsum.mechanisms": "DecoderAttention EncoderAttention Mechanism SourceFactors",
    "aspectsum.metrics": "Focus Highlights Length Rouge Structure",
    # A run's config.yaml names a baseline by its file.
    "aspectsum.models.baselines.extractive": "MMR Lead LexRank TextRank",
    "aspectsum.models.baselines.oracle": "Oracle",
    "aspectsum.models.baselines.segmenters": "LDA Majority NaiveBayes Random",
    "aspectsum.models.baselines.twag.module": "Twag",
}


@pytest.mark.parametrize("path", [f"{module}.{name}" for module, names in RELEASED.items() for name in names.split()])
def test_a_released_class_path_resolves(path):
    current = with_current_class_paths({"class_path": path})["class_path"]
    assert pkgutil.resolve_name(current).__name__ == path.rpartition(".")[2]
