"""How numbers and missing values are written. The patterns suit both `re` and Arrow."""

import re
from collections.abc import Iterable

MINUS = "[−–]"
SPACERS = " '’\u00a0\u2009\u202f"
"""What may stand between thousands, besides whichever of . and , is not the decimal mark."""

MISSING = (
    r"(?i)^(|[+-]?nan|na|n/a|n\.a\.|<na>|nat|null|missing|[-−–—?.]+"
    r"|#n/a|#div/0!|#value!|#ref!|#name\?|#num!|#null!|#+)$"
)
OTHER_MARK = {".": ",", ",": "."}


def number_pattern(mark: str) -> str:
    """A number with this decimal mark, its thousands perhaps set apart."""
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{OTHER_MARK[mark]}{SPACERS}][0-9]{{3}})+)"
    return rf"^[-+−–]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+−]?[0-9]+)?$"


_NUMBER = {mark: re.compile(number_pattern(mark)) for mark in OTHER_MARK}
_MEANT_AS_NUMBER = re.compile(r"(?i)[-+−–(<>~≈$€£ ]*([.,]?\d|inf(inity)?$|∞)")
_DATE_OR_TIME = re.compile(r"\d+([-/.])\d+\1\d+|\d+:\d\d")


def marks(text: str) -> set[str]:
    """The decimal marks under which this is a number: one for 2,5, but both for 1,234 and 7."""
    return {mark for mark, pattern in _NUMBER.items() if pattern.match(text)}


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark of the first number that can be read in one way only."""
    return next((fits.pop() for text in texts if len(fits := marks(text)) == 1), None)


def plain_number(text: str, mark: str = ".") -> str | None:
    """The number as Python writes it, or None if it is not one."""
    if not _NUMBER[mark].match(text):
        return None
    digits = re.sub(f"[{OTHER_MARK[mark]}{SPACERS}]", "", text)
    return re.sub(MINUS, "-", digits).replace(",", ".")


def is_missing(text: str) -> bool:
    return bool(re.match(MISSING, text))


def is_meant_as_number(text: str) -> bool:
    """True for numbers, and for bad values such as "12 cm" and "n/a", which are not headings."""
    if _DATE_OR_TIME.match(text) and not marks(text):
        return False
    return bool(_MEANT_AS_NUMBER.match(text)) or (text not in ("", "#") and is_missing(text))
