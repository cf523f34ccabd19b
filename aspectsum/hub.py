"""Finding a pretrained model's files: in a folder, in the local cache, or on the Hugging Face Hub."""

import contextlib
import json
import logging
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import (
    HFValidationError,
    OfflineModeIsEnabled,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)

from aspectsum.errors import InputError, first_line

log = logging.getLogger(__name__)

#: Keywords for a model's `from_pretrained`, so that it runs no code from the Hub. Without them, transformers
#: downloads kernels on a GPU, and so does a configuration that names one as its attention.
NO_REMOTE_CODE: dict[str, Any] = {
    "trust_remote_code": False,
    "use_kernels": False,
    "attn_implementation": None,
    "experts_implementation": None,
}

_TIMEOUT_SECONDS = 5
# A model's files lie at the top of its repository, or in a folder of sentence-transformers such as `1_Pooling`.
_PLACE = r"(\d+_\w+/)?"
_SETTINGS_AND_VOCABULARY = re.compile(_PLACE + r"[^/]+\.(json|txt|model|spm|codes|jinja)")
_SAFETENSORS = re.compile(_PLACE + r"model(-\d+-of-\d+)?\.safetensors")
_TORCH_WEIGHTS = re.compile(_PLACE + r"pytorch_model(-\d+-of-\d+)?\.bin")
_SAVED_NAME = re.compile(r"hf:/*(?P<name>[\w.-]+/[\w.-]+)(?:@(?P<revision>\S+))?")
_SAVED_FILE = re.compile(
    rf"[^/]+\.(json|safetensors)|helpers/[^/]+/({_SETTINGS_AND_VOCABULARY.pattern}|{_SAFETENSORS.pattern}"
    rf"|{_TORCH_WEIGHTS.pattern})"
)
_COMMIT = re.compile(r"[\da-f]{40}")


@dataclass(frozen=True)
class ModelFolder:
    """A model on the local disk. `revision` is its commit on the Hub, or None for a folder of the user's."""

    path: Path
    revision: str | None


def fetch(name: str | Path, revision: str | None = None, expected: Collection[str] = ()) -> ModelFolder:
    """Find the model `name`, which is a folder or a Hub id. The network is used only if the cache lacks the model.

    A download takes the settings, the vocabulary and one copy of the weights. It never takes code.

    Args:
        revision: A commit, branch or tag. By default, the main branch as it was when it was cached.
        expected: Files that transformers leaves out of the cache, such as sentence-transformers' `modules.json`.
            If one is missing, the Hub is asked for it. A model that has no such file is still returned.
    """
    if Path(name).expanduser().is_dir():
        return ModelFolder(Path(name).expanduser(), None)
    folder = _cached(str(name), revision)
    if folder is None or not all((folder / file).exists() for file in expected):
        try:
            folder = _download(str(name), revision)
        except Exception as error:  # the HTTP client's errors have no base class in common with the Hub's
            if folder is None:
                raise InputError(_refusal(str(name), revision, error)) from error
    return ModelFolder(folder, folder.name)


def fetch_saved(source: str, header: str) -> Path:
    """The cached copy of the saved folder that `hf:OWNER/NAME` or `hf:OWNER/NAME@REVISION` names. It takes no code.

    A branch or a tag may have moved, so the Hub is asked first. A commit that is in the cache needs no network.

    Args:
        header: The file that marks a saved folder. It is downloaded last, so a copy that has it is whole.
    """
    if not (match := _SAVED_NAME.fullmatch(source)):
        raise InputError("a model on the Hub is named hf:OWNER/NAME or hf:OWNER/NAME@REVISION.")
    name, revision = match["name"], match["revision"]
    cached = None
    try:
        if isinstance(file := huggingface_hub.try_to_load_from_cache(name, header, revision=revision), str):
            cached = Path(file).parent
            if _COMMIT.fullmatch(revision or "") and any(cached.glob("*.safetensors")):
                return cached
        listing = huggingface_hub.model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
        files = [file.rfilename for file in listing.siblings or [] if _SAVED_FILE.fullmatch(file.rfilename)]
        if header in files:
            files.remove(header)
            huggingface_hub.snapshot_download(name, revision=listing.sha, allow_patterns=files)
            return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=[header]))
    except Exception as error:  # as in `fetch`
        if cached is None or isinstance(error, RevisionNotFoundError):
            raise InputError(_refusal(name, revision, error)) from error
        if not isinstance(error, OfflineModeIsEnabled):
            log.warning(f"Using the cached commit {cached.name[:8]} of {name}. The Hub failed: {first_line(error)}")
        return cached
    raise InputError(f"it has no {header}, so aspectsum did not save it. A plain model can be a backbone of Salas.")


@contextlib.contextmanager
def no_weight_bars() -> Iterator[None]:
    """transformers draws a bar whenever it reads or writes weights, even into a log. Downloads keep theirs."""
    from transformers.utils.logging import set_tqdm_hook

    outer = set_tqdm_hook(lambda make, arguments, keywords: make(*arguments, **keywords | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(outer)


def needed_files(files: Collection[str]) -> tuple[list[str], list[str]]:
    """Of the paths in a model's folder, those of its settings and vocabulary, and those of one copy of its weights."""
    weights = list(filter(_SAFETENSORS.fullmatch, files)) or list(filter(_TORCH_WEIGHTS.fullmatch, files))
    return list(filter(_SETTINGS_AND_VOCABULARY.fullmatch, files)), weights


def _cached(name: str, revision: str | None) -> Path | None:
    """The model's folder in the cache, unless the tokenizer or some of the weights are missing from it."""
    try:
        config = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
    except HFValidationError:
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_tokenizer = any(folder.glob("tokenizer*")) or any(folder.glob("vocab*")) or any(folder.glob("*.model"))
    has_weights = _has_weights(folder, "model.safetensors") or _has_weights(folder, "pytorch_model.bin")
    return folder if has_tokenizer and has_weights else None


def _has_weights(folder: Path, file: str) -> bool:
    index = folder / f"{file}.index.json"
    files = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else [file]
    return all((folder / file).exists() for file in set(files))


def _download(name: str, revision: str | None) -> Path:
    # This request is tried once and has a time limit. The downloads would try again for minutes.
    listing = huggingface_hub.model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
    small, weights = needed_files([file.rfilename for file in listing.siblings or []])
    # The weights come last, so that an interrupted download does not pass for a whole model.
    folder = Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=small))
    huggingface_hub.snapshot_download(name, revision=folder.name, allow_patterns=weights)
    return folder


def _refusal(name: str, revision: str | None, error: Exception) -> str:
    if isinstance(error, HFValidationError | RepositoryNotFoundError):
        return f"{name!r} is neither a folder nor a model on the Hub. For a private model, run `hf auth login` first."
    if isinstance(error, RevisionNotFoundError):
        return f"The model {name!r} has no revision {revision!r} on the Hub."
    cause = first_line(error)
    command = f"hf download {name}" + (f" --revision {revision}" if revision else "")
    return (
        f"The model {name!r} is not in the local cache, and could not be downloaded ({cause}).\n"
        f"Where there is a network, run `{command}`. To copy it here, add `--local-dir FOLDER` and name that folder."
    )
