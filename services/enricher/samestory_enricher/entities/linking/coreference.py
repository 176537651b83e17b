"""Surnames, short names and acronyms, resolved within the article."""

from collections import defaultdict
from collections.abc import Iterator

from samestory.names import without_legal_form
from samestory.v1.entity_pb2 import ENTITY_TYPE_ORGANIZATION, ENTITY_TYPE_PERSON, ENTITY_TYPE_PLACE
from samestory_enricher.entities.linking.mentions import Mention
from samestory_enricher.entities.recognition.lexicon import Lexicon
from samestory_enricher.entities.recognition.words import follows_title, is_ordinary

# Full names weighed for one short name, so that a list of a thousand Smiths stays cheap.
_MAX_NAMESAKES = 16


def resolve_short_names(text: str, mentions: list[Mention], lexicon: Lexicon) -> None:
    """Point each short name to the full one that it stands for."""
    fulls: defaultdict[str, list[Mention]] = defaultdict(list)
    for mention in {mention.normal: mention for mention in reversed(mentions)}.values():
        for form in set(_short_forms(mention, lexicon)):
            fulls[form].append(mention)
    # "President Trump" needs no introduction, so a later "Ivanka Trump" is someone else.
    introduced: dict[str, int] = {}
    title_end = text.find("\n")
    for mention in mentions:
        if mention.start > title_end and follows_title(text, mention.start):
            introduced.setdefault(mention.normal, mention.start)
    for mention in mentions:
        forms = [mention.normal]
        if mention.text.isupper():
            forms.append(mention.normal.upper())
        elif lexicon.language == "de":
            forms.append(mention.normal.removesuffix("s"))
        if fulls.keys().isdisjoint(forms):
            continue
        mention.antecedent = max(
            (
                full
                for form in forms
                for full in fulls.get(form, [])[-_MAX_NAMESAKES:]
                if _may_stand_for(mention, full, lexicon)
                and (
                    full.start < introduced.get(mention.normal, len(text))
                    or full.key == mention.key
                )
            ),
            # "Trump" stays Donald beside "Melania Trump". Else a surname, else the first named.
            key=lambda full: (
                bool(full.entity) and full.key == mention.key,
                full.normal.endswith(mention.normal),
                -full.start,
            ),
            default=None,
        )
    for mention in mentions:
        # Antecedents are always longer, so this ends.
        while mention.antecedent and mention.antecedent.antecedent:
            mention.antecedent = mention.antecedent.antecedent


def _kind(mention: Mention) -> int:
    return (mention.entity and mention.entity.type) or mention.type


def _short_forms(mention: Mention, lexicon: Lexicon) -> Iterator[str]:
    """Yield the normal forms that may stand for this name, and its acronyms in upper case."""
    words = mention.normal.removesuffix(" jr").split()
    if len(words) < 2 or mention.normal in lexicon.countries:
        return
    kind = _kind(mention)
    is_firm = without_legal_form(mention.normal) != mention.normal
    if not is_firm and kind == ENTITY_TYPE_PERSON:
        yield from (" ".join(words[start:]) for start in range(1, len(words)))
        yield words[0]
        if len(words) > 2:
            yield f"{words[0]} {words[-1]}"
        return
    if is_firm or (
        kind == ENTITY_TYPE_ORGANIZATION and not is_ordinary(words[0], lexicon.language)
    ):
        yield from (" ".join(words[:end]) for end in range(1, len(words)))
    if is_firm or (kind == ENTITY_TYPE_ORGANIZATION and mention.entity):
        yield without_legal_form(mention.normal).split()[-1]  # "Lakers", "Times"
    initials = "".join(word[0] for word in mention.text.replace("-", " ").split())
    yield initials.upper()
    yield "".join(filter(str.isupper, initials))
    yield "".join(word[0] for word in without_legal_form(mention.normal).split()).upper()


def _may_stand_for(short: Mention, full: Mention, lexicon: Lexicon) -> bool:
    if len(short.normal) >= len(full.normal):
        return False
    ends_it = full.normal.endswith(short.normal)
    if short.normal in lexicon.countries:
        # "Jordan", after "Jim Jordan".
        return ends_it and _kind(full) == ENTITY_TYPE_PERSON
    if _kind(full) == ENTITY_TYPE_PERSON:
        # A first name too, unless it is a well-known surname.
        unrivalled = not short.entity or _kind(short) != _kind(full)
        return ends_it or bool(full.entity) or (unrivalled and short.type == ENTITY_TYPE_PERSON)
    if short.text.isupper() and short.normal not in full.normal:
        return len(short.normal) > 2 or not short.entity
    if without_legal_form(full.normal) != full.normal:
        return True
    meanings = lexicon.candidates(short.normal)
    has_place = any(one.entity.type == ENTITY_TYPE_PLACE for one in meanings)
    # "Boston" is not short for "Boston Scientific", nor "Trump" for "Trump Organization".
    if has_place or short.type in (ENTITY_TYPE_PLACE, ENTITY_TYPE_PERSON):
        return False
    if not short.entity:
        return True
    return bool(full.entity) and _kind(short) != _kind(full)
