"""The versions of the saved form, and the steps from each to the next."""

import copy
import json
from collections.abc import Mapping
from typing import Any

from aspectsum.errors import InputError

FORMAT = 3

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
    if type(header["format"]) is not int or header["format"] < 1:
        raise ValueError(f"there is no format {header['format']!r:.20}")
    if header["format"] > FORMAT:
        raise InputError(
            f"this model has format {header['format']}, and this aspectsum reads up to {FORMAT}. Upgrade aspectsum."
        )


def migrate(header: Header, weights: Mapping[str, Any]) -> tuple[Header, dict[str, Any]]:
    """`header`, with the text of its assets, and the weights, in the current format."""
    require_known(header)
    weights = dict(weights)
    for step in _STEPS[header["format"] - 1 :]:
        header = step(header, weights)
    return with_current_class_paths(header), weights


def _from_1(header: Header, weights: dict[str, Any]) -> Header:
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


def _from_2(header: Header, weights: dict[str, Any]) -> Header:
    """Format 2 has its calibration partly among the statistics, which it calls facts, and partly among the weights."""
    statistics = dict(header["facts"])
    calibration = {name: statistics.pop(name) for name in ("blend", "probe_threshold") if name in statistics}
    if "probes.floors" in weights:
        calibration["absence_thresholds"] = weights.pop("probes.floors").tolist()
        calibration["threshold"] = next(iter(weights.pop("probes.thresholds").tolist()), 0.5)
    assets = {"sequence_format" if name == "framing" else name: text for name, text in header["assets"].items()}
    model = copy.deepcopy(header["model"])
    if (decoding := model["init_args"].get("decoding") or {}).get("length_penalty") == 1:
        decoding["length_penalty"] = None  # it was the default, which now gives way to a length that `fit` chooses
    return header | {"model": model, "statistics": statistics, "calibration": calibration, "assets": assets}


_STEPS = [_from_1, _from_2]
