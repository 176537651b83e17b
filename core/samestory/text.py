"""Finding where an article's prose begins."""

import re

# Only this much of a text is searched for its lead.
_OPENING_CHARS = 4000
_MIN_PROSE_CHARS = 25
# A line this long is prose even if it was cut off before its full stop.
_UNPUNCTUATED_PROSE_CHARS = 220
# Captions and promotions give themselves away within this much of a line.
_FURNITURE_CHARS = 400
_SENTENCE_ENDS, _CLOSERS = tuple(".!?…。！？؟।:"), " \"'”“’»«)」`"
_FURNITURE = re.compile(
    r"\b(?:a(?:p photo|d ?block)|photo(?:graph(?:er)?)?s?\s*(?::|by\b)|f(?:ile photo|otos?\s*:)"
    r"|getty images|(?:sign up|newsletters?|subscribe|click here|enable javascript"
    r"|your (?:inbox|browser)|opinions expressed)\b)"
    r"|©|^file ?[-–]|\((?:[^()/]{3,40}/)?(?:reuters|afp|ap|epa|dpa)\)$"
)
_DATELINE = re.compile(
    r"^(?:[^\n()]{0,40}\([A-Za-z][\w ./-]{1,18}\)\s*(?:[-–—]+\s*|(?=[A-Z]))"  # Berlin (dpa) -
    r"|[A-ZÀ-Ý][A-ZÀ-Ý .'/-]{3,30}(?:,[^\n,:–—-]{2,20})?(?::| ?[–—]| -+)\s*)"  # KOKOMO, Ind. -
)


def lead_of(text: str, chars: int) -> str:
    """Return up to `chars` of the opening, without bylines, captions, promotions and dateline."""
    lines: list[str] = []
    prose: list[str] = []
    for written in text.lstrip()[:_OPENING_CHARS].splitlines():
        lines.append(line := " ".join(written.split()))
        if _is_prose(line):
            prose.append(line)
            if sum(map(len, prose)) > chars:
                break
    # Hard-wrapped text, or a teaser with no full stop, has hardly a line that looks like prose.
    if sum(map(len, prose)) < min(chars, sum(map(len, lines))) / 2:
        prose = [line for line in lines if line]
    lead = " ".join(prose)
    return (_DATELINE.sub("", lead, count=1) or lead)[:chars]


def _is_prose(line: str) -> bool:
    complete = len(line) >= _UNPUNCTUATED_PROSE_CHARS or line.rstrip(_CLOSERS).endswith(
        _SENTENCE_ENDS
    )
    return (
        len(line) >= _MIN_PROSE_CHARS
        and complete
        and not _FURNITURE.search(line[:_FURNITURE_CHARS].lower())
    )


def opening_of(title: str, lead: str) -> str:
    """What the transformers read of an article."""
    return f"{title}\n{lead}".strip()
