"""One article while its names are found: the model's spans, joined with the cheap ones."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from samestory.names import MAX_NAME_CHARS, without_legal_form
from samestory.plugins.recognizer import Span
from samestory.v1.entity_pb2 import ENTITY_TYPE_ORGANIZATION, ENTITY_TYPE_PERSON
from samestory_enricher.entities.recognition.capitals import TypeOf, capitalised_names, runs_of
from samestory_enricher.entities.recognition.casing import recase
from samestory_enricher.entities.recognition.kinds import kind_of
from samestory_enricher.entities.recognition.lexicon import Lexicon
from samestory_enricher.entities.recognition.words import (
    CAPITALISED,
    CASELESS_LANGUAGES,
    is_acronym,
    is_legal_form,
    is_native,
    is_no_name,
    is_ordinary,
    is_title,
    may_be_a_name,
)

# Up to 1,000 characters, ending at a line's end, else at a sentence's, else between words.
_PASSAGE = re.compile(r"\S(?:.{0,999}(?=\n|\Z)|.{0,998}[.!?](?=\s)|.{0,999}(?=\s)|.{0,999})")
_SEVERAL_NAMES = re.compile(r"['’]s?(?!\w)|[:;!?–—/()|,]|\w{3}\. | - ")
_ARTICLES = frozenset(["The", "Der", "Die", "Das"])
_AGENCY = r"(?:AP(?: Photo)?|AFP|EPA|dpa|PAP|REUTERS|Reuters|Getty(?: Images)?)\b"
_FURNITURE = re.compile(
    # A picture's credit, and an agency's mark.
    rf"\b(?=[A-Zd])(?:(?:[A-Z][\w.'-]{{1,20}} ?){{1,3}}(?:/ ?|via ){_AGENCY}"
    rf"|{_AGENCY} ?/ ?(?:[A-Z][\w.'-]{{0,20}} ?){{1,3}}|(?<=\(){_AGENCY}(?=\))"
    r"|Getty Images|FILE PHOTO|Enlarge\b"
    r"|[DRI]-[A-Z][A-Za-z.]{1,14}\b(?=\.?[,)])"  # A party and a state: "D-Calif."
    # A name's pop-up card, pasted into the sentence: "Jo Doe Joanna DoeOther headlines MORE".
    r"|([A-Z][\w'’-]{1,24}) (?:[A-Z(]\S{0,24} ){1,4}\1(?=[A-Z\d'‘\"“])(?:.{0,500}? MORE\b|\w*)"
    r"|([A-Z]\w{1,24} [A-Z]\w{1,24}) \2\b.{0,500}? MORE\b)"
)


class Document:
    """`text` is the headline, a line break and the body; spans count in it."""

    def __init__(self, title: str, body: str, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.body_start = len(title) + 1
        self.text = _FURNITURE.sub(_blank, title) + "\n" + _FURNITURE.sub(_blank, body)
        self._cased, self._doubtful = recase(self.text, lexicon.language, lexicon.is_famous)
        self._modelled: list[Span] = []

    def headline_is_plain(self) -> bool:
        """Whether each name in an English headline is one word: a country, or one in the body."""
        lexicon, body = self.lexicon, self.text[self.body_start :]
        return lexicon.language == "en" and all(
            len(run) == 1 and (run[0][0] in body or lexicon.normal(run[0][0]) in lexicon.countries)
            for run in filter(None, runs_of(self._cased[: self.body_start]))
        )

    def passages(self, lead_chars: int | None) -> Iterator[tuple[int, str]]:
        """Yield what the model should read, with offsets: the headline and the lead, or all."""
        text, start, end = self.text, self.body_start, len(self.text)
        if self.lexicon.language != "de":
            text = text[:1] + self._cased[1:start] + text[start:]
        if lead_chars is not None and start + lead_chars < end:
            # Stop after a lower-case word, so that no name is cut in two.
            whole = re.match(r"(?s).*\s[a-z]+(?=\s)", text[start : start + lead_chars])
            end = start + (whole.end() if whole else 0)
        return ((passage.start(), passage[0]) for passage in _PASSAGE.finditer(text, 0, end))

    def add_modelled(self, offset: int, spans: list[Span]) -> None:
        self._modelled += [Span(offset + start, offset + end, kind) for start, end, kind in spans]

    def names(self, trusted: bool) -> list[Span]:
        """Return the spans in reading order. They never overlap, and a doubtful one has no type.

        Unless the model is `trusted`, its spans are trimmed and its types weighed with spelling.
        """
        lexicon = self.lexicon
        modelled = [
            span for span in map(self._kept if trusted else self._trimmed, self._modelled) if span
        ]
        # What the model found in the lead is known in the rest, also in short.
        types: dict[str, int] = {}
        for start, end, kind in modelled:
            types[normal := lexicon.normal(self.text[start:end])] = kind
            is_person = kind == ENTITY_TYPE_PERSON
            types.setdefault(normal.split()[-1] if is_person else without_legal_form(normal), kind)

        def type_of(name: str) -> int | None:
            return types.get(lexicon.normal(name)) or lexicon.type_of(name)

        cheap = [
            *capitalised_names(self._cased, lexicon.language, type_of),
            *lexicon.countries_without_capitals(self.text),
        ]
        owner = {at: span for span in modelled for at in range(span.start, span.end)}
        for span in cheap:
            places = range(span.start, span.end)
            rivals = {owner[at] for at in places if at in owner}
            if not rivals or self._outweighs(span, rivals, type_of):
                owner.update(dict.fromkeys(places, span))
        titled = {lexicon.normal(self.text[a:b]): kind for a, b, kind in cheap if kind}
        found = []
        for span in sorted(set(owner.values())):
            wide = lexicon.widened(self.text, span)
            start, end, _ = wide if owner.keys().isdisjoint(range(span.end, wide.end)) else span
            normal = lexicon.normal(name := self.text[start:end])
            hint = types.get(normal, 0)
            if normal in titled:
                kind = (
                    ENTITY_TYPE_PERSON
                    if " " in name
                    else kind_of(normal, is_acronym(name), titled[normal])
                )
            else:
                kind = self._kind(start, name, normal, hint)
            if len(name) <= MAX_NAME_CHARS:
                found.append(Span(start, end, hint if hint and trusted else kind))
        return found

    def _kind(self, start: int, name: str, normal: str, hint: int) -> int:
        """0 for a word that may owe its capital to grammar, or only looks like a surname."""
        language, kind = self.lexicon.language, kind_of(normal, is_acronym(name), hint)
        if language == "en" or " " in name:
            return kind
        if language == "de":
            common = is_ordinary(name.rpartition("-")[2], language)
        else:
            common = start in self._doubtful and is_native(name, language)
        return 0 if common or (kind == ENTITY_TYPE_PERSON and not hint) else kind

    def _outweighs(self, span: Span, rivals: set[Span], type_of: TypeOf) -> bool:
        """Whether the model saw only pieces of this name. In any other dispute it is right."""
        if any(a < span.start or span.end < b or (a, b) == span[:2] for a, b, _ in rivals):
            return False
        name = self.text[span.start : span.end]
        normal = self.lexicon.normal(name)
        if type_of(name) is not None or without_legal_form(normal) != normal:
            return True
        # "Boston Scientific" is not Boston, but "Actor John Doe" is John Doe.
        return [rival.type != ENTITY_TYPE_PERSON for rival in rivals] == [True]

    def _kept(self, span: Span) -> Span | None:
        return span if self.lexicon.normal(self.text[span.start : span.end]) else None

    def _trimmed(self, span: Span) -> Span | None:
        """Cut articles and possessives off a model's span. None leaves it to the cheap search."""
        start, end, kind = span
        lexicon = self.lexicon
        if lexicon.language in CASELESS_LANGUAGES:
            return self._kept(span)
        cased = self.text if lexicon.language == "de" or start >= self.body_start else self._cased
        words = list(CAPITALISED.finditer(cased, start, end))
        words = words[1:] if words and words[0][0] in _ARTICLES else words
        if lexicon.language == "de" and kind == ENTITY_TYPE_PERSON:  # "Wahlsieger Merz"
            words = [*dropwhile(self._is_noun, words[:-1]), *words[-1:]]
        if not words or self.text[words[-1].end() : words[-1].end() + 1].isalpha():
            return None
        start = words[0].start()
        # Keep the number of "Boeing 737", but no trailing lower-case words or punctuation.
        end = end if self.text[words[-1].end() : end].strip(" -").isdigit() else words[-1].end()
        name = self.text[start:end]
        if len(name) < 2 or not lexicon.normal(name) or is_no_name(name) or is_title(words[0][0]):
            return None
        span = Span(start, end, kind)
        known = lexicon.type_of(name) is not None
        return span if known or self._is_plausible(span, [word[0] for word in words]) else None

    def _is_noun(self, word: re.Match[str]) -> bool:
        return self._cased[word.start()].islower() and not may_be_a_name(word[0])

    def _is_plausible(self, span: Span, words: list[str]) -> bool:
        """Whether an unknown name looks like one name."""
        lexicon, name = self.lexicon, self.text[span.start : span.end]
        head, rest = name.partition("-")[0], name.partition(" ")[2]
        national = lexicon.normal(words[0]) in lexicon.countries
        german, is_body = lexicon.language == "de", span.type == ENTITY_TYPE_ORGANIZATION
        return not (
            _SEVERAL_NAMES.search(name)
            or any(map(is_title, words))
            or (re.search(" and " if not german else " (?!v[ao]n )[a-zäöü]", name) and not is_body)
            or (words[-1].isupper() and any(map(is_legal_form, words[1:-1])))
            or (national and (german or (" " in rest and lexicon.type_of(rest) is not None)))
            # "Ukraine-Krieg" and "SPD-Fraktion" name the country and the party.
            or (head != name and (head.isupper() or lexicon.is_famous(head)))
            # So do "Merz-Anfrage" and "Trumps Zölle" a person.
            or (german and head != name and is_ordinary(words[-1], "de"))
            or (german and rest and words[0].endswith("s") and is_ordinary(words[-1], "de"))
            or (not german and not rest and is_ordinary(name, lexicon.language))
        )


def _blank(furniture: re.Match[str]) -> str:
    kept = furniture[1] or furniture[2] or ""
    return kept + "|" * (len(furniture[0]) - len(kept))
