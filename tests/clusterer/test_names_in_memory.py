import pytest

from samestory.v1.entity_pb2 import ENTITY_TYPE_ORGANIZATION, ENTITY_TYPE_PERSON
from samestory.v1.features_pb2 import ArticleFeatures
from samestory_clusterer.names.collection import with_resolved_names


def naming(kind, tentative):
    entity = {"key": "name:brexit", "name": "Brexit", "type": kind}
    return ArticleFeatures(
        language="en", entities=[{"entity": entity, "count": 1, "tentative": tentative}]
    )


@pytest.mark.parametrize("sure", [ENTITY_TYPE_ORGANIZATION, ENTITY_TYPE_PERSON])
def test_a_name_is_a_persons_only_if_some_article_is_sure_of_that(sure):
    events = [*[[naming(ENTITY_TYPE_PERSON, True)]] * 3, [naming(sure, False)]]
    kinds = {one.entity.type for found in with_resolved_names(events) for one in found.entities}
    assert (ENTITY_TYPE_PERSON in kinds) == (sure == ENTITY_TYPE_PERSON)
