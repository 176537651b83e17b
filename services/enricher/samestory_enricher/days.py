"""The days that an article tells of, which are often not the day on which it was published."""

import re
from functools import lru_cache

from babel import UnknownLocaleError
from babel.dates import get_day_names

from samestory.features import SECONDS_PER_DAY

# 1 January 1970 was a Thursday.
_FIRST_WEEKDAY = 3


def days_named(text: str, language: str, published: int | None) -> list[str]:
    """Each weekday that the text names, and if it has a time in seconds, also that day's date.

    News mostly looks back, so the date is at the latest the day after publication.
    """
    text = text.casefold()
    named = [day for day, name in _weekdays(language).items() for _ in name.findall(text)]
    latest = None if published is None else published // SECONDS_PER_DAY + 1
    dates = [] if latest is None else [latest - (latest + _FIRST_WEEKDAY - d) % 7 for d in named]
    return [*(f"weekday {day}" for day in named), *(f"date {date}" for date in dates)]


@lru_cache(maxsize=64)
def _weekdays(language: str) -> dict[int, re.Pattern[str]]:
    """A name may run on, as in "Montagabend", or end in another letter, as its case demands."""
    try:
        names = get_day_names(locale=language or "en")
    except (UnknownLocaleError, ValueError):
        return {}
    return {day: _pattern(name.casefold()) for day, name in names.items()}


def _pattern(name: str) -> re.Pattern[str]:
    start, last = re.escape(name[:-1]), re.escape(name[-1])
    return re.compile(rf"{start}(?:{last}|\w\b)" if len(name) > 4 else start + last)
