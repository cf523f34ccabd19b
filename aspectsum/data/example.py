"""The one form that every corpus is read into, and that every model answers in."""

import copy
import html
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from aspectsum.data.limits import check_plan, check_record, check_request
from aspectsum.errors import InputError
from aspectsum.text.clauses import join_quotations
from aspectsum.text.sentences import sentences
from aspectsum.text.strings import lower_keys, printable, whole_characters

ViewName = Literal["joint", "per_aspect"]
Polarity = Literal["positive", "negative", "neutral"]

#: The fields of a Part that count documents.
COUNTS = ("mentions", "positive", "negative")
#: The `support` from which a part counts as supported. docs/checking.md says how it was chosen.
LEAST_SUPPORT = 0.5
#: The same for a part that was checked by words.
LEAST_WORD_SUPPORT = 0.95
_PANDAS_BLANKS = ("nan", "np.float64(nan)", "<NA>")


class Citation(NamedTuple):
    """A sentence of the source: `documents[document][start:end]`, in the documents as the caller passed them."""

    document: int
    start: int
    end: int

    def quote(self, documents: str | Sequence[str]) -> str:
        by_position = getattr(documents, "iloc", documents)  # a Series goes by its labels otherwise
        return (documents if isinstance(documents, str) else by_position[self.document])[self.start : self.end]


class CheckedSentence(NamedTuple):
    """A sentence of a summary, with the source sentences that the entailment checker compared it with."""

    text: str
    support: float
    sources: tuple[Citation, ...]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"sources": [source._asdict() for source in self.sources]}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        return cls(record["text"], record["support"], tuple(Citation(**source) for source in record["sources"]))


@dataclass(slots=True, unsafe_hash=True)  # not frozen: Lightning sets the fields of a prediction when it copies one
class Tag:
    """A sentence or a clause of the source, with what it is about.

    Attributes:
        aspects: It may have several, or none.
        polarity: None where it was not classified.
    """

    text: str
    aspects: tuple[str, ...]
    polarity: Polarity | None
    source: Citation

    def to_json(self) -> dict[str, Any]:
        source = self.source._asdict()
        return {"text": self.text, "aspects": list(self.aspects), "polarity": self.polarity, "source": source}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        return cls(record["text"], tuple(record["aspects"]), record["polarity"], Citation(**record["source"]))


@dataclass
class Part:
    """A stretch of text about one aspect.

    Attributes:
        aspect: None where the text has no label.
        alternatives: Other reference texts that are as good as `text`.
        sources: In a model's output, the source sentences that each of its sentences draws on most.
        unsupported: In a model's output, its numbers and names that the documents lack.
        is_quotation: Whether the text is copied from the source word for word.
        mentions, positive, negative: How many documents speak of the aspect, praise it and fault it. None from a
            model that does not count.
        support: From 0 to 1, how surely its least supported sentence follows from the documents. None if not judged.
        replaces: The text that the writer first wrote, if that failed the check and this took its place.
        checked_by: Which of the built-in checkers gave `support`. A quotation needs neither.
        checked_sentences: From the entailment checker, the support and the sources of each sentence.
    """

    aspect: str | None
    text: str
    alternatives: tuple[str, ...] = field(default=(), repr=False)
    sources: tuple[Citation, ...] = field(default=(), compare=False, repr=False)
    unsupported: tuple[str, ...] = field(default=(), compare=False, repr=False)
    is_quotation: bool = field(default=False, compare=False, repr=False)
    mentions: int | None = field(default=None, compare=False, repr=False)
    positive: int | None = field(default=None, compare=False, repr=False)
    negative: int | None = field(default=None, compare=False, repr=False)
    support: float | None = field(default=None, compare=False, repr=False)
    replaces: str | None = field(default=None, compare=False, repr=False)
    checked_by: Literal["words", "entailment"] | None = field(default=None, compare=False, repr=False)
    checked_sentences: tuple[CheckedSentence, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_supported(self) -> bool | None:
        """Whether it follows from the documents. None if that was not judged, or if words alone cannot tell."""
        if self.checked_by == "words" and self.support is not None and self.support < LEAST_WORD_SUPPORT:
            return False if self.unsupported else None  # new wording may be a paraphrase
        return None if self.support is None else self.support >= LEAST_SUPPORT

    @property
    def counts(self) -> dict[str, int]:
        """Those of `mentions`, `positive` and `negative` that are known."""
        return {name: count for name in COUNTS if (count := getattr(self, name)) is not None}

    def to_json(self) -> dict[str, Any]:
        return {
            "aspect": self.aspect,
            "text": [self.text, *self.alternatives] if self.alternatives else self.text,
        }


@dataclass(repr=False)
class Summary:
    """What a model wrote.

    Attributes:
        absent: Requested aspects that were left out, because the documents do not speak of them.
        id: The id of the example that it summarizes.
        score: The length-penalized log-probability that the search gave it.
        alternatives: The next best summaries, if `n_best` asked for them.
        tags: From a model that counts, every sentence or clause of the input.
        other_share: The share of the input's text that is about no aspect, from 0 to 1.
        other_topics: What that text is about.
        unread_share: The share of the input that the writer did not read, as it did not fit or was not selected as
            evidence. None if it read all, or only quotes.
        error: Why the input could not be summarized.
        documents: The input as it was passed, which the citations count in. It is not written to JSON.
    """

    parts: list[Part]
    absent: list[str] = field(default_factory=list)
    id: str = ""
    score: float | None = field(default=None, compare=False)
    alternatives: list["Summary"] = field(default_factory=list)
    tags: tuple[Tag, ...] = field(default=(), compare=False)
    other_share: float | None = field(default=None, compare=False)
    other_topics: tuple[str, ...] = field(default=(), compare=False)
    error: str | None = None
    documents: tuple[str, ...] = field(default=(), compare=False)
    unread_share: float | None = field(default=None, compare=False)

    @property
    def text(self) -> str:
        if all(part.is_quotation for part in self.parts):
            return join_quotations([part.text for part in self.parts if part.text])
        return join(self.parts)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return "\n  ".join([f"<Summary {self.id!r}" if self.id else "<Summary", *self.lines()]) + ">"

    def lines(self) -> list[str]:
        """For a terminal: a line for each part, and one for the aspects that were left out."""
        return [printable(f"{label}: {text}{flag}" if label else text + flag) for label, text, flag in self._rows()]

    def _repr_html_(self) -> str:
        cell = 'dir="auto" style="text-align: start; vertical-align: top"'
        row = f"<tr><th {cell}>{{}}</th><td {cell}>{{}}<strong>{{}}</strong></td></tr>"
        rows = "".join(row.format(*map(html.escape, texts)) for texts in self._rows())
        # The classes keep a notebook from reading the text between two prices as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'

    def _rows(self) -> Iterator[tuple[str, str, str]]:
        """A label, a text and a warning."""
        for part in self.parts:
            flag = f" [not in the source: {', '.join(part.unsupported)}]" if part.unsupported else ""
            flag += " [not supported by the source]" if part.is_supported is False and not flag else ""
            flag += " [quoted from the source]" if part.is_quotation and part.replaces is not None else ""
            counts = ", ".join(f"{count} {name}" for name, count in part.counts.items())
            counts = re.sub(r"^1 mentions", "1 mention", counts)
            yield (part.aspect or "") + (f" ({counts})" if counts else ""), part.text, flag
        if self.absent:
            yield "Not in the documents", ", ".join(self.absent), ""
        if self.other_share:
            topics = f" ({', '.join(self.other_topics)})" if self.other_topics else ""
            yield "Under no aspect", f"{self.other_share:.0%} of the text{topics}", ""
        if self.error:
            yield "Not summarized", self.error, ""

    def to_json(self) -> dict[str, Any]:
        """The keys after `score` are there only where they apply."""
        parts = [
            part.to_json()
            | {"sources": [source._asdict() for source in part.sources], "unsupported": list(part.unsupported)}
            | ({"is_quotation": True} if part.is_quotation else {})
            | ({} if part.support is None else {"support": part.support, "is_supported": part.is_supported})
            | ({} if part.replaces is None else {"replaces": part.replaces})
            | ({"checked_by": part.checked_by} if part.checked_by else {})
            | ({"checked_sentences": [s.to_json() for s in part.checked_sentences]} if part.checked_sentences else {})
            | part.counts
            for part in self.parts
        ]
        optional = {
            "alternatives": [other.to_json() for other in self.alternatives],
            "unread_share": self.unread_share,
            "other_share": self.other_share,
            "other_topics": list(self.other_topics),
            "tags": [tag.to_json() for tag in self.tags],
            "error": self.error,
        }
        record = {"id": self.id, "text": self.text, "parts": parts, "absent": self.absent, "score": self.score}
        return record | {key: value for key, value in optional.items() if value not in (None, [])}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Summary":
        """What `to_json` wrote."""
        parts = []
        for part in record["parts"]:
            text, *alternatives = [part["text"]] if isinstance(part["text"], str) else part["text"]
            converted: dict[str, Any] = {
                "text": text,
                "alternatives": tuple(alternatives),
                "sources": tuple(Citation(**source) for source in part["sources"]),
                "unsupported": tuple(part["unsupported"]),
                "checked_sentences": tuple(map(CheckedSentence.from_json, part.get("checked_sentences", ()))),
            }
            parts.append(Part(**{key: value for key, value in part.items() if key != "is_supported"} | converted))
        converted = {
            "parts": parts,
            "alternatives": [cls.from_json(other) for other in record.get("alternatives", ())],
            "tags": tuple(map(Tag.from_json, record.get("tags", ()))),
            "other_topics": tuple(record.get("other_topics", ())),
            "documents": tuple(record.get("documents", ())),
        }
        return cls(**{key: value for key, value in record.items() if key != "text"} | converted)


@dataclass(init=False)
class Example:
    """Documents, and what is known about their summary. The arguments take the forms of docs/data.md.

    Attributes:
        documents: Trimmed, and without the blank ones.
        given: The documents as they were passed, which is what a Citation counts in.
        summary: The reference's parts, in order.
        absent: The aspects whose part was given as blank.
        aspects: The request. None stands for the default; an empty request stays empty in training too.
        segments: The source as labelled parts, to score a segmentation against.
        extra: Fields of your own, such as a weight or other candidate summaries. Only your own classes read them.
        origin: The file and line that it was read from.
        rows: For each of `given`, its row in the table that it was read from.
    """

    documents: tuple[str, ...]
    given: tuple[str, ...] = field(compare=False, repr=False)
    summary: tuple[Part, ...]
    absent: tuple[str, ...]
    aspects: tuple[str, ...] | None
    segments: tuple[Part, ...]
    id: str
    extra: dict[str, Any] = field(compare=False, repr=False)
    origin: str = field(compare=False, repr=False)
    rows: tuple[int, ...] = field(default=(), compare=False, repr=False)

    def __init__(
        self,
        documents: str | Sequence[str],
        summary: str | Mapping[str, Any] | Sequence[Part | Mapping[str, Any]] | None = None,
        *,
        aspects: str | Sequence[str] | None = None,
        segments: Sequence[Part | Mapping[str, Any]] | None = None,
        id: str | int = "",
        extra: Mapping[str, Any] | None = None,
        origin: str = "",
    ) -> None:
        self.given = _given(documents, "documents")
        parts, segmented = parse_parts(summary, "summary"), parse_parts(segments, "segments")
        check_record([*self.given, *(text for part in parts for text in (part.text, *part.alternatives))])
        check_record(part.text for part in segmented)  # they repeat the documents, so they count apart
        self.documents = _texts(self.given, "documents")
        if not self.documents:
            raise InputError("'documents' is empty or blank: there is nothing to summarize.")
        self.summary = tuple(part for part in parts if part.text)
        if len({part.aspect is None for part in self.summary}) > 1:
            raise InputError("some parts of 'summary' have an aspect and some have none. Label all, or none.")
        self.absent = tuple(sorted({part.aspect for part in parts if part.aspect} - set(self.plan)))
        self.aspects = None if aspects is None else tuple(map(_name, _texts(aspects, "aspects")))
        check_plan(self.plan)
        check_request(self.aspects or ())
        self.segments = tuple(part for part in segmented if part.text)
        self.id = str(id)
        if not isinstance(extra, Mapping | None):
            raise InputError(f"'extra' must be a mapping from names to values, not {_show(extra)}.")
        self.extra = dict(extra or {})
        self.origin = origin

    @property
    def plan(self) -> tuple[str, ...]:
        """The reference's labels, in order."""
        return tuple(part.aspect for part in self.summary if part.aspect is not None)

    @property
    def place(self) -> str:
        """How a message points to this example."""
        return self.origin or (f"example {self.id!r}" if self.id else "")

    def sentences(self) -> list[str]:
        """Those of all the documents, in order."""
        return [sentence for document in self.documents for sentence in sentences(document)]

    def replace(self, **fields: Any) -> "Example":
        """A copy with other values, given as the attributes hold them."""
        changed = copy.copy(self)
        vars(changed).update({"given": fields.get("documents", self.given)} | fields)
        return changed

    def joint(self) -> list["View"]:
        """One target that holds all the parts in order."""
        return [View(self, () if self.aspects == () else self.plan, self.summary)]

    def per_aspect(self) -> list["View"]:
        """One target for each aspect of the reference."""
        return [View(self, (aspect,) if aspect else (), parts) for aspect, parts in by_aspect(self.summary).items()]

    def to_json(self) -> dict[str, Any]:
        summary = [*self.summary, *(Part(aspect, "") for aspect in self.absent)]
        record: dict[str, Any] = {"id": self.id} if self.id else {}
        record["documents"] = list(self.documents)
        if summary:
            record["summary"] = [part.to_json() for part in summary]
        if self.aspects is not None:
            record["aspects"] = list(self.aspects)
        if self.segments:
            record["segments"] = [part.to_json() for part in self.segments]
        if self.extra:
            record["extra"] = json.loads(json.dumps(self.extra, default=_as_json))
        return record


@dataclass(frozen=True)
class View:
    """One sequence to write for an example: what is asked for and, in training, the answer."""

    example: Example
    request: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()


def join(parts: Sequence[Part]) -> str:
    """The parts as one text."""
    return " ".join(part.text for part in parts if part.text)


def by_aspect(parts: Sequence[Part]) -> dict[str | None, tuple[Part, ...]]:
    """The parts of each aspect, in the order of first mention."""
    groups: dict[str | None, list[Part]] = {}
    for part in parts:
        groups.setdefault(part.aspect, []).append(part)
    return {aspect: tuple(group) for aspect, group in groups.items()}


def references(parts: Sequence[Part]) -> Iterator[tuple[Part, ...]]:
    """The whole references that `parts` stand for: the n-th takes each part's n-th text, counting round."""
    texts = [(part.text, *part.alternatives) for part in parts]
    for n in range(max(map(len, texts), default=1)):
        yield tuple(Part(part.aspect, choices[n % len(choices)]) for part, choices in zip(parts, texts, strict=True))


def parse_parts(value: Any, key: str) -> list[Part]:
    """The parts of a plain text, of a mapping from aspects to texts, or of a list of parts."""
    if value is None:
        return []
    if isinstance(value, str):
        return [_part(None, value, key)]
    if isinstance(value, Mapping):
        if lower_keys(value).keys() == {"aspect", "text"}:
            return parse_parts([value], key)
        return [_part(aspect, text, key) for aspect, text in value.items()]
    if not isinstance(value, Sequence):
        raise InputError(f"{key!r} must be a text, a list of parts or a mapping, not {_show(value)}.")
    parts = []
    for item in value:
        fields = item.to_json() if isinstance(item, Part) else item
        if not isinstance(fields, Mapping) or "text" not in (fields := lower_keys(fields)):
            raise InputError(f'a part of {key!r} must be {{"aspect": ..., "text": ...}}, not {_show(item)}.')
        if "aspect" not in fields and len(fields) > 1:
            raise InputError(f"a part of {key!r} has no 'aspect'. Its keys are: {', '.join(fields)}.")
        parts.append(_part(fields.get("aspect"), fields["text"], key))
    return parts


def _part(aspect: Any, text: Any, key: str) -> Part:
    first, *others = _texts(text, key) or ("",)
    return Part(None if aspect is None else _name(aspect), first, tuple(others))


def _texts(value: Any, key: str) -> tuple[str, ...]:
    """One text or several, trimmed, without the blank ones."""
    return tuple(filter(None, (whole_characters(text).strip() for text in _given(value, key))))


def _given(value: Any, key: str) -> tuple[str, ...]:
    if hasattr(value, "tolist"):  # a Series or an array
        value = value.tolist()
    texts = value if isinstance(value, Sequence) and not isinstance(value, str | bytes) else [value]
    for text in texts:
        if not isinstance(text, str | None) and repr(text) not in _PANDAS_BLANKS:
            raise InputError(f"{key!r} must hold text, not {_show(text)}.")
    return tuple(text if isinstance(text, str) else "" for text in texts)


def _name(aspect: Any) -> str:
    if not isinstance(aspect, str) or not aspect.strip():
        raise InputError(f"an aspect must be a name, not {_show(aspect)}.")
    return " ".join(aspect.split())


def _as_json(value: Any) -> Any:
    """An array or a tensor as a list, and anything else that JSON lacks, such as a date, as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _show(value: Any) -> str:
    return f"{value!r:.60}"
