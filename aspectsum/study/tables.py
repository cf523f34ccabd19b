"""A study's tables and plots, from the runs that are finished."""

import difflib
import logging
import math
from dataclasses import dataclass, replace
from statistics import fmean

from aspectsum.data.tables.writing import replacing
from aspectsum.metrics.statistics import Sample, interval, paired_p
from aspectsum.study.cells import Cell, literal, markdown_table, write_csv
from aspectsum.study.design import Column, Comparison, Line
from aspectsum.study.results import Result, combine
from aspectsum.study.runs import Runs

log = logging.getLogger(__name__)


@dataclass
class _Score:
    """`examples` names the file of those that it was scored on, if it has a value for each."""

    under: str
    seeds: list[int]
    examples: str | None
    sample: Sample
    interval: tuple[float, float] | None
    p: float | None = None


# For each line, each column's score.
_Grid = list[list[_Score | None]]


def write_tables(runs: Runs) -> None:
    """Each table as Markdown, as CSV and, if it has a plot, as a picture; and a list of the runs."""
    study = runs.study
    for table in (_without_empty_columns(runs, table) for table in study.tables):
        grid = _grid(runs, table)
        path = study.output / "tables" / f"{table.name}.md"
        text = _markdown(runs, table, grid)
        with replacing(path) as file:
            file.write(text)
        write_csv(path.with_suffix(".csv"), _csv(runs, table, grid))
        if table.plot and any(map(any, grid)):
            _plot(runs, table, grid, table.plot)
        print(f"\n{table.name}\n\n{text}", end="")
    listed: list[list[Cell]] = [["row", "seed", "training seconds", "evaluations", "missing", "folder"]]
    for row in study.rows:
        for seed in row.seeds:
            done = [name for name in row.evaluations if runs.result(row, seed, name)]
            names = " ".join(done), " ".join(name for name in row.evaluations if name not in done)
            listed.append([row.name, seed, runs.seconds(row, seed), *names, str(runs.folder(row, seed))])
    write_csv(study.output / "runs.csv", listed)
    print(f"\nTables: {study.output / 'tables'}")


def _without_empty_columns(runs: Runs, table: Comparison) -> Comparison:
    """A column that the study's file asks for stays, even if it is blank."""
    columns = [c for c in table.columns if not c.is_optional or any(_score(runs, line, c) for line in table.lines)]
    return replace(table, columns=columns)


def _grid(runs: Runs, table: Comparison) -> _Grid:
    grid = [[_score(runs, line, column) for column in table.columns] for line in table.lines]
    for column, scores in zip(table.columns, zip(*grid, strict=True), strict=True):
        if not any(scores):
            _warn_of_blank(runs, table, column)
        baseline = scores[table.lines.index(table.baseline)] if table.baseline else None
        for score in filter(None, scores):
            if baseline and score is not baseline and score.examples and score.examples == baseline.examples:
                score.p = paired_p(score.sample, baseline.sample, score.seeds == baseline.seeds)
    return grid


def _results(runs: Runs, line: Line, column: Column) -> dict[int, Result]:
    evaluation = column.evaluation or line.evaluation
    return {seed: result for seed in line.row.seeds if (result := runs.result(line.row, seed, evaluation))}


def _names(line: Line, column: Column) -> dict[str, str]:
    """The scores that a cell may show, each with its prefix."""
    return {f"{under}/{score}".lstrip("/"): under for under in line.under for score in column.scores}


def _score(runs: Runs, line: Line, column: Column) -> _Score | None:
    results = _results(runs, line, column)
    for name, under in _names(line, column).items():
        if results and all(math.isfinite(result.scores.get(name, math.nan)) for result in results.values()):
            examples, sample = combine(list(results.values()), name)
            return _Score(under, list(results), examples, sample, interval(sample))
    return None


def _warn_of_blank(runs: Runs, table: Comparison, column: Column) -> None:
    known = {name for line in table.lines for each in _results(runs, line, column).values() for name in each.scores}
    wanted = next(iter(_names(table.lines[0], column)))
    if close := difflib.get_close_matches(wanted, known, n=1, cutoff=0):
        log.warning(f"Table {table.name}: no row has the score {wanted!r}. The nearest is {close[0]!r}.")


def _facts(runs: Runs, line: Line, scores: list[_Score | None]) -> tuple[str, int, float | None]:
    """A line's prefixes, the fewest seeds behind any of its scores, and its mean training time."""
    found = list(filter(None, scores))
    seconds = [time for seed in line.row.seeds if (time := runs.seconds(line.row, seed)) is not None]
    under = ", ".join(dict.fromkeys(score.under for score in found))
    return under, min((len(score.seeds) for score in found), default=0), fmean(seconds) if seconds else None


def _markdown(runs: Runs, table: Comparison, grid: _Grid) -> str:
    statistics = [_facts(runs, line, scores) for line, scores in zip(table.lines, grid, strict=True)]
    largest = [max((abs(cell.sample.mean) for cell in column if cell), default=0) for column in zip(*grid, strict=True)]
    rows = [["", "Scores", *(literal(column.heading) for column in table.columns), "Seeds", "Training"]]
    for line, scores, (under, seeds, seconds) in zip(table.lines, grid, statistics, strict=True):
        cells = [
            _cell(score, 3 if size <= 1.5 else 2) if score else "" for score, size in zip(scores, largest, strict=True)
        ]
        rows.append([literal(line.name), literal(under), *cells, str(seeds or ""), _duration(seconds)])
    if len({under for under, seeds, _ in statistics if seeds}) < 2:  # they matter where lines differ in them
        rows = [[name, *rest] for name, _, *rest in rows]
    notes = ["Means, with 95% intervals in brackets."]
    if table.baseline and any(score.p for scores in grid for score in scores if score):
        notes.append(f"p is from a paired bootstrap test against {literal(table.baseline.name)}.")
    return f"{markdown_table(rows)}\n{' '.join(notes)}\n"


def _cell(score: _Score, decimals: int) -> str:
    text = f"{score.sample.mean:.{decimals}f}"
    if score.interval and not math.isclose(*score.interval):
        text += f" [{score.interval[0]:.{decimals}f}, {score.interval[1]:.{decimals}f}]"
    return text if score.p is None else f"{text} p={score.p:.3f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _csv(runs: Runs, table: Comparison, grid: _Grid) -> list[list[Cell]]:
    headings = [column.heading + part for column in table.columns for part in ("", " low", " high", " p")]
    rows: list[list[Cell]] = [["row", "scores", "seeds", "training seconds", *headings]]
    for line, scores in zip(table.lines, grid, strict=True):
        rows.append([line.name, *_facts(runs, line, scores)])
        for score in scores:
            rows[-1] += [score.sample.mean, *(score.interval or (None, None)), score.p] if score else [None] * 4
    return rows


def _plot(runs: Runs, table: Comparison, grid: _Grid, plot: str) -> None:
    from aspectsum.report import plots

    def point(score: _Score | None) -> plots.Point:
        low, high = score.interval if score and score.interval else (math.nan, math.nan)
        return score.sample.mean if score else math.nan, low, high

    names = [line.name for line in table.lines]
    series = {column.heading: [point(line[index]) for line in grid] for index, column in enumerate(table.columns)}
    if plot == "bars":
        figure = plots.bars(names, series)
    else:
        values = [line.row.settings.number(plot) for line in table.lines]
        figure = plots.sweep(plot, [math.nan if value is None else value for value in values], names, series)
    plots.save(figure, runs.study.output / "tables" / f"{table.name}.png")
