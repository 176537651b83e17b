"""Choosing among a name's candidates, or choosing none, by a fitted ranker."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from math import exp, log1p
from pathlib import Path

from samestory.names import normalise
from samestory.plugins.recognizer import Span
from samestory.v1.entity_pb2 import ENTITY_TYPE_MISC, ENTITY_TYPE_PERSON, ENTITY_TYPE_PLACE
from samestory_enricher.entities.base.reader import Candidate, Known
from samestory_enricher.entities.base.schema import NOT_A_NAME
from samestory_enricher.entities.countries import countries_by_id
from samestory_enricher.entities.linking.coreference import resolve_short_names
from samestory_enricher.entities.linking.mentions import Mention
from samestory_enricher.entities.linking.offices import link_offices
from samestory_enricher.entities.names import OWN, TITLE, Form
from samestory_enricher.entities.recognition.lexicon import Lexicon
from samestory_enricher.entities.recognition.words import frequency, is_ordinary

RANKER = Path(__file__).with_name("ranker.json")
"""A weight for each feature, and the probability that a link needs. See scripts/link_ranker.py."""
# Context is read from this much of an article.
_CONTEXT_CHARS = 3000
_CAPITALISED, _UPPER, _LABEL, _ENGLISH = map(
    int, (Form.CAPITALISED, Form.UPPER, Form.LABEL, Form.ENGLISH)
)

Features = dict[str, float]


def link(text: str, spans: Iterable[Span], lexicon: Lexicon, day: str) -> list[Mention]:
    """Decide what each span means. `day` is the article's ISO date, or empty."""
    mentions = mentions_of(text, spans, lexicon)
    by_name = defaultdict(list)
    for mention in mentions:
        by_name[mention.normal].append(mention)
    context = Context(text, by_name, lexicon)
    for group in by_name.values():
        # A dateline's "BERLIN" says less about the name than "Berlin" does.
        typical = next((mention for mention in group if not mention.text.isupper()), group[0])
        entity = _best(choices(typical, context))
        for mention in group:
            mention.entity = entity if entity and entity.type != NOT_A_NAME else None
    resolve_short_names(text, mentions, lexicon)
    return link_offices(text, mentions, lexicon, day)


def mentions_of(text: str, spans: Iterable[Span], lexicon: Lexicon) -> list[Mention]:
    """Make unlinked mentions. All of one name get the type that most of them were given."""
    mentions = [
        Mention(start, end, text[start:end], lexicon.normal(text[start:end]), kind)
        for start, end, kind in spans
    ]
    votes = Counter((mention.normal, mention.type) for mention in mentions if mention.type)
    types = {normal: kind for (normal, kind), _ in reversed(votes.most_common())}
    for mention in mentions:
        mention.type = types.get(mention.normal, 0)
    return [mention for mention in mentions if mention.normal]


class Context:
    """An article's words, and the likeliest meanings of its names."""

    def __init__(self, text: str, names: Iterable[str], lexicon: Lexicon) -> None:
        self._text, self._names, self.lexicon = text, names, lexicon

    @cached_property
    def words(self) -> set[str]:
        return set(normalise.__wrapped__(self._text[:_CONTEXT_CHARS]).split())

    @cached_property
    def keys(self) -> set[str]:
        company = [one.entity for name in self._names for one in self.lexicon.candidates(name)[:1]]
        return {key for other in company for key in (other.key, TITLE + other.title)}


def choices(mention: Mention, context: Context) -> list[tuple[Known | None, Features]]:
    """Describe each candidate, and last the chance that the name means what the base lacks."""
    lexicon = context.lexicon
    is_short = len(mention.normal) <= 3
    # "Nato" is NATO, but "Who" is not the WHO, nor "ICE" ice.
    cases = (
        (_UPPER if mention.text.isupper() else _CAPITALISED) if is_short else _UPPER | _CAPITALISED
    )
    candidates = [one for one in lexicon.candidates(mention.normal) if one.forms & cases]
    if not candidates:
        return [(None, {})]
    for entity, _, _ in candidates:
        if entity.key.startswith(OWN):
            return [(entity, {})]
    if lexicon.means_country(mention.normal) and candidates[0].entity.key in countries_by_id():
        return [(candidates[0].entity, {})]
    words = mention.normal.split()
    is_acronym = mention.text.isupper() and len(mention.normal) <= 4
    rarest = min(frequency(word, lexicon.language or "en") for word in words) * (not is_acronym)
    unknown = {
        "unknown": 1,
        "unknown word": len(words) == 1,
        "unknown long name": len(words) > 2,
        "unknown acronym": is_acronym,
        "unknown two letters": len(mention.normal) < 3,
        "unknown ordinary word": len(words) == 1 and not is_acronym and is_ordinary(words[0], "en"),
        "unknown, common words": log1p(rarest * 1e6),
        "unknown surname": len(words) == 1 and mention.type == ENTITY_TYPE_PERSON,
    }
    described = [(one.entity, _features(one, candidates, mention, context)) for one in candidates]
    supports = [one["related entities"] + one["related words"] for _, one in described]
    for (_, one), support in zip(described, supports, strict=True):
        one["fits the article best"] = len(supports) > 1 and support > sorted(supports)[-2]
    return [*described, (None, unknown)]


def _features(
    candidate: Candidate, rivals: Sequence[Candidate], mention: Mention, context: Context
) -> Features:
    (entity, forms, links), words = candidate, mention.normal.split()
    typed = entity.type > 0 and mention.type > 0
    related = (entity.related & context.keys) - {entity.key}
    qualifier = entity.qualifier.difference(words)
    town = max(
        (one.entity.fame for one in rivals if one.entity.type == ENTITY_TYPE_PLACE), default=0
    )
    return {
        "fame": log1p(entity.fame),
        "links": log1p(links),
        "any links": links > 0,
        "main name": bool(forms & _LABEL),
        "alias of one word": len(words) == 1 and not (forms & _LABEL or links),
        "other case": not forms & (_UPPER if mention.text.isupper() else _CAPITALISED),
        "other language": context.lexicon.language == "en" and not forms & _ENGLISH,
        "far less famous": 3 * entity.fame < max(one.entity.fame for one in rivals),
        "same type": typed and entity.type == mention.type,
        "person or not": typed
        and (entity.type == ENTITY_TYPE_PERSON) != (mention.type == ENTITY_TYPE_PERSON),
        "work or concept": entity.type in (ENTITY_TYPE_MISC, NOT_A_NAME),
        "named after a place": entity.type != ENTITY_TYPE_PLACE and entity.fame < town,
        "qualifier present": not qualifier.isdisjoint(context.words),
        "qualifier absent": bool(qualifier) and qualifier.isdisjoint(context.words) and not related,
        "related entities": log1p(len(related)),
        "related words": log1p(len((entity.words & context.words).difference(words))),
    }


def _best(described: Sequence[tuple[Known | None, Features]]) -> Known | None:
    if len(described) == 1:
        return described[0][0]
    ranker = _ranker()
    odds = [exp(sum(ranker[name] * value for name, value in one.items())) for _, one in described]
    best = max(odds)
    return described[odds.index(best)][0] if best > ranker["threshold"] * sum(odds) else None


@cache
def _ranker() -> dict[str, float]:
    return dict(json.loads(RANKER.read_text()))
