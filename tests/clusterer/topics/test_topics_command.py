import json

import pytest


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_files_articles_get_a_topic_or_null_whatever_their_order(samestory, sample, tmp_path):
    lines = sample.read_text("utf-8").splitlines()[:40]
    forwards, backwards = tmp_path / "forwards.jsonl", tmp_path / "backwards.jsonl"
    forwards.write_text("\n".join(lines), "utf-8")
    backwards.write_text("\n".join(lines[::-1]), "utf-8")
    done = samestory("topics", forwards, "--full", "-o", tmp_path / "one.jsonl")
    as_json = samestory("topics", backwards, "--json", "-o", tmp_path / "other.jsonl")
    assert (done.returncode, as_json.returncode) == (0, 0), done.stderr
    one, other = (
        rows((tmp_path / f"{name}.jsonl").read_text("utf-8")) for name in ("one", "other")
    )
    assert [row["id"] for row in one] == [row["id"] for row in map(json.loads, lines)]
    assert one == other[::-1]
    topics = rows(as_json.stdout)
    assert {row["topic"] for row in one} == {None, *(topic["id"] for topic in topics)}
    assert f"1. {topics[0]['label']}" in done.stdout


def test_a_served_store_gives_a_periods_topics_and_keeps_them(
    samestory, open_store, month, free_address
):
    with open_store() as store:
        store.add(month[:40])
        server = store.settings.clusterer.target
        done = samestory("topics", "--server", server, "--until", "2024-03-01", "--json")
        assert sum(topic["article_count"] for topic in rows(done.stdout)) == 32, done.stderr
        first = rows(done.stdout)[0]
        listed = samestory("events", "--server", server, "--topic", "1", "--json")
        assert len(rows(listed.stdout)) == first["event_count"], listed.stderr
        refused = samestory(
            "alerts",
            "add",
            "--webhook",
            f"http://{free_address()}",
            "--topic",
            "1",
            "--server",
            server,
        )
        assert refused.returncode and "no new articles" in refused.stderr
    again = samestory("topics", "--last", "--json", "--data-dir", store.settings.data_dir)
    assert again.stdout == done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there is no store"),
        (["--since", "soon"], "is no date"),
        (["a.jsonl", "--last"], "give no file"),
        (["--last", "--detail", "1"], "computes nothing"),
        (["--server", "unix:/nowhere", "--preset", "umap-hdbscan"], "no effect"),
    ],
)
def test_a_wrong_call_gets_one_line(samestory, tmp_path, arguments, message):
    done = samestory("topics", "--data-dir", tmp_path, *arguments)
    assert done.returncode
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_file_gets_the_topics_of_a_store_that_holds_it(samestory, sample, tmp_path):
    alone, stored = tmp_path / "alone.csv", tmp_path / "stored.csv"
    done = samestory("topics", sample, "--json", "-o", alone)
    # Every event passes this filter, but only a store can tell.
    filtered = samestory("topics", sample, "--json", "--min-size", "1", "-o", stored)
    assert (done.returncode, filtered.returncode) == (0, 0), done.stderr + filtered.stderr
    assert alone.read_text("utf-8") == stored.read_text("utf-8")
    assert rows(done.stdout)
    for one, other in zip(rows(done.stdout), rows(filtered.stdout), strict=True):
        for field in ("label", "phrases", "representatives", "events", "volume"):
            assert one.get(field) == other.get(field)
