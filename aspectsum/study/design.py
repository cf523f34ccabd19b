"""A study's file: what to run, and what to show. All of it is checked before anything runs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aspectsum.configs import find_config, load_yaml
from aspectsum.data.tables.files import read_document
from aspectsum.errors import InputError, located, require_one_of
from aspectsum.metrics.rouge import ROUGE_HEADINGS
from aspectsum.study.settings import Settings

_DEFAULT_COLUMNS = {heading: score for score, heading in ROUGE_HEADINGS.items()} | {"Words": "words"}
# A table with the default columns also has those of these that any of its rows has.
_OPTIONAL_COLUMNS = {
    "Fixed text's ROUGE-1": "fixed_text/rouge1",
    "Specific": "specific",
    "Aspect accuracy": "aspect_accuracy",
    "Support": "support",
    "Quoted": "quoted",
    "Unchecked ROUGE-1": "unchecked/rouge1",
}


@dataclass
class Row:
    """A system to train. `group` is its name in the file, which a sweep's rows share."""

    name: str
    group: str
    settings: Settings
    seeds: list[int]
    evaluations: list[str]


@dataclass
class Scoring:
    """An entry of `evaluations`: one way to score a trained model."""

    split: str
    settings: Settings
    best_aspect: bool


@dataclass
class Line:
    """A line of a table. `under` holds the prefixes of its scores, of which the first that exists is taken."""

    name: str
    row: Row
    evaluation: str
    under: list[str]


@dataclass
class Column:
    """The first of `scores` that exists, from `evaluation` or else from the line's."""

    heading: str
    scores: list[str]
    evaluation: str | None
    is_optional: bool = False


@dataclass
class Comparison:
    """An entry of `tables`. `plot` is "bars", or the setting to plot against."""

    name: str
    lines: list[Line]
    columns: list[Column]
    baseline: Line | None
    plot: str | None


@dataclass
class Study:
    output: Path
    keep: str
    rows: list[Row]
    evaluations: dict[str, Scoring]
    tables: list[Comparison] = field(default_factory=list)

    def select(self, names: Sequence[str] | None) -> list[Row]:
        """The named rows, or all. A sweep's name stands for all its rows."""
        for name in names or ():
            require_one_of(dict.fromkeys(each for row in self.rows for each in (row.group, row.name)), row=name)
        return [row for name in names for row in self.rows if name in (row.name, row.group)] if names else self.rows


def read_study(path: Path, extra: Settings, output: Path | None = None) -> Study:
    """`extra` and `output` come from the command line, and beat the file."""
    text = read_document(path)
    with located(str(path)):
        keys = "output seeds split keep config set rows evaluations baseline tables"
        top = _mapping(load_yaml(text, strict=True), keys)
        keep, split = top.get("keep", "models"), top.get("split", "test")
        require_one_of(("checkpoints", "models", "scores"), keep=keep)
        evaluations = {}
        for name, entry in _named_files(top.get("evaluations") or {str(split): {}}).items():
            with located(f"evaluation {name!r}"):
                given = _mapping(entry, "split config set best_aspect")
                require_one_of(("val", "test"), split=given.get("split", split))
                settings = _settings(given, path.parent) + extra.for_evaluation()
                evaluations[name] = Scoring(given.get("split", split), settings, bool(given.get("best_aspect")))
        rows = _rows(top, path.parent, list(evaluations))
        _add_flags(rows, extra)
        study = Study(output or Path(str(top.get("output") or Path("runs", path.stem))), keep, rows, evaluations)
        plans = {
            f"{name}_{plan}": {"evaluation": name, "under": plan}
            for name in evaluations
            for plan in ("given_plan", "own_plan")
        }
        for name, entry in _named_files(top.get("tables") or plans).items():
            with located(f"table {name!r}"):
                study.tables.append(_table(name, entry, study, top.get("baseline")))
        return study


def _rows(top: dict[str, Any], folder: Path, evaluations: list[str]) -> list[Row]:
    if not (top.get("rows") and isinstance(top["rows"], list)):
        raise InputError("rows must be a list of systems, as in [{name: mine, config: mine.yaml}].")
    rows, shared = [], _settings(top, folder)
    for number, entry in enumerate(top["rows"], start=1):
        with located(f"row {number}"):
            given = _mapping(entry, "name config set sweep seeds evaluations")
            if "name" not in given:
                raise InputError("it needs a name.")
            name, settings = str(given["name"]), shared + _settings(given, folder)
            numbers = _list(given.get("seeds", top.get("seeds", 0)))
            if not numbers or not all(isinstance(seed, int) for seed in numbers):
                raise InputError(f"seeds must be a list of whole numbers, not {numbers!r:.60}.")
            scored = _texts(given.get("evaluations")) or evaluations
            for each in scored:
                require_one_of(evaluations, evaluation=each)
            if len(sweep := _mapping(given.get("sweep"))) > 1:
                raise InputError("a sweep has one setting. Give each its own row.")
            variants = [(f"{name} {value}", {key: value}) for key, values in sweep.items() for value in _list(values)]
            for label, change in variants or [(name, {})]:
                rows.append(Row(label, name, settings + Settings.of(change), sorted(set(numbers)), scored))
    _require_distinct([row.name for row in rows])
    return rows


def _add_flags(rows: list[Row], extra: Settings) -> None:
    """A flag that only some models have goes to those. One that none has goes to all, and is refused there."""
    for flag in extra.flags:
        for row in [row for row in rows if row.settings.takes(flag[0])] or rows:
            row.settings += Settings((flag,))


def _settings(entry: dict[str, Any], folder: Path) -> Settings:
    configs = tuple(("config", str(find_config(name, folder))) for name in _texts(entry.get("config")))
    settings = Settings(configs) + Settings.of(_mapping(entry.get("set")))
    settings.values()  # a missing file shows now
    return settings


def _table(name: str, entry: Any, study: Study, default_baseline: Any) -> Comparison:
    table = _mapping(entry, "rows columns evaluation under baseline plot")
    evaluation = str(table.get("evaluation", next(iter(study.evaluations))))
    lines = []
    for item in _list(table.get("rows")) or [row.name for row in study.rows]:
        line = table | _mapping(item if isinstance(item, dict) else {"row": item}, "name row evaluation under")
        for row in study.select([str(line.get("row", line.get("name")))]):
            label, under = str(line.get("name", row.name)), _texts(line.get("under")) or [""]
            lines.append(Line(label, row, str(line.get("evaluation", evaluation)), under))
    _require_distinct([line.name for line in lines])

    wanted = table.get("columns") or _DEFAULT_COLUMNS
    columns = []
    for heading, item in (wanted if isinstance(wanted, dict) else {each: each for each in _texts(wanted)}).items():
        column = _mapping(item if isinstance(item, dict) else {"score": item}, "score evaluation")
        evaluation_name = str(column["evaluation"]) if "evaluation" in column else None
        columns.append(Column(str(heading), _texts(column.get("score", heading)), evaluation_name))
    if not table.get("columns"):
        columns += [Column(heading, [score], None, is_optional=True) for heading, score in _OPTIONAL_COLUMNS.items()]
    for each in (*(line.evaluation for line in lines), *(column.evaluation for column in columns)):
        require_one_of(study.evaluations, evaluation=each or evaluation)

    by_name = {line.name: line for line in lines}
    if table.get("baseline") is not None:
        require_one_of(by_name, baseline=str(table["baseline"]))
    if default_baseline is not None:
        require_one_of([row.name for row in study.rows], baseline=str(default_baseline))
    plot = str(table["plot"]) if table.get("plot") else None
    if plot and plot != "bars" and not any(line.row.settings.number(plot) is not None for line in lines):
        raise InputError(f"plot must be bars, or a setting that the rows give as a number, not {plot!r}.")
    return Comparison(name, lines, columns, by_name.get(str(table.get("baseline", default_baseline))), plot)


def _mapping(value: Any, keys: str = "") -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise InputError(f"expected a mapping such as {{key: value}}, not {value!r:.60}.")
    mapping = {str(key): item for key, item in (value or {}).items()}
    for key in mapping if keys else ():
        require_one_of(keys.split(), key=key)
    return mapping


def _named_files(value: Any) -> dict[str, Any]:
    for name in (mapping := _mapping(value)):
        if not re.fullmatch(r"\w[\w-]*", name):
            raise InputError(f"{name!r} names a file, so it may hold only letters, digits, _ and -.")
    return mapping


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _texts(value: Any) -> list[str]:
    return list(map(str, _list(value)))


def _require_distinct(names: list[str]) -> None:
    [(name, count)] = Counter(names).most_common(1)
    if count > 1:
        raise InputError(f"{count} rows are named {name!r}. Give each its own name.")
