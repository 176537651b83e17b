"""An article never replaces a clearly different one, nor a poorer copy a fuller one."""

import pytest

from samestory.v1.article_pb2 import ARTICLE_KIND_LIVE_BLOG, Article
from samestory_clusterer.events.revisions import differs, is_poorer

DAY = 24 * 3600
PAGE = "https://ledger.example/news/ship-rams-velmar-bridge"
TEXT = (
    "A cargo ship struck a pier of the Aldous Bridge early on Monday after losing power. Nobody "
    "was hurt, but the channel is closed while engineers inspect the damage. The Nordic Tern, "
    "which was carrying 1,400 containers, has been towed to a berth."
)
OTHER = {
    "title": "Museum finds a lost manuscript",
    "text": "Curators came upon the poems in a crate that had not been opened since 1931.",
}


def ship(day=0, **fields):
    plain = {"id": "1", "title": "Cargo ship rams Velmar bridge", "text": TEXT, "outlet": "Ledger"}
    return Article(**plain | fields, publish_time={"seconds": 1_700_000_000 + day * DAY})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ship(), ship(title="Port shut for a week")),
        (ship(), ship(text="Divers have found cracks in the pier, and repairs will take months.")),
        (ship(), ship(3, outlet="The Ledger")),
        (ship(text=""), ship(title="Velmar bridge shut after crash", text="")),
        (ship(title="货轮撞上维尔马大桥", text=""), ship(title="维尔马大桥被撞后关闭", text="")),
        (ship(url=PAGE), ship(2, url=f"{PAGE}-port-shut", text=f"Update: it is open. {TEXT}")),
        (ship(url=PAGE), ship(url=PAGE, derived_id=True, **OTHER)),
        (ship(url=PAGE), ship(2, url=PAGE, kind=ARTICLE_KIND_LIVE_BLOG, **OTHER)),
    ],
)
def test_these_are_revisions(old, new):
    assert not differs(old, new) and not is_poorer(old, old)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ship(), ship(**OTHER)),
        (ship(text="Subscribe to read"), ship(title=OTHER["title"], text="Subscribe to read")),
        (
            ship(url="https://ledger.example/news/"),
            ship(url="https://ledger.example/news/", **OTHER),
        ),
        (ship(url=PAGE), ship(30, url=PAGE, **OTHER)),
        (ship(), ship(1, text=OTHER["text"])),
        (ship(), ship(outlet="Courier", text=OTHER["text"])),
        (ship(text=""), ship(1, text="", derived_id=True)),
    ],
)
def test_these_are_different_articles(old, new):
    assert differs(old, new)


def test_a_teaser_is_poorer_and_an_edit_is_not():
    for text in ("", TEXT[:100], f"{TEXT[:200]} […]", "We value your privacy. Accept cookies?"):
        assert is_poorer(ship(), ship(text=text))
    for text in (TEXT[:170], TEXT * 2, OTHER["text"] * 2):
        assert not is_poorer(ship(), ship(text=text))


def texts(store):
    return {one.article.id: one.article.text for one in store.articles(full=True)}


def test_a_users_id_is_not_given_to_another_article_unless_asked(store):
    store.add([ship()])
    [error] = store.add([ship(**OTHER)]).refused.values()
    for part in ("Cargo ship rams", "Museum finds", "--replace", "--id-prefix", "`replace`"):
        assert part in error
    assert store.add([ship(id="2"), ship(id="2", **OTHER)]).outcomes == {"created": 1, "refused": 1}
    assert texts(store) == {"1": TEXT, "2": TEXT}
    assert store.ingest([ship(**OTHER)], replace=True).outcomes == {"revised": 1}
    store.wait()
    assert texts(store)["1"] == OTHER["text"]


def test_articles_with_one_derived_id_are_all_kept_and_each_can_be_revised_or_deleted(store):
    home = {"url": "https://ledger.example/", "derived_id": True}
    batch = [ship(**home), ship(**home, **OTHER), ship(1, **home), ship(2, **home)]
    results = [store.add([one]) for one in batch]
    assert [one.outcomes for one in results] == [{"created": 1}] * 4
    assert store.add(batch[::-1]).outcomes == {"unchanged": 4}
    batch[1].text += " They go on show in June."
    assert store.add(batch).outcomes == {"unchanged": 3, "revised": 1}
    [(_, museum)] = results[1].renamed
    assert texts(store)[museum] == batch[1].text
    store.delete(["1", museum])
    assert store.add(batch).outcomes == {"unchanged": 2, "refused": 2}
    assert store.add([ship(3, **home)]).outcomes == {"created": 1}


def test_a_polls_teaser_leaves_the_stored_text_even_after_a_restart(store):
    scraped = {"url": PAGE, "derived_id": True, "fetch_time": {"seconds": 1_700_000_100}}
    teaser = ship(title="Ship hits bridge", text="The port is shut.", front_page_rank=2, **scraped)
    store.add([teaser])
    assert store.add([ship(**scraped)]).outcomes == {"revised": 1}
    store.restart()
    teaser.front_page_rank = 1
    result = store.add([teaser])
    assert result.outcomes == {"unchanged": 1} and result.poorer == ["1"]
    assert [one.article for one in store.articles(full=True)] == [
        ship(front_page_rank=1, **scraped)
    ]
    store.wait(store.ingest([teaser], replace=True).receipt)
    assert texts(store) == {"1": teaser.text}


def test_new_metadata_is_stored_without_clustering_again(store):
    store.add([ship()])
    store.restart(writer=False)
    assert store.ingest([ship(metadata={"desk": "home"})]).outcomes == {"revised": 1}
    assert not store.status().backlog.unlinked_count
    assert next(store.articles(full=True)).article.metadata["desk"] == "home"
