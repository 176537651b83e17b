"""Resolving the names of articles that are all in memory, as a store does for its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy

from samestory.names import UNLINKED, normalise
from samestory.v1.entity_pb2 import ArticleEntity, Entity
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.names.forms import Form
from samestory_clusterer.names.resolution import is_mere_part, resolve_forms, resolve_in_event
from samestory_clusterer.names.voting import spelling_of, voted

_Use = tuple[ArticleEntity, str]
"""A name in one article, and that article's language."""


def with_resolved_names(events: Sequence[Sequence[ArticleFeatures]]) -> Iterator[ArticleFeatures]:
    """Yield each article with one entity for each person, body or place that it names."""
    uses = defaultdict[str, list[_Use]](list)
    for article in (one for event in events for one in event):
        for item in article.entities:
            uses[item.entity.key].append((item, article.language))
    forms = {key: _form(key, found) for key, found in uses.items()}
    # The first pass finds the entities that the short names can then stand for.
    for _ in range(2):
        resolve_forms(forms.values(), _meanings(forms, uses))
    for event in events:
        named = Counter(forms[item.entity.key] for one in event for item in one.entities)
        meant = resolve_in_event(named, forms)
        for article in map(deepcopy, event):
            kept: dict[str, ArticleEntity] = {}
            for item in article.entities:
                head = forms[forms[meant.get(item.entity.key, item.entity.key)].entity]
                if head.shown_type or head.is_linked:
                    kept.setdefault(head.key, _as(item, head, uses[head.key][0][0].entity))
            del article.entities[:]
            article.entities.extend(kept.values())
            yield article


def _as(item: ArticleEntity, head: Form, written: Entity) -> ArticleEntity:
    entity = Entity(name=head.name, type=head.shown_type)  # type: ignore[arg-type]
    entity.key, entity.wikidata, entity.wikipedia = head.key, written.wikidata, written.wikipedia
    return ArticleEntity(entity=entity, count=item.count, prominent=item.prominent)


def _form(key: str, uses: Sequence[_Use]) -> Form:
    return voted(key, Counter(spelling_of(item, item.entity.name, tongue) for item, tongue in uses))


def _meanings(
    forms: Mapping[str, Form], uses: Mapping[str, Sequence[_Use]]
) -> dict[str, Counter[str]]:
    """For each short name, the entities that articles have used it for."""
    meanings = defaultdict[str, Counter[str]](Counter)
    for key, found in uses.items():
        for alias in (alias for item, _ in found for alias in item.forms):
            short = UNLINKED + normalise(alias)
            if short != forms[key].entity and not is_mere_part(alias, forms[key].name):
                meanings[short][forms[key].entity] += 1
    return meanings
