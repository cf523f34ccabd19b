"""The versions of the saved form, and the steps from each to the next."""

import json
from typing import Any

from aspectsum.errors import InputError

FORMAT = 2

# Classes that a released model or config names, and where they are now.
_MOVED_CLASSES = {"aspectsum.cli.study.recorder.Recorder": "aspectsum.study.recorder.Recorder"}

Header = dict[str, Any]


def with_current_class_paths(settings: Any) -> Any:
    """A model's stored settings or a config, with each `class_path` as it is today."""
    if isinstance(settings, list):
        return list(map(with_current_class_paths, settings))
    if not isinstance(settings, dict):
        return settings
    return {
        key: _MOVED_CLASSES.get(value, value) if key == "class_path" else with_current_class_paths(value)
        for key, value in settings.items()
    }


def require_known(header: Header) -> None:
    if header["format"] > FORMAT:
        raise InputError(
            f"this model has format {header['format']}, and this aspectsum reads up to {FORMAT}. Upgrade aspectsum."
        )


def migrate(header: Header) -> Header:
    """`header`, with the text of its assets, in the current format."""
    require_known(header)
    for step in _STEPS[header["format"] - 1 :]:
        header = step(header)
    return header


def _from_1(header: Header) -> Header:
    """A Salas of format 1 has no markers, and reads the request in the source, in one window."""
    assets, settings = dict(header["assets"]), dict(header["model"]["init_args"])
    if "backbone" in assets:
        window = json.loads(assets["backbone"]).get("max_position_embeddings") or max(
            1024, settings.get("max_source_tokens", 0)
        )
        assets["framing"] = json.dumps({"markers": 0, "request_in": "source", "window": window})
        if header["model"]["class_path"] == "aspectsum.Salas":
            settings["markers"] = False
    return header | {"assets": assets, "model": header["model"] | {"init_args": settings}}


_STEPS = [_from_1]
