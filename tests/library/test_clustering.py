"""The library finds what the command and the services find, and behaves as a library should."""

import asyncio
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import samestory as library
from samestory.errors import SamestoryError
from samestory_app.runtime.launcher import PIPELINE, private_services

ROOT = Path(__file__).parents[2]


def column(rows, name="event"):
    return [row[name] for row in rows]


def test_library_command_and_services_agree(rows, samestory, settings, tmp_path, partition):
    found = library.cluster(rows)
    assert partition(column(found)) == partition(column(rows, "truth"))

    (tmp_path / "in.json").write_text(json.dumps(rows))
    samestory("cluster", tmp_path / "in.json", "-o", tmp_path / "out.json", check=True)
    assert json.loads((tmp_path / "out.json").read_text()) == found

    with (
        private_services(settings, *PIPELINE) as running,
        library.connect(running.clusterer.listen) as store,
    ):
        stored = store.add(rows)
    assert stored == [row | {"article": row["id"]} for row in found]


def test_a_story_has_several_events_and_a_lone_event_has_none(rows):
    found = pd.DataFrame(library.cluster(rows, preset="fast", detail=3))
    stories = found.groupby("story").agg(events=("event", "nunique"), names=("story_title", set))
    assert len(stories) and (stories.events > 1).all()
    assert all(len(names) == 1 and all(names) for names in stories.names)
    assert found.story.isna().any() and found.story.isna().equals(found.story_title.isna())


@pytest.mark.parametrize("width", [12, 3072])
def test_own_embeddings_of_any_width_bring_languages_together(rows, width, partition):
    truth = np.unique(column(rows, "truth"), return_inverse=True)[1]
    noise = np.random.default_rng(0).normal(0, 0.1 / width**0.5, (len(rows), width))
    vectors = 40 * (np.eye(width)[truth] + noise)
    found = library.cluster(rows, embeddings=vectors, preset="fast")
    assert partition(column(found)) == partition(truth)
    frame = pd.DataFrame(rows).assign(vector=list(vectors))
    assert library.cluster(frame, embeddings="vector", preset="fast").event.tolist() == column(
        found
    )


def test_more_detail_never_gives_fewer_events():
    crowded = Path(__file__).parents[2] / "benchmarks" / "invented" / "en-budget.txt"
    titles = [line.split("|")[2] for line in crowded.read_text("utf-8").splitlines()]
    counts = [len(set(column(library.cluster(titles, detail=one)))) for one in (-3, -1, 0, 1.5, 3)]
    assert counts == sorted(counts) and counts[0] < counts[-1]


def test_the_estimator_numbers_events_by_size(rows, partition):
    estimator = clone(library.EventClustering(preset="fast", detail=1))
    labels, found = estimator.fit_predict(rows), library.cluster(rows, preset="fast", detail=1)
    assert partition(labels) == partition(column(found))
    assert (np.diff(np.bincount(labels)) <= 0).all()
    assert [estimator.titles_[one] for one in labels] == column(found, "event_title")


def test_topics_come_with_the_same_events(rows):
    found = library.topics(pd.DataFrame(rows), preset="fast")
    assert found.event.tolist() == column(library.cluster(rows, preset="fast"))
    placed = found.dropna(subset="topic")
    assert len(placed) and placed.topic_title.str.len().all()
    assert (placed.groupby("topic").topic.transform("size") == placed.topic_size).all()


def test_it_works_in_a_running_loop_and_from_threads(rows):
    parts = [rows[start:] for start in range(4)]
    expected = list(map(library.cluster, parts))

    async def in_a_notebook():
        return library.cluster(rows)

    assert asyncio.run(in_a_notebook()) == expected[0]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(library.cluster, parts)) == expected


def test_a_later_call_loads_nothing(rows, monkeypatch):
    library.cluster(rows[:2])
    for loader in ("subprocess.Popen", "samestory.inference.model.converted"):
        monkeypatch.setattr(loader, None)
    assert len(library.cluster(rows[2:6], detail=1)) == 4


def test_an_article_that_cannot_be_read_is_named(rows, monkeypatch):
    def language_of(article):
        return {"invented-05": None}.get(article.id, "en").lower()

    monkeypatch.setattr("samestory_enricher.analysis.language_of", language_of)
    with pytest.raises(SamestoryError, match=r"the article invented-05 .*AttributeError"):
        library.cluster(rows, preset="fast")


QUIET = """
import atexit, multiprocessing, sys, time
import psutil, samestory
assert not {"numpy", "pydantic", "samestory_app"} & set(sys.modules)
reached = []
sys.addaudithook(lambda name, what: name == "socket.connect" and reached.append(what))
titles = ["Ship rams Velmar bridge", "Velmar bridge is rammed by a ship", "Okonde signs a law"]
found = samestory.cluster(titles)
assert not {"grpc", "sqlalchemy", "pandas", "torch"} & set(sys.modules), "too much is loaded"
assert not psutil.Process().net_connections("all"), "a socket was opened"
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(samestory.cluster, [titles]) == found
assert samestory.cluster(titles) == found
samestory.topics(titles)
left_open = samestory.open(sys.argv[1], preset="fast")
left_open.add(titles)
# A store's asyncio loop wakes itself through a pair of sockets, which have no address.
sockets = psutil.Process().net_connections("all")
assert not reached and not any(one.laddr or one.raddr for one in sockets), (reached, sockets)
atexit.register(time.sleep, 1.5)  # The store's threads get a turn while Python shuts down.
"""


def test_it_prints_nothing_opens_no_socket_and_lets_the_program_end(tmp_path):
    command = [sys.executable, "-W", "ignore:This process", "-c", QUIET, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_examples_of_the_readme_and_the_manual_run(tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for page in ("README.md", "docs/library.md"):
        names = {}
        for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
            exec(block, names)
        assert not names or "Velmar" in capsys.readouterr().out
