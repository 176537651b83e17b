"""Resolving names: by their event first, and else by the whole store.

The enricher has already followed each short name to a full one in its own article.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from samestory.names import normalise
from samestory.v1.entity_pb2 import ENTITY_TYPE_MISC, ENTITY_TYPE_PERSON
from samestory_clusterer.names.forms import Form

# The share that one bearer needs of all who have a surname. Below it the surname is left alone.
_CLEAR_IN_STORE, _CLEAR_IN_EVENT = 0.8, 0.66
# "Merz" may be mistaken for a place, but "Berlin" is not the Irving Berlin of one article.
_MIN_ARTICLES_AGAINST_TYPE = 3
# Nor is "Covid" the surname of one "KFF COVID", though both may be mistaken for people.
_MOST_BARE_FOR_EACH_FULL = 25


def resolve_forms(forms: Iterable[Form], meanings: Mapping[str, Counter[str]]) -> None:
    """Set each form's `entity` and `shown_type`. All forms of a block must be given together.

    `meanings` counts, for the key of a short name, the entities that articles have used it for.
    """
    blocks = defaultdict(list)
    for form in sorted(forms, key=_precedence):
        blocks[form.block].append(form)
    for block in blocks.values():
        groups = list(map(_nominative_first, _variants(block)))
        sizes: Counter[str] = Counter()
        for head, *_ in groups:
            if not head.pinned:
                head.entity = head.key
        for group in groups:
            sizes[group[0].entity] += sum(form.articles for form in group)
        people = defaultdict(list)
        for head, *_ in groups:
            if head.is_person and not head.is_bare:
                people[head.words[-1], head.is_junior].append(head)
        for group in groups:
            head, shared = group[0], False
            if head.is_bare and not (head.pinned or head.is_linked):
                bearers = {
                    one.entity: sizes[one.entity]
                    for namesakes in people.values()
                    if any(form.is_surname_of(namesakes[0]) for form in group)
                    for one in namesakes
                }
                head.entity = _meaning(head, sizes[head.key], bearers, meanings) or head.key
                shared = len(bearers) > 1 or head.is_first_name
            unsure = head.is_person and (
                shared or all(form.tentative or not form.is_person for form in group)
            )
            for form in group:
                form.entity = head.entity
                form.shown_type = ENTITY_TYPE_MISC if unsure and not head.pinned else head.type


def resolve_in_event(named: Mapping[Form, int], entities: Mapping[str, Form]) -> dict[str, str]:
    """Map the keys of short names to those of the full names that their event shows them to mean.

    `named` counts the articles that have each form. `entities` has every form's entity.
    """
    sizes: Counter[str] = Counter()
    by_part = defaultdict(list)
    for form, count in sorted(named.items(), key=lambda item: _precedence(item[0])):
        if not form.is_bare:
            sizes[form.entity] += count
            for part in {form.block, form.words[0].normal, *form.initials}:
                by_part[part].append(form)
    found = {}
    for short, count in named.items():
        if not short.is_bare or short.pinned or short.is_linked:
            continue
        word, fulls = short.words[0].normal, dict[str, Form]()
        for full in [*by_part[short.block], *by_part[word]]:
            if _is_short_for(short, full, entities[full.entity]):
                fulls.setdefault(full.entity, full)
        best = _leader({entity: sizes[entity] for entity in fulls}, _CLEAR_IN_EVENT)
        # One "Melania Trump" does not decide what ten articles mean by "Trump".
        overrules = entities[short.entity].is_bare or sizes[best] >= count
        if best and best != short.entity and overrules:
            found[short.key] = fulls[best].key
    return found


def is_mere_part(short: str, full: str) -> bool:
    """One article may shorten "BBC Persian" to "BBC", but it does not mean that elsewhere."""
    return short.isupper() and normalise(short) in normalise(full).split()


def _precedence(form: Form) -> tuple[object, ...]:
    """The first form of an entity names it."""
    return (
        not form.pinned,
        not form.is_linked,
        not form.type,
        -form.articles,
        len(form.name),
        form.key,
    )


def _variants(block: Sequence[Form]) -> list[list[Form]]:
    groups: list[list[Form]] = []
    by_mark = defaultdict[str, list[list[Form]]](list)
    for form in block:
        candidates = (group for mark in form.marks for group in by_mark[mark])
        fitting = [
            group
            for group in ([] if form.pinned else candidates)
            if any(map(form.is_variant, group))
            and not any(map(form.contradicts, group))
            and not _is_mere_word(form, group)
        ]
        if fitting:
            min(fitting, key=lambda group: _precedence(group[0])).append(form)
        else:
            groups.append([form])
            for mark in form.marks:
                by_mark[mark].append(groups[-1])
    return groups


def _is_mere_word(form: Form, group: Sequence[Form]) -> bool:
    """A common word that begins many sentences may sound like a rare name: "Sąd" and "Chad"."""
    named = sum(one.articles for one in group if one.type)
    return not form.type and 0 < 2 * named < form.articles


def _nominative_first(group: list[Form]) -> list[Form]:
    """Of the cases of one name, the shortest is most often the nominative."""
    head = group[0]
    cases = [
        form for form in group if head.stem and (form.stem, form.type) == (head.stem, head.type)
    ]
    first = head if head.pinned else min(cases, key=lambda form: len(form.name), default=head)
    return [first, *(form for form in group if form is not first)]


def _meaning(
    short: Form, size: int, bearers: Mapping[str, int], meanings: Mapping[str, Counter[str]]
) -> str:
    if bearers:
        best = _leader(bearers, _CLEAR_IN_STORE)
        return best if best and _may_be_person(short.type, size, bearers[best]) else ""
    # An acronym or a first name must have been seen to stand for something, and often enough.
    used = meanings.get(short.key, Counter())
    best = _leader(used, _CLEAR_IN_STORE)
    if short.name.isupper():
        return best if 10 * used[best] >= size else ""
    return best if short.is_person and used[best] >= max(2, size / 4) else ""


def _is_short_for(short: Form, full: Form, entity: Form) -> bool:
    word = short.words[0].normal
    if not entity.is_person:
        return short.name.isupper() and len(word) > 1 and word in full.initials
    part = short.is_surname_of(full) or (short.is_person and word == full.words[0].normal)
    return part and _may_be_person(short.type, short.articles, entity.articles)


def _may_be_person(kind: int, articles: int, bearers_articles: int) -> bool:
    if kind == ENTITY_TYPE_PERSON:
        return articles <= _MOST_BARE_FOR_EACH_FULL * bearers_articles
    return 2 * bearers_articles >= articles and (
        not kind or bearers_articles >= _MIN_ARTICLES_AGAINST_TYPE
    )


def _leader(counts: Mapping[str, int], share: float) -> str:
    total = sum(counts.values())
    return next((key for key, count in counts.items() if count >= share * total), "")
