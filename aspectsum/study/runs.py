"""Training and evaluating what a study still lacks.

A folder is named by the hash of its settings, so a change of settings gives a new folder, and rows that are
trained alike share one. Its record.json has the hashes of the files that it read, and says when it is finished.
"""

import functools
import hashlib
import json
import logging
import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from aspectsum.data.tables.files import digest_of
from aspectsum.data.tables.readers import read_examples, write_examples
from aspectsum.data.tables.writing import free_name
from aspectsum.errors import InputError
from aspectsum.study import process
from aspectsum.study.design import Row, Scoring, Study
from aspectsum.study.results import Result, best_aspect, read_json, under_every_aspect, write_json
from aspectsum.study.settings import Settings

log = logging.getLogger(__name__)

_RECORD = "record.json"


@dataclass
class _Run:
    row: Row
    seed: int
    folder: Path
    evaluations: dict[str, None] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.row.name}, seed {self.seed}"


class Runs:
    """The folders under a study's output."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.examples_folder = study.output / "examples"
        self._digest = functools.cache(self._read_digest)
        self._result = functools.cache(Result)
        known = {path.name.rpartition("-")[2]: path for path in sorted(study.output.glob("runs/*-*"))}
        self._folders = {}
        for row in study.rows:
            key, name = row.settings.key(), re.sub(r"\W+", "_", row.name.lower())[:40]
            self._folders[row.name] = known.setdefault(key, study.output / "runs" / f"{name}-{key}")

    def folder(self, row: Row, seed: int) -> Path:
        return self._folders[row.name] / f"seed_{seed}"

    def add_seeds(self, seeds: Sequence[int]) -> None:
        """Give every row these seeds too, and any other that it was run with, so that no table loses one."""
        for row in self.study.rows:
            names = (path.name.removeprefix("seed_") for path in self._folders[row.name].glob("seed_*"))
            row.seeds = sorted({*row.seeds, *seeds, *(int(name) for name in names if name.isdecimal())})

    def seconds(self, row: Row, seed: int) -> float | None:
        """How long `fit` took, if it is finished."""
        record = self._current(self.folder(row, seed))
        return record["seconds"] if record.get("finished") else None

    def result(self, row: Row, seed: int, evaluation: str) -> Result | None:
        """None unless it is finished, and none of its files has changed since."""
        folder = self._evaluation_folder(self.folder(row, seed), evaluation)
        finished = self.seconds(row, seed) is not None and self._current(folder).get("finished")
        return self._result(folder) if finished else None

    def complete(self, rows: Sequence[Row], seeds: Sequence[int] | None = None) -> list[str]:
        """Run what is missing, one seed of every row before the next seed. Returns what failed, and why."""
        runs: dict[Path, _Run] = {}
        pairs = [(seed, row) for row in rows for seed in seeds or row.seeds]
        for seed, row in sorted(pairs, key=lambda pair: pair[0]):
            folder = self.folder(row, seed)
            runs.setdefault(folder, _Run(row, seed, folder)).evaluations |= dict.fromkeys(row.evaluations)
        failures: list[str] = []
        queue = [(run, False) for run in runs.values()]
        for run, wait in queue:  # a run that another process has goes to the end, and is then waited for
            run.folder.parent.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(run.folder.with_suffix(".lock"), blocking=wait):
                    failures += self._complete(run)
            except Timeout:
                log.info(f"{run}: another process is running it.")
                queue.append((run, True))
        return failures

    def _complete(self, run: _Run) -> list[str]:
        missing = [name for name in run.evaluations if not self.result(run.row, run.seed, name)]
        failures = []
        if missing and (self.seconds(run.row, run.seed) is None or not (run.folder / "model").exists()):
            try:
                self._train(run)
            except InputError as error:
                return [_report(f"{run}: {error}")]
        if self.study.keep != "checkpoints":
            for checkpoint in list(run.folder.rglob("*.ckpt*")):  # with any that a kill left half written
                checkpoint.unlink()
        for name in missing:
            try:
                self._evaluate(run, name)
            except InputError as error:
                failures.append(_report(f"{run}, {name}: {error}"))
        sharing = [row for row in self.study.rows if self.folder(row, run.seed) == run.folder and run.seed in row.seeds]
        scored = all(self.result(row, run.seed, name) for row in sharing for name in row.evaluations)
        if self.study.keep == "scores" and scored:
            shutil.rmtree(run.folder / "model", ignore_errors=True)
        return failures

    def _train(self, run: _Run) -> None:
        record = self._current(run.folder)
        if not record and run.folder.exists():
            moved = run.folder.rename(free_name(run.folder, ".stale_"))
            log.info(f"{run}: its files have changed, so it starts anew. The earlier run is now {moved}.")
        last = max(run.folder.rglob("last.ckpt"), key=lambda path: path.stat().st_mtime, default=None)
        seconds, resume = 0.0, []
        if last and not record.get("finished"):  # the time after that checkpoint was lost, and does not count
            seconds = record["seconds"] + max(0, last.stat().st_mtime - record["started"])
            resume = [f"--ckpt_path={last}"]
        inputs = self._digests(run.row.settings.inputs(without=("data.test", "data.predict")))
        words = ["fit", *run.row.settings.words(), *_common_words(run, run.folder), *resume]
        process.prepare()
        record = {"command": words, "inputs": inputs, "seconds": seconds, "started": time.time()}
        write_json(run.folder / _RECORD, record)
        log.info(f"\n{run}: {'resuming' if resume else 'training'}")
        process.execute(words)
        if not (run.folder / "model").exists():
            raise InputError("fit saved no model.")
        seconds += time.time() - record["started"]
        write_json(run.folder / _RECORD, record | {"seconds": seconds, "finished": True})

    def _evaluate(self, run: _Run, name: str) -> None:
        evaluation, folder = self.study.evaluations[name], self._evaluation_folder(run.folder, name)
        shutil.rmtree(folder, ignore_errors=True)
        inputs = self._digests((run.row.settings + evaluation.settings).inputs())
        places = {"folder": str(folder), "examples_folder": str(self.examples_folder)}
        recorder = json.dumps({"class_path": "aspectsum.study.recorder.Recorder", "init_args": places})
        words = [*_evaluation_words(run, evaluation, folder), f"--model.metrics.study={recorder}"]
        log.info(f"\n{run}: {name}")
        process.execute(words)
        if evaluation.best_aspect and Result(folder).has_summaries:
            self._score_best_aspect(run, evaluation, folder)
        write_json(folder / _RECORD, {"command": words, "inputs": inputs, "finished": True})

    def _score_best_aspect(self, run: _Run, evaluation: Scoring, folder: Path) -> None:
        plans = Result(folder).recorded
        recorded = plans.get("own_plan") or plans["given_plan"]
        examples, every = read_examples(self.examples_folder / recorded["examples"]), folder / "every_aspect"
        if recorded["aspects"]:
            log.info(f"\n{run}: writing every aspect. The scores that this prints are not used.")
            path = every / "examples.jsonl"
            write_examples(path, under_every_aspect(examples, recorded["aspects"]))
            data = [f"--data.{evaluation.split}={path}", "--data.test_sample=null"]
            only_given = ["--plan=given"] if run.row.settings.takes("model.scored_plans") else []
            process.execute([*_evaluation_words(run, evaluation, every), *data, *only_given])
            path.unlink()
        _, predictions = Result(every if recorded["aspects"] else folder).predictions()
        values = best_aspect(predictions, examples, recorded.get("references", "best"))
        write_json(folder / "values.best_aspect.json", recorded | {"values": values})

    def _evaluation_folder(self, run: Path, name: str) -> Path:
        evaluation = self.study.evaluations[name]
        kind = Settings.of({"split": evaluation.split, "best_aspect": evaluation.best_aspect})
        key = (evaluation.settings + kind).key()
        return next(run.glob(f"*-{key}"), run / f"{name}-{key}")

    def _current(self, folder: Path) -> dict[str, Any]:
        """A folder's record, or nothing if a file has changed. Tables can be made where the data is not."""
        record = read_json(folder / _RECORD)
        now = self._digests([path for path in map(Path, record.get("inputs", ())) if path.exists()])
        return record if now.items() <= record.get("inputs", {}).items() else {}

    def _digests(self, paths: Sequence[Path]) -> dict[str, str]:
        return {str(path): self._digest(path) for path in paths}

    def _read_digest(self, path: Path) -> str:
        """Of the content, since a copy or a checkout changes a file's time."""
        digest, output = hashlib.sha256(), self.study.output.resolve()
        inside = path.is_dir() and output.is_relative_to(path.resolve())
        for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
            name = each.relative_to(path)
            hidden = any(part.startswith(".") for part in name.parts)
            if each.is_file() and not hidden and not (inside and each.resolve().is_relative_to(output)):
                digest.update(bytes(name) + digest_of(each))
        return digest.hexdigest()


def _evaluation_words(run: _Run, evaluation: Scoring, folder: Path) -> list[str]:
    return [
        "test" if evaluation.split == "test" else "validate",
        f"--ckpt_path={run.folder / 'model'}",
        *(run.row.settings.machine() + evaluation.settings.usable_by(run.row.settings)).words(),
        *_common_words(run, folder),
    ]


def _common_words(run: _Run, folder: Path) -> list[str]:
    trust = [f"--trust={name}" for name in run.row.settings.trusted()]
    return [*trust, f"--seed_everything={run.seed}", f"--trainer.default_root_dir={folder}"]


def _report(failure: str) -> str:
    log.error(f"Failed: {failure}")
    return failure
