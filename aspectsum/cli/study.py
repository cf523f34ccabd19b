"""Train and score each row of a study with each seed, and write its tables and plots.

Finished runs are kept, and the same command goes on where it stopped. Further flags, such as
--trainer.max_epochs 1, are passed to every run. docs/studies.md describes the file.
"""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from aspectsum.cli.options import Parser
from aspectsum.errors import InputError, located
from aspectsum.study.design import read_study
from aspectsum.study.runs import Runs
from aspectsum.study.settings import Settings
from aspectsum.study.sheet import write_sheet
from aspectsum.study.tables import write_tables


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    parser.allow_abbrev = False
    parser.add_argument("study", metavar="STUDY", type=Path, help="a YAML file")
    parser.add_argument("--only", action="append", metavar="ROW", help="run only this row; may be repeated")
    parser.add_argument("--seeds", nargs="+", type=int, metavar="SEED", help="run only these seeds")
    parser.add_argument("--output", type=Path, metavar="FOLDER", help="instead of the study's")
    parser.add_argument("--report", action="store_true", help="run nothing, and write the tables of what is finished")
    sheet = parser.add_argument_group("a blinded sheet for people to rate, from finished runs")
    sheet.add_argument("--sheet", type=Path, metavar="FILE", help="write this CSV file, and its key beside it")
    sheet.add_argument("--evaluation", metavar="NAME", help="whose summaries to take; by default the first")
    sheet.add_argument("--examples", type=int, default=50, help="how many examples to draw; by default 50")
    sheet.add_argument("--aspects", type=int, default=2, help="of each example; by default 2. 0 takes whole summaries")
    options, extra = parser.parse_known_args(arguments)

    study = read_study(options.study, Settings.from_words(extra), options.output)
    with located("--only"):
        rows = study.select(options.only)
    runs = Runs(study)
    if options.seeds:
        runs.add_seeds(options.seeds)
    if options.sheet:
        write_sheet(options.sheet, runs, rows, options.seeds, options.evaluation, options.examples, options.aspects)
        return
    if any(table.plot for table in study.tables) and not importlib.util.find_spec("matplotlib"):
        raise InputError("This study has plots. Install what draws them: pip install 'aspectsum[plots]'.")
    failures = [] if options.report else runs.complete(rows, options.seeds)
    write_tables(runs)
    if failures:
        raise InputError(f"{len(failures)} failed, and the same command tries them again. The first: {failures[0]}")
