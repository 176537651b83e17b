"""Keeping a spreadsheet from running a cell of a CSV file, in a way that reading undoes."""

import re

_SIGN = "[=+\\-@＝＋－＠]"
# A lone sign or a signed number computes nothing.
_AT_START = rf"""[\s"]*{_SIGN}(?![\d.,]*(?:[eE][+-]?\d+)?%?\Z)"""
# A spreadsheet that splits at semicolons or tabs starts new cells inside ours, even quoted ones.
# There, a dash in prose is left alone unless a function or a program is called after it.
_INSIDE = rf"""[ \xa0"]*(?:[=＝]|{_SIGN}[^;\t\r\n]*(?:\w\(|\|))"""
_OPENING_FORMULA = re.compile(f"'*{_AT_START}")
_BEFORE_FORMULA = re.compile(rf"[;\t\r\n](?='*{_INSIDE})")
_GUARD = re.compile(rf"^'(?='*{_AT_START})|(?<=[;\t\r\n])'(?='*{_INSIDE})")
_HINT = re.compile(rf"""'[\s"]*{_SIGN}""")


def guarded(cell: str) -> str:
    """Put an apostrophe before whatever could be a formula."""
    return "'" * bool(_OPENING_FORMULA.match(cell)) + _BEFORE_FORMULA.sub(r"\g<0>'", cell)


def may_be_guarded(text: str) -> bool:
    return _HINT.search(text) is not None


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell) if "'" in cell and may_be_guarded(cell) else cell
