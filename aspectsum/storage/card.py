"""The model card of a saved folder: how to open it, and what its files give away."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from aspectsum.storage.local_paths import is_published, local_paths
from aspectsum.text.strings import printable, whole_characters

_METADATA = "---\nlibrary_name: aspectsum\npipeline_tag: summarization\ntags:\n- aspect-based-summarization\n---"
_FROM_THE_DATA = "**words from the training data**, which may include names"
_ASSETS = {
    "backbone": "the backbone's configuration",
    "sequence_format": "how a source and a request are laid out",
    "chat": "the backbone's chat format",
    "lora": "the adapter's settings",
    "tokenizer": "the backbone's tokenizer, with the aspects' names and any characters of the data that it lacked",
    "vocabulary": f"the vocabulary: {_FROM_THE_DATA}",
    "lexicon": f"the lexicon of each aspect's summaries: {_FROM_THE_DATA}",
    "topics": f"the lexicon of each aspect's sources: {_FROM_THE_DATA}",
}
_OTHER_ASSET = f"what the model learned beside its weights. It may hold {_FROM_THE_DATA}"


def model_card(header: Mapping[str, Any], needs_trust: Sequence[str], has_weights: bool, with_paths: list[str]) -> str:
    """README.md, in the form that the Hugging Face Hub shows.

    Args:
        header: The content of aspectsum.json.
        needs_trust: The addresses and variables that the model names.
        with_paths: The other files that hold a local path.
    """
    settings = {"model": header["model"], "data": header["data"]}
    backbone = header["model"]["init_args"].get("backbone")
    aspects = header["statistics"]["aspects"]
    paragraphs = [
        _METADATA,
        "# An aspect-based summarizer",
        f"This is a {_code(header['model']['class_path'])} model for the Python library aspectsum."
        + (f" Its backbone is {_code(backbone)}." if is_published(backbone) else "")
        + (f" Its aspects are {_codes(aspects)}." if aspects else ""),
        '```python\nimport aspectsum\n\nmodel = aspectsum.load("hf:OWNER/NAME")  # or the path of this folder\n```',
    ]
    if modules := sorted(set(_outside_modules(settings))):
        paragraphs.append(f"It names classes from {_codes(modules)}, whose code is not here. They need `trust`.")
    if needs_trust:
        paragraphs.append(f"It sends text to a server, so it opens only if `trust` has {_codes(needs_trust)}.")
    places = [*dict.fromkeys(place for place, _ in local_paths(settings)), *with_paths]
    paragraphs += [
        "## What this folder holds",
        "\n".join(f"- {_code(name)}: {content}." for name, content in _files(header, has_weights)),
        f"**It holds local paths**, in {_codes(places)}. `aspectsum save MODEL FOLDER --no_local_paths` writes a copy "
        "without them."
        if places
        else "It holds no local path.",
        "No data file and no key is copied here. A pretrained model that this one is built on keeps its own licence.",
    ]
    return "\n\n".join(paragraphs) + "\n"


def _files(header: Mapping[str, Any], has_weights: bool) -> Iterator[tuple[str, str]]:
    sources = [split for split in ("train", "val", "test", "predict") if split in header["data"]]
    data = f", and the name of its data for {_codes(sources)}" if sources else ""
    yield "aspectsum.json", f"the settings, with the aspects, any seed words, prompt or column names{data}"
    weights = "the weights. A trained network may repeat text that it was trained on"
    yield "weights.safetensors", weights if has_weights else "nothing, since this model has no weights of its own"
    for name in header["assets"]:
        yield f"{name}.json", _ASSETS.get(name, _OTHER_ASSET)
    for name, helper in header["helpers"].items():
        model = _code(name) if is_published(name) else "from a local folder"
        model += f" at the revision {_code(helper['revision'])}" if helper["revision"] else ""
        if "folder" in helper:
            yield f"helpers/{helper['folder']}", f"a copy of the pretrained model {model}"
        else:
            yield "helpers", f"no copy of the pretrained model {model}, which is fetched when it is needed"


def _outside_modules(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict) and not str(settings.get("class_path", "aspectsum.")).startswith("aspectsum."):
        yield str(settings["class_path"]).rpartition(".")[0]
    for inner in settings.values() if isinstance(settings, dict) else settings if isinstance(settings, list) else ():
        yield from _outside_modules(inner)


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(map(_code, texts))


def _code(text: str) -> str:
    """A Markdown code span, in which nothing is a link, an image or HTML. Its fence is longer than any inside it."""
    line = " ".join(printable(whole_characters(text)).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
