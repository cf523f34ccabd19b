"""The table of scores that `test`, `validate` and `score` print."""

import re
from collections.abc import Iterator, Mapping, Sequence

from aspectsum.metrics.controls import CONTROLS, verdict
from aspectsum.metrics.rouge import ROUGE_HEADINGS
from aspectsum.text.strings import printable

_SHARES = "aspect_accuracy reference_aspect_accuracy structure reference_structure on_aspect support quoted replaced"
_OF_SEGMENTS = "pk window_diff word_accuracy sentence_accuracy"
# In a table that would be too wide, these get a section of their own.
_BEYOND_ROUGE = ["specific", *_SHARES.split()]
_DECIMALS = {"count": 0} | dict.fromkeys(f"{_SHARES} {_OF_SEGMENTS}".split(), 3)  # they run from 0 to 1
_WIDTH = 120
_CONTROL_ROW = re.compile(rf"(\w+/)?({'|'.join(CONTROLS)})(/per_aspect)?")

# For each row, the text of each column.
_Rows = dict[str, dict[str, str]]


def score_table(scores: Mapping[str, float]) -> str:
    """A table of scores named "row/column". It ends with the controls, and with how the model compares with each."""
    rows: _Rows = {}
    for name, value in scores.items():
        row, _, column = name.rpartition("/")
        rows.setdefault(row, {})[column] = f"{value:.{_DECIMALS.get(column, 2)}f}"
    controls = {row: rows.pop(row) for row in list(rows) if _CONTROL_ROW.fullmatch(row) and "gain" in rows[row]}
    sections = [[(_label(row, rows), cells) for row, cells in section.items()] for section in _sections(rows)]
    if controls:
        sections.append(_control_section(controls, rows, scores))
    margin = max((len(label) for section in sections for label, _ in section), default=0)
    return "\n\n".join(_layout(section, margin) for section in sections)


def _sections(rows: _Rows) -> Iterator[_Rows]:
    """A row that shares no column with those above starts a section."""
    sections: list[_Rows] = []
    for row, cells in rows.items():
        if not sections or all(cells.keys().isdisjoint(above) for above in sections[-1].values()):
            sections.append({})
        sections[-1][row] = cells
    for section in sections:
        if len(_layout(list(section.items()), max(map(len, section))).partition("\n")[0]) <= _WIDTH:
            yield section
            continue
        for is_beyond in (False, True):
            half = {r: {c: v for c, v in section[r].items() if (c in _BEYOND_ROUGE) == is_beyond} for r in section}
            if any(half.values()):
                yield {row: cells for row, cells in half.items() if cells}


def _control_section(controls: _Rows, rows: _Rows, scores: Mapping[str, float]) -> list[tuple[str, dict[str, str]]]:
    """Each of the model's rows again, with its controls under it."""
    groups: dict[str, list[tuple[str, dict[str, str]]]] = {}
    for row, cells in controls.items():
        name = next(name for name in CONTROLS if name in row.split("/"))
        model = "/".join(piece for piece in row.split("/") if piece != name)
        if model not in groups:
            groups[model] = [(_label(model, {}), {c: text for c, text in rows.get(model, {}).items() if c in cells})]
        found = verdict(scores, f"{row}/")
        cells = cells | {
            "margin": cells.get("margin", ""),
            "the model is": found if found == "better" else found.upper(),
        }
        groups[model].append((f"  {name.replace('_', ' ')}", cells))
    return [line for group in groups.values() for line in group]


def _layout(section: Sequence[tuple[str, Mapping[str, str]]], margin: int) -> str:
    headings = {column: ROUGE_HEADINGS.get(column, column.replace("_", " ")) for _, row in section for column in row}
    lines = [("", headings), *section]
    widths = {column: max(6, *(len(cells.get(column, "")) for _, cells in lines)) for column in headings}
    return "\n".join(
        "  ".join([label.ljust(margin), *(cells.get(column, "").rjust(n) for column, n in widths.items())]).rstrip()
        for label, cells in lines
    )


def _label(row: str, rows: Mapping[str, object]) -> str:
    parent, _, rest = row.partition("/")
    if rest and parent in rows:
        return "  " + printable(rest.replace("/per_aspect", ": per aspect").replace("per_aspect", "per aspect"))
    return printable(row.replace("/", ": ").replace("_plan", " plan").replace("per_aspect", "per aspect")) or "summary"
