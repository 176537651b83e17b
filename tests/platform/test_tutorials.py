"""Scaffold, install, pass the kit, select, and see the result change: docs/plugins.md, followed."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from samestory.plugins.hooks import KINDS
from tests.conftest import ROOT
from tests.scraper.newsroom import PROSE, Site

BIN = Path(sys.executable).parent
GUIDE = (ROOT / "docs" / "plugins.md").read_text()


class Tutorial:
    def __init__(self, heading):
        text = GUIDE.partition(f"## Tutorial: {heading}\n")[2].partition("\n## ")[0]
        setup, self.code, self.settings, use = re.findall(r"```\w+\n(.*?)```", text, re.DOTALL)
        self.scaffold, self.install, self.test = map(shlex.split, setup.splitlines())
        self.use, self.kind, self.name = shlex.split(use), *self.scaffold[3:5]


TUTORIALS = {one.kind: one for one in map(Tutorial, re.findall("## Tutorial: (.+)", GUIDE))}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorials")
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


@pytest.fixture(scope="module")
def run(folder):
    """Run a command with all the packages installed, apart from the project's environment."""

    def run(program, *arguments):
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        command = [BIN / program, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for tutorial in TUTORIALS.values():
        run(*tutorial.scaffold)
    offline = ["--offline", "--no-build-isolation", "--python", sys.executable, "--target", "site"]
    run("uv", "pip", "install", *offline, *(one.install[2] for one in TUTORIALS.values()))
    return run


def rows(folder):
    return list(map(json.loads, (folder / "result.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("tutorial", TUTORIALS.values(), ids=TUTORIALS)
def test_the_package_holds_the_code_shown_and_passes_its_tests(run, folder, tutorial):
    (module,) = (folder / tutorial.name).glob("src/*/__init__.py")
    assert module.read_text() == tutorial.code
    assert (folder / tutorial.name / "samestory.toml").read_text() == tutorial.settings
    assert "2 passed" in run(*tutorial.test)


def test_every_kind_has_a_tutorial_whose_package_is_listed(run):
    assert set(TUTORIALS) == set(KINDS)
    listed = run("samestory", "plugins")
    for kind, tutorial in TUTORIALS.items():
        assert f"from samestory-{kind}-{tutorial.name} 0.1.0\n  {tutorial.name} " in listed


def test_installing_changes_no_event(run, folder, usual_events, groups_of):
    run("samestory", "cluster", "examples/sample.jsonl", "--output", "result.jsonl")
    assert groups_of((row["id"], row["event"]) for row in rows(folder)) == usual_events


@pytest.mark.parametrize("kind", ["scorer", "algorithm"])
def test_selecting_changes_the_events(run, folder, kind, usual_events, groups_of):
    run(*TUTORIALS[kind].use)
    events = groups_of((row["id"], row["event"]) for row in rows(folder))
    # Both ask for more than the defaults do, so they split events.
    assert len(events) > len(usual_events)


def test_selecting_the_recognizer_finds_its_names(run, folder):
    run(*TUTORIALS["recognizer"].use)
    types = {one["text"]: one["type"] for one in rows(folder)[0]["entities"]}
    assert types["Velmar"] == "place"


def test_selecting_the_summarizer_changes_the_summaries(run, folder):
    run(*TUTORIALS["summarizer"].use)
    sheets = CalamineWorkbook.from_path(folder / "events.xlsx")
    events = sheets.get_sheet_by_name("events", load_merged_cells=False)
    assert "Northern Courier reports: " in str(events.to_python())


def test_selecting_the_outlet_finds_and_refines_its_stories(run, folder):
    site = Site()
    try:
        teasers = site.publish([("Exclusive: Northern pier closed", PROSE)])
        listing = [{"url": path, "title": title} for path, title in teasers]
        site.pages["/api/stories.json"] = json.dumps(listing)
        run(*TUTORIALS["outlet"].use, "--set", f"plugins.harbour-news.homepage={site.url}")
    finally:
        site.close()
    assert [row["title"] for row in rows(folder)] == ["Northern pier closed"]


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("../up", "lower-case"), ("embedding", "already named"), ("fine", "exists already")],
)
def test_scaffolding_refuses_to_do_harm(samestory, tmp_path, name, complaint):
    (tmp_path / "README.md").write_text("mine")
    done = samestory("plugins", "new", "scorer", name, "--output", tmp_path)
    assert done.returncode == 1 and complaint in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_selecting_the_embedder_has_it_embed(run, folder):
    no_model = folder / "site"
    run(*TUTORIALS["embedder"].use, "--set", f"enricher.model={no_model}")
    events = {row["id"]: row["event"] for row in rows(folder)}
    assert events["invented-01"] == events["invented-02"] != events["invented-07"]
