"""What both pages say about how a summary came about."""

from collections.abc import Sequence

from aspectsum.data.example import Part, Summary


def origin_note(part: Part, parts: Sequence[Part]) -> str:
    """Where all `parts` are quotations from the start, their quotation marks say enough."""
    if part.replaces is not None:
        what = "Quoted from the source" if part.is_quotation else "The model's next choice"
        return f"{what}, because what the model wrote first failed the check."
    return "Quoted from the source." if part.is_quotation and not all(each.is_quotation for each in parts) else ""


def unread_note(summary: Summary) -> str:
    if not summary.unread_share:
        return ""
    share = summary.unread_share
    amount = "Less than 1%" if share < 0.01 else "More than 99%" if share > 0.99 else f"{share:.0%}"
    return f"{amount} of the source was not read by the model that wrote this summary."
