"""What the pages share: each is one HTML file, with its style and its script inside, that loads nothing."""

import base64
import functools
import hashlib
import html
import json
from importlib.resources import files
from typing import Any

import jinja2

from aspectsum.data.tables.files import PathLike
from aspectsum.data.tables.writing import replacing
from aspectsum.text.strings import whole_characters

# As in base.css. They have no common factor, so 36 aspects differ in one or the other.
_COLOURS, _LINES = 9, 4


class Page(str):
    """The text of an HTML page. A notebook shows it in a frame."""

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(self)

    def _repr_html_(self) -> str:
        frame = 'title="Summary" sandbox="allow-scripts" style="width: 100%; height: 42rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self)}"></iframe>'


def render(name: str, **content: Any) -> Page:
    """Fill templates/NAME.html. The page's policy allows its own style and script, by their hashes, and no other."""
    style, script = _read("base.css") + _read(f"{name}.css"), _read(f"{name}.js")
    template = _environment().get_template(f"{name}.html")
    return Page(whole_characters(template.render(style=style, script=script, **content)))


def aspect_style(number: int) -> str:
    """The CSS classes of an aspect's colour and line style."""
    return f"c{number % _COLOURS} l{number % _LINES}"


def to_json(data: Any) -> str:
    """JSON that is safe inside a script element: with no "<", no text in it can end the element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _read(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["sha256"] = lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    environment.globals["count"] = lambda number, noun: f"{number:,} {noun}{'' if number == 1 else 's'}"
    return environment
