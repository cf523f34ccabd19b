"""Articles from CNN/Daily Mail, from the BBC, and from JSON Lines."""

import hashlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

from aspectsum.data.aspects import Aspects
from aspectsum.data.corpora.articles import Article, SplitName
from aspectsum.data.tables.files import read_lines, read_records
from aspectsum.errors import InputError, located, require_one_of
from aspectsum.progress import progress

log = logging.getLogger(__name__)

MA_NEWS_ASPECTS = ("health", "news", "sciencetech", "sport", "travel", "tvshowbiz")
_SECTIONS = {"showbiz": "tvshowbiz", "tech": "sciencetech", "football": "sport"}


def read_articles(path: Path) -> list[Article]:
    """The articles of a CNN/Daily Mail folder, a BBC folder, or a JSON Lines file."""
    if (path / "url_lists").is_dir():
        return list(_cnn_daily_mail(path))
    if (path / "News Articles").is_dir():
        return list(_bbc(path))
    if path.is_dir():
        raise InputError(f"{path} has neither CNN/Daily Mail's 'url_lists' nor the BBC's 'News Articles' in it.")
    articles = list(_json_lines(path))
    aspects = Aspects.commonest(article.aspect for article in articles)
    for article in articles:
        article.aspect = aspects.spell(article.aspect)
    return articles


def aspect_of_url(url: str) -> str:
    """A story's section: the first part of its path inside the Wayback prefix, after any date."""
    path = urlsplit(re.sub(r"^https?://web\.archive\.org/web/[^/]+/", "", url)).path
    section = re.sub(r"^/(\d{4}/\d\d/\d\d/)?", "", path).partition("/")[0].lower()
    return _SECTIONS.get(section, section)


def _cnn_daily_mail(folder: Path) -> Iterator[Article]:
    """Hermann and others (2015), with See's URL lists. Only the six sections of MA-News are read."""
    missing = 0
    for split in get_args(SplitName):
        listing = folder / "url_lists" / f"all_{split}.txt"
        urls = [line.strip() for line in read_lines(listing)] if listing.exists() else []
        for url in progress([url for url in urls if aspect_of_url(url) in MA_NEWS_ASPECTS], f"Reading {split}"):
            name = hashlib.sha1(url.encode()).hexdigest() + ".story"
            paths = (folder / publisher / "stories" / name for publisher in ("cnn", "dailymail"))
            if (path := next(filter(Path.exists, paths), None)) is None:
                missing += 1
                continue
            text, *highlights = "".join(read_lines(path)).split("@highlight")
            points = filter(None, (" ".join(highlight.split()) for highlight in highlights))
            summary = " ".join(point if point[-1] in ".!?" else f"{point}." for point in points)
            yield Article(aspect_of_url(url), text.strip(), summary, split=split)
    if missing:
        log.warning(f"{folder}: {missing} listed stories are in neither cnn/stories nor dailymail/stories.")


def _bbc(folder: Path) -> Iterator[Article]:
    """Greene and Cunningham (2006), with Pariza Sharif's extractive summaries."""
    for path in sorted((folder / "News Articles").glob("*/*.txt")):
        # One published file has a stray Latin-1 byte.
        article, summary = (
            file.read_text("utf-8-sig", errors="replace")
            for file in (path, folder / "Summaries" / path.parent.name / path.name)
        )
        title, _, text = article.strip().partition("\n")
        yield Article(path.parent.name, text.strip(), _respace(summary.strip(), article), title.strip())


def _respace(summary: str, article: str) -> str:
    """The BBC summaries' sentences are joined with no space. A seam is a stop whose surroundings the article lacks."""

    def seam(stop: re.Match[str]) -> str:
        start, end = stop.span()
        before = summary[max(0, start - 6) : start]
        if before + summary[start : end + 2] in article:
            return stop.group()
        # A quotation mark after the stop either closes this sentence or opens the next.
        closing = max(n for n in range(end - start + 1) if n <= 1 or before + summary[start : start + n] in article)
        return f"{stop.group()[:closing]} {stop.group()[closing:]}"

    return re.sub(r"[.!?][\"')]*(?=[^\s.!?\"')])", seam, summary)


def _json_lines(path: Path) -> Iterator[Article]:
    for number, record in read_records(path):
        with located(f"{path}, line {number}"):
            aspect, text = _field(record, "aspect", "topic"), _field(record, "text", "document", "article")
            split: Any = str(record.get("split") or "").strip().lower() or None
            if split:
                require_one_of(get_args(SplitName), split=split)
            title = str(record.get("title") or "")
            article = Article(" ".join(aspect.split()), text, _field(record, "summary"), title, split)
        yield article


def _field(record: dict[str, Any], *names: str) -> str:
    value = next((record[name] for name in names if name in record), None)
    if not isinstance(value, str) or not value.strip():
        raise InputError(
            f"an article needs a text under {' or '.join(map(repr, names))}. The keys are: {', '.join(record)}."
        )
    return value.strip()
