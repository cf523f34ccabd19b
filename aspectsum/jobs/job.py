"""Summarizing many inputs, for `summarize` and `predict`: results go to disk as they are made, and a job resumes."""

import contextlib
import hashlib
import importlib.metadata
import itertools
import json
import logging
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aspectsum.data.example import Example, Summary
from aspectsum.data.tables.files import digest_of, files_in
from aspectsum.data.tables.readers import Input
from aspectsum.data.tables.results import OtherText, write_results
from aspectsum.errors import InputError, SetupError
from aspectsum.jobs.journal import Inputs, Journal
from aspectsum.progress import counter, no_bars
from aspectsum.specs import to_spec

if TYPE_CHECKING:  # a table's mistakes are reported before PyTorch is imported
    from aspectsum.models.system import System

log = logging.getLogger(__name__)

_DISCOVERY_SAMPLE = {"documents": 2_000, "characters": 500_000}
_SECONDS_BETWEEN_REPORTS = 60


class Job(contextlib.ExitStack):
    """One model on one source. Any process may `summarize` a chunk, and one of them keeps the results.

    Args:
        request: The aspects of every input that names none, in a form that the model takes.
        extract: Choose source sentences instead of writing.
    """

    def __init__(
        self, model: "System", inputs: Inputs, request: Any, absent: Any = "skip", extract: bool = False
    ) -> None:
        super().__init__()
        self.model, self.inputs, self._absent, self._extract = model, inputs, absent, extract
        self._request = request
        self._is_finished = self._can_work = False
        self._warned: set[tuple[str, int]] = set()
        discover: Any = getattr(model, "discover", None)
        if discover and inputs.need_aspects and not (self._request or model.aspects):
            # Once for the whole source, so that all its inputs are summarized by the same aspects.
            if sample := inputs.sample(**_DISCOVERY_SAMPLE):
                self._request = discover(sample)
            if not self._request:
                raise InputError("There is too little text to discover aspects in. Name them with --aspect.")
            log.info(f"Discovered the aspects: {', '.join(self._request)}.")

    def summarize(self, chunk: Sequence[Input]) -> list[Summary]:
        with no_bars(), _each_warning_once(self._warned):
            made = iter(self._summarize([item for item in chunk if isinstance(item, Example)]))
        return [next(made) if isinstance(item, Example) else item for item in chunk]

    def start(self, output: Path | None, model_path: Path | None, settings: object = None, bar: bool = True) -> int:
        """Open the journal of `output`, and return how many chunks an earlier run of this job has done.

        Args:
            settings: Anything else that the summaries depend on.
        """
        # Without a file to write, there is nothing to resume.
        fingerprint = self._fingerprint(model_path, settings) if output else ""
        output = output or Path(self.enter_context(tempfile.TemporaryDirectory())) / "summaries"
        self._journal = Journal(output, fingerprint)
        self.callback(lambda: self._journal.close(self._is_finished))
        has_server = self.model.writer and self.model.writer.needs_trust()  # which may have mended since
        retried = (isinstance(item, Example) for item in self.inputs) if has_server else itertools.repeat(False)
        chunks = self._journal.resume(self.inputs.chunk_sizes, retried)
        if done := sum(self.inputs.chunk_sizes[:chunks]):
            log.info(f"Resuming: {done:,} of {len(self.inputs):,} inputs are in {self._journal.path}.")
        self.bar = self.enter_context(counter("Summarizing", len(self.inputs), initial=done, shown=bar))
        self._done, self._reported = done, time.monotonic() if bar and self.bar.disable else math.inf
        return chunks

    def keep(self, summaries: Sequence[Summary]) -> None:
        """Add a chunk's results to the journal. A log file gets a line now and then in the place of the bar."""
        self._journal.add(summaries)
        self.bar.update(len(summaries))
        self._done += len(summaries)
        if time.monotonic() > self._reported + _SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            log.info(f"Summarized {self._done:,} of {len(self.inputs):,} inputs.")

    def results(self) -> Iterator[tuple[Example | None, Summary]]:
        """Each summary after its input, if that could be read."""
        for summary, item in zip(self._journal, self.inputs, strict=False):
            if isinstance(item, Example):
                summary.documents = item.given
            yield (item if isinstance(item, Example) else None), summary

    def write(self, output: Path) -> None:
        self.bar.close()
        write_results(output, self.results, () if self._request else self.model.aspects)

    def finish(self) -> None:
        """Say what failed and what fell under no aspect. The journal goes when the job is closed."""
        self.bar.close()
        self._is_finished = True
        failed, first_error, other = 0, None, OtherText()
        for example, summary in self.results():
            failed, first_error = failed + bool(summary.error), first_error or summary.error
            other.add(example, summary)
        if other.share is not None:
            about = f" Its commonest topics: {', '.join(other.topics)}." if other.topics else ""
            log.info(f"{other.share:.0%} of the text is under no aspect.{about}")
        message = f"{failed:,} of {len(self.inputs):,} inputs could not be summarized. The first: {first_error}"
        if failed == len(self.inputs):
            raise InputError(message)
        if failed:
            log.warning(message)

    def _summarize(self, examples: Sequence[Example]) -> list[Summary]:
        """A chunk that the model refuses is halved, until the inputs that cause it stand alone."""
        try:
            return self._call_model(examples) if examples else []
        except SetupError:
            raise
        except InputError as error:
            refusal = str(error)
        if not self._can_work:  # if the model or the request is at fault, this ends the job
            self._call_model([Example("It is good.", origin="--aspect" if self._request else "any input")])
            self._can_work = True
        if half := len(examples) // 2:
            return self._summarize(examples[:half]) + self._summarize(examples[half:])
        return [Summary([], id=examples[0].id, error=refusal)]

    def _call_model(self, examples: Sequence[Example]) -> list[Summary]:
        if not self._extract:
            return self.model.summarize_many(examples, self._request, absent=self._absent)
        summaries = [self.model.extract(e.given, e.aspects or self._request, absent=self._absent) for e in examples]
        for summary, example in zip(summaries, examples, strict=True):
            summary.id = example.id
        return summaries

    def _fingerprint(self, model_path: Path | None, settings: object) -> str:
        files = files_in(model_path) if model_path and model_path.exists() else []
        steps = to_spec([self.model.scorer, self.model.selector, self.model.writer, self.model.checker])
        model = to_spec(self.model), steps, [digest_of(file).hex() for file in files], self.model.device.type
        job = self.inputs.digest, self._request, self._absent, self._extract, settings
        described = json.dumps([importlib.metadata.version("aspectsum"), model, job], default=str)
        return hashlib.sha256(described.encode()).hexdigest()


@contextlib.contextmanager
def _each_warning_once(seen: set[tuple[str, int]]) -> Iterator[None]:
    """A model warns at every call, and a job makes hundreds."""
    handlers = list(logging.getLogger("aspectsum").handlers)

    def is_new(record: logging.LogRecord) -> bool:
        known = (place := (record.pathname, record.lineno)) in seen
        seen.add(place)
        if record.levelno >= logging.WARNING:
            record.msg = f"{record.msg} (This is about one chunk of the inputs, and is not repeated for others.)"
        return not known

    for handler in handlers:
        handler.addFilter(is_new)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_new)
