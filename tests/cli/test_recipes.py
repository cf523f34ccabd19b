"""The papers' recipes have the papers' settings."""

from pathlib import Path

import pytest

from aspectsum.study.settings import Settings

EXAMPLES = Path(__file__).parents[2] / "examples"
ROWS = [path for folder in ("salas", "pointer") for path in (EXAMPLES / folder).rglob("*.yaml")]


def values_of(path):
    return Settings((("config", str(path)),)).values()


def test_every_trained_row_reads_the_start_of_a_long_source_in_batches_of_a_stated_size():
    rows = {path: values_of(path) for path in ROWS if path.parent.name != "base"}
    trained = {path: row for path, row in rows.items() if row["model"].endswith(("Salas", "Generator", "Twag"))}
    assert len(trained) > 30
    for path, row in trained.items():
        assert (row["model.long_input"], row["data.batch_size"] > 0) == ("start", True), path


@pytest.mark.parametrize("name", ["salas_bart", "bart", "no_encoder_probe", "no_decoder_probe"])
def test_bart_on_mred_starts_where_the_published_command_does(name):
    row = values_of(EXAMPLES / f"salas/mred/{name}.yaml")
    assert (row["model.backbone"], row["model.max_source_tokens"]) == ("facebook/bart-large-cnn", 1024)
