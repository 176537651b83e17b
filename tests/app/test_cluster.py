"""The main job, through the command line and through the services in this process."""

import json
import os
import random
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import version

import pytest

from samestory.v1.article_pb2 import Article
from samestory_app.files.articles import ArticleFile, read_articles
from samestory_app.quality.evaluation import evaluate_file
from samestory_app.runtime.config import load_settings
from samestory_app.runtime.oneoff import clustered, events_by_article


def groups(labels):
    members = defaultdict(set)
    for name, event in labels.items():
        members[event].add(name)
    return set(map(frozenset, members.values()))


def cluster(articles, *assignments):
    with clustered(load_settings(assignments=assignments), ArticleFile(articles)) as (client, _):
        return events_by_article(client)


def one_line_of(done):
    assert done.returncode == 1
    (line,) = [one for one in done.stderr.splitlines() if "happens once" not in one]
    return line


def test_the_sample_comes_out_as_its_true_events_and_a_bad_row_is_named(
    samestory, sample, tmp_path
):
    extra = '{"id": 7, "title": "Moon base opens [bold]\\u001b[31m"}\n{"title": \n'
    (file := tmp_path / "news.jsonl").write_text(sample.read_text("utf-8") + extra, "utf-8")
    done = samestory("cluster", file, "--output", tmp_path / "events.jsonl")
    rows = map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines())
    found = {row["id"]: row["event"] for row in rows}
    assert groups(found) == groups(read_articles([sample]).labels | {7: "moon"})
    assert "25 articles in 11 events" in done.stdout and "Küstenblatt: Frachter" in done.stdout
    assert "[bold]" in done.stdout and "\x1b" not in done.stdout
    assert done.returncode == 3 and "line 26: not valid JSON" in done.stderr


def test_evaluate_reports_the_figures_and_the_mistakes(samestory, sample, tmp_path):
    (file := tmp_path / "news.jsonl").write_text(
        sample.read_text("utf-8").replace("pension-veto", "water-law"), "utf-8"
    )
    done = samestory("evaluate", file, "--worst", 1, "--output", tmp_path / "figures.jsonl")
    figures = json.loads((tmp_path / "figures.jsonl").read_text())
    assert (figures["bcubed_precision"], figures["bcubed_recall"]) == pytest.approx((1, 21 / 24))
    assert (figures["events"], figures["true_events"]) == (10, 9)
    assert 0.8 < figures["intra_cluster_similarity"] < 1
    assert "6 articles in 2 parts" in done.stdout


@pytest.mark.parametrize(
    ("rows", "events"),
    [([], 0), ([0], 1), ([0, 1], 1), ([6, 21], 2), ([0, 5, 6, 9, 14], 5), ([0] * 300, 1)],
    ids=["none", "one", "two alike", "signs and vetoes", "unrelated", "identical"],
)
def test_tiny_and_degenerate_inputs_give_sensible_events(sample, rows, events):
    source = read_articles([sample]).articles
    articles = [
        Article(id=str(n), title=source[r].title, text=source[r].text) for n, r in enumerate(rows)
    ]
    found = cluster(articles)
    assert (len(found), len(set(found.values()))) == (len(rows), events)


def test_an_event_far_larger_than_the_neighbour_lists_stays_whole(sample):
    file, chance = read_articles([sample]), random.Random(0)
    sentences = [s for one in file.articles[:2] for s in one.text.split(". ")]
    reports = [
        Article(
            id=f"report-{n}",
            title=f"{chance.choice(['Ship', 'Freighter', 'Nordic Tern'])} "
            f"{chance.choice(['rams', 'hits', 'strikes', 'crashes into'])} "
            f"{chance.choice(['Velmar bridge', 'Aldous Bridge', 'bridge in Velmar'])}",
            text=". ".join(chance.sample(sentences, 3)),
        )
        for n in range(150)
    ]
    found = cluster([*file.articles, *reports])
    assert {found[one.id] for one in reports} == {found["invented-01"]}
    assert len(set(found.values())) == 10


@pytest.mark.parametrize("preset", ["hdbscan", "entity-spectral", "multi-signal", "fast"])
def test_each_preset_finds_much_of_the_english_sample(sample, preset):
    file = read_articles([sample])
    file.articles = [one for one in file.articles if " the " in one.text]
    figures = evaluate_file(load_settings(preset=preset), "", file).figures
    assert figures["pairwise_f1"] > 0.4


@pytest.mark.parametrize(
    ("name", "floor", "exact"), [("gvc", 0.92, 999), ("sea", 0.90, 999), ("sea", 0.90, 50)]
)
def test_quality_holds_whatever_the_order_and_the_ids(shared_data, name, floor, exact, monkeypatch):
    monkeypatch.setattr("samestory.nearest.EXACT_ROWS", exact)
    file = read_articles([shared_data / "events" / f"{name}.jsonl.gz"])
    result = evaluate_file(load_settings(), name, file)
    assert result.figures["bcubed_f1"] >= floor
    random.Random(0).shuffle(file.articles)
    old_ids = [one.id for one in file.articles]
    for number, article in enumerate(file.articles):
        article.id = str(number)
    again = {old_ids[int(number)]: event for number, event in cluster(file.articles).items()}
    assert groups(again) == groups(result.found)


def test_a_malformed_file_gives_one_line(samestory, tmp_path):
    (file := tmp_path / "news.json").write_text('[{"title": "cut')
    assert "news.json is not valid JSON" in one_line_of(samestory("cluster", file))


def test_an_input_is_never_overwritten(samestory, sample):
    assert "is also an input" in one_line_of(samestory("cluster", sample, "--output", sample))


def test_a_missing_model_gives_one_line(samestory, sample):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = samestory("cluster", sample, "--set", "enricher.model=nobody/nothing", env=offline)
    assert "cannot load the model nobody/nothing" in one_line_of(done)


def test_a_service_that_is_down_gives_one_line(samestory, sample, free_address):
    done = samestory("ingest", sample, "--server", free_address())
    assert "cannot reach the clusterer" in one_line_of(done)


def test_the_version_is_printed(samestory):
    assert samestory("--version").stdout == f"samestory {version('samestory')}\n"


def test_help_loads_no_heavy_library():
    script = "import sys; from samestory_app.cli import build_app; build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "grpc", "sqlalchemy", "torch", "spacy", "pydantic"} & set(loaded)


def test_cluster_loads_no_sql_and_no_grpc_and_detail_makes_finer_events(sample, tmp_path):
    script = """
import sys
from samestory_app.cli import build_app
for detail in "-3", "3":
    flags = ["--preset", "fast", "--limit", "1", "--detail", detail, "-o", f"{detail}.jsonl"]
    build_app()(["cluster", sys.argv[1], *flags], standalone_mode=False)
assert not {"grpc", "sqlalchemy"} & set(sys.modules)
"""
    # Whole, the sample's articles leave too little doubt for any setting to change their events.
    rows = (json.loads(line) | {"text": ""} for line in sample.read_text("utf-8").splitlines())
    (tmp_path / "bare.jsonl").write_text("\n".join(map(json.dumps, rows)))
    subprocess.run([sys.executable, "-c", script, "bare.jsonl"], cwd=tmp_path, check=True)
    coarser, finer = (
        list(map(json.loads, (tmp_path / f"{one}.jsonl").read_text().splitlines()))
        for one in (-3, 3)
    )
    assert len({row["event"] for row in coarser}) < len({row["event"] for row in finer})
    assert list(finer[0]) == ["id", "event", "story", "story_title"]
    assert {(row["story"] is None, row["story_title"] is None) for row in finer} == {
        (True, True),
        (False, False),
    }
