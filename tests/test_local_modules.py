"""The working directory is searched for the user's own classes, and for nothing else."""

import importlib.util
import multiprocessing
import os
import subprocess
import sys

import jsonargparse
import pytest

from aspectsum.local_modules import from_working_directory
from aspectsum.specs import Configurable, find_class


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("from my_base import Configurable\nclass Part(Configurable): pass\n")
    (tmp_path / "my_base.py").write_text("from aspectsum.specs import Configurable\n")
    (tmp_path / "stray.py").write_text("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    yield
    for name in ("mine", "my_base"):
        sys.modules.pop(name, None)


def test_a_trusted_module_is_found_with_what_it_imports():
    with from_working_directory():
        assert find_class("mine.Part", ["mine"]).__module__ == "mine"


def test_a_module_named_in_a_flag_is_found():
    parser = jsonargparse.ArgumentParser(exit_on_error=False)
    parser.add_argument("--part", type=Configurable)
    with from_working_directory():
        assert parser.parse_args(["--part", "mine.Part"]).part.class_path == "mine.Part"


def test_a_library_that_looks_for_an_optional_package_finds_no_local_file():
    with from_working_directory():
        assert importlib.util.find_spec("stray") is None
        with pytest.raises(ImportError):
            import stray  # noqa: F401
        child = subprocess.run([sys.executable, "-c", "import stray"], capture_output=True, text=True)
    assert "No module named 'stray'" in child.stderr
    assert "ASPECTSUM_MODULE_DIRECTORY" not in os.environ


def test_a_spawned_worker_can_unpickle_the_users_class():
    with from_working_directory():
        arguments = Configurable, find_class("mine.Part", ["mine"])
        worker = multiprocessing.get_context("spawn").Process(target=issubclass, args=arguments)
        worker.start()
        worker.join()
    assert worker.exitcode == 0


def test_running_the_package_as_a_module_does_not_search_the_directory(tmp_path):
    (tmp_path / "argparse.py").write_text("raise SystemExit('the stray file ran')")
    done = subprocess.run([sys.executable, "-m", "aspectsum", "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
