"""Importing the user's own modules from the working directory, and nothing else from there.

Libraries try to import many optional packages. With the directory on `sys.path`, any file in it that happened
to have such a name would be run.
"""

import contextlib
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FrameType

# It is in the environment so that a worker process can unpickle the user's classes.
_DIRECTORY = "ASPECTSUM_MODULE_DIRECTORY"
# Where a class that the user has named is imported: from a flag or a config, with --trust, and in a worker.
_CLASS_IMPORTERS = {("jsonargparse", "import_object"), ("aspectsum", "find_class"), ("multiprocessing", "_main")}
_IMPORT_MACHINERY = {"importlib", "_frozen_importlib", "_frozen_importlib_external"}


@contextlib.contextmanager
def from_working_directory() -> Iterator[None]:
    """Inside it, a class that the user names may be in the working directory, and so may what its module imports."""
    settings = {_DIRECTORY: str(Path.cwd())}
    if not is_source_tree():
        settings["PYTHONSAFEPATH"] = "1"  # a child process is started with -m or -c, which would search it first
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            os.environ.pop(name, None)
        os.environ.update(before)


def is_source_tree() -> bool:
    """Whether this package itself runs from the working directory, which must then stay on the path."""
    return Path(__file__).resolve().parents[1] == Path.cwd().resolve()


class _Finder:
    """Python asks it last, so it hides no installed module."""

    def __init__(self) -> None:
        self.found: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if path is not None or _DIRECTORY not in os.environ:
            return None
        callers = ((_package(frame), frame.f_code.co_name) for frame, _ in traceback.walk_stack(sys._getframe(1)))
        package, function = next((caller for caller in callers if caller[0] not in _IMPORT_MACHINERY), ("", ""))
        if package not in self.found and (package, function) not in _CLASS_IMPORTERS:
            return None
        if spec := PathFinder.find_spec(name, [os.environ[_DIRECTORY]]):
            self.found.add(name)
        return spec


def _package(frame: FrameType) -> str:
    return frame.f_globals.get("__name__", "").partition(".")[0]


sys.meta_path.append(_Finder())
