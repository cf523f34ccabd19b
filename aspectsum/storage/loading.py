"""Opening a saved model without running code that the caller has not allowed."""

import logging
from collections.abc import Collection
from typing import Any

import torch

from aspectsum.data.tables.files import PathLike
from aspectsum.errors import InputError, located
from aspectsum.helpers import helpers_of
from aspectsum.specs import UntrustedError, from_spec
from aspectsum.storage.saved import HEADER, SavedModel, blaming

log = logging.getLogger(__name__)


def open_model(path: PathLike, trust: Collection[str], device: str | torch.device | None) -> Any:
    """What `aspectsum.load` does."""
    device = usable_device(device)
    saved = SavedModel.read(path)
    skipped: dict[str, str] = {}
    with located(str(path)):
        model = saved.restore(unprepared(saved, [trust] if isinstance(trust, str) else trust, skipped))
        for helper in filter(saved.helper_folder, helpers_of(model)):
            helper.model()  # now, so that the model no longer needs its folder
    for name, reason in skipped.items():
        log.warning(f"Skipping {name}: {reason}")
    return model.to(device).eval()


def usable_device(name: str | torch.device | None) -> torch.device:
    """The device of that name, or by default the GPU if there is one. One that this machine lacks is refused."""
    if name is None or name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        backend = torch.get_device_module(device)
    except RuntimeError:
        raise InputError(f"There is no device {name!r}. Use cpu, cuda, cuda:1 or mps, for example.") from None
    if device.type != "cpu" and not (backend.is_available() and (device.index or 0) < backend.device_count()):
        raise InputError(f"PyTorch finds no device {str(device)!r} on this machine. Use cpu, or leave the device out.")
    return device


def unprepared(saved: SavedModel, trust: Collection[str], skipped: dict[str, str]) -> Any:
    """A model with the settings of `saved`, but for the losses and metrics that may not be imported."""
    settings: dict[str, Any] = dict(saved.model["init_args"])
    with located(HEADER if saved.path else ""), blaming("a setting"):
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
