"""Opening a saved model without running code that the caller has not allowed."""

import logging
from collections.abc import Collection
from typing import Any

import torch

from aspectsum.data.tables.files import PathLike
from aspectsum.errors import located
from aspectsum.specs import UntrustedError, from_spec
from aspectsum.storage.saved import SavedModel

log = logging.getLogger(__name__)


def open_model(path: PathLike, trust: Collection[str], device: str | torch.device | None) -> Any:
    """What `aspectsum.load` does."""
    saved = SavedModel.read(path)
    skipped: dict[str, str] = {}
    with located(str(path)):
        model = unprepared(saved, [trust] if isinstance(trust, str) else trust, skipped).restore(saved)
    for name, reason in skipped.items():
        log.warning(f"Skipping {name}: {reason}")
    return model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()


def unprepared(saved: SavedModel, trust: Collection[str], skipped: dict[str, str]) -> Any:
    """A model with the settings of `saved`, but for the losses and metrics that may not be imported."""
    settings: dict[str, Any] = dict(saved.model["init_args"])
    for key in ("losses", "metrics"):
        if settings.get(key):
            settings[key] = allowed(settings[key], key, trust, skipped)
    return from_spec(saved.model | {"init_args": settings}, trust)


def allowed(specs: dict[str, Any], key: str, trust: Collection[str], skipped: dict[str, str]) -> dict[str, Any]:
    """`specs`, without those that name a class that may not be imported. They and the reason go to `skipped`."""
    kept = {}
    for name, spec in specs.items():
        try:
            from_spec(spec, trust)
            kept[name] = spec
        except UntrustedError as error:
            skipped[f"{key}.{name}"] = str(error)
    return kept
