import pytest

from samestory.errors import InvalidInput
from samestory.v1 import linker_pb2 as pb
from samestory.v1.article_pb2 import Article
from samestory_app.entities import mentions
from samestory_app.entities.mentions import linker


@pytest.fixture
def stub(settings):
    with linker(settings.changed("entities", recognizer="capitals")) as connected:
        yield connected


def changes(stub, cursor="", **more):
    return stub.ListLinkChanges(pb.ListLinkChangesRequest(cursor=cursor, **more))


def test_offsets_count_characters_in_their_own_field(stub):
    articles = [
        Article(id="1", title="😀 in Peru", text="😀😀 in Chile"),
        Article(id="2", text="no"),
    ]
    first, second = stub.StreamMentions(pb.StreamMentionsRequest(articles=articles))
    assert [(one.field, one.start, one.end) for one in first.mentions] == [
        ("title", 5, 9),
        ("text", 6, 11),
    ]
    assert (second.article_index, list(second.mentions)) == (1, [])


def test_a_long_article_is_read_to_its_end_in_several_messages(stub):
    article = Article(id="1", text="We like Peru. " * 5000)
    replies = list(stub.StreamMentions(pb.StreamMentionsRequest(articles=[article])))
    assert [len(reply.mentions) for reply in replies] == [2000, 2000, 1000]


def test_the_cursor_lists_the_keys_that_an_import_replaced(stub, add):
    start = changes(stub)
    assert not (start.old_keys or start.everything)
    add({"qid": "Q1", "label": "Zorbach"})
    first = changes(stub, start.next_cursor)
    assert first.old_keys == ["name:zorbach"]
    add({"qid": "Q1", "label": "Zorbach", "degree": 0})
    assert not changes(stub, first.next_cursor).old_keys
    add({"id": "mine", "label": "Zorbach"})
    assert "Q1" in changes(stub, first.next_cursor).old_keys


def test_a_corrected_type_or_label_shows_at_once_and_is_listed(stub, add):
    row = {"id": "acme", "label": "Acme", "aliases": ["Acme Group"], "type": "person"}
    add(row, row | {"label": "Acme Group"})
    for change in ({"type": "organization", "label": "Acme Group"}, {"type": "organization"}):
        before = stub.LookUpEntity(pb.LookUpEntityRequest(name="Acme")).entity
        cursor = changes(stub).next_cursor
        add(row | change)
        assert stub.LookUpEntity(pb.LookUpEntityRequest(name="Acme")).entity != before
        assert changes(stub, cursor).old_keys == ["own:acme"]


def test_a_large_import_or_another_base_changes_everything(stub, add):
    add({"label": "Zorbach"})
    assert changes(stub, "another:5").everything
    cursor = changes(stub).next_cursor
    add({"qid": "Q1", "aliases": [f"Name {n}" for n in range(20_001)]})
    reply = changes(stub, cursor)
    assert reply.everything
    assert not changes(stub, reply.next_cursor).everything


@pytest.mark.parametrize("name", ["Ukraine", "ukraine", "Q212", "Ukrainian"])
def test_an_entity_is_found_by_any_of_its_names(stub, name):
    assert stub.LookUpEntity(pb.LookUpEntityRequest(name=name)).entity.key == "Q212"


def test_absurd_requests_are_refused(stub):
    for call in (
        lambda: changes(stub, "nonsense"),
        lambda: changes(stub, page_size=-1),
        lambda: stub.LookUpEntity(pb.LookUpEntityRequest(name=" ")),
        lambda: stub.LookUpEntity(pb.LookUpEntityRequest(name="A" * 201)),
        lambda: list(stub.StreamMentions(pb.StreamMentionsRequest(articles=[Article(id="1")]))),
    ):
        with pytest.raises(InvalidInput):
            call()


def test_several_linkers_keep_the_order_of_the_articles(settings, monkeypatch):
    monkeypatch.setattr(mentions, "CORES", 2)
    monkeypatch.setattr(mentions, "_CHARS_PER_LINKER", 1)
    countries = ["France", "Peru", "Kenya"] * 7
    articles = [Article(id=str(at), text=f"It is in {one}.") for at, one in enumerate(countries)]
    rows = mentions.mention_rows(settings.changed("entities", recognizer="spacy"), articles)
    found = [(row["id"], row["entities"][0]["text"]) for row in rows]
    assert found == [(str(at), one) for at, one in enumerate(countries)]
