from contextlib import closing
from threading import Event

import pytest

from samestory.v1.article_pb2 import Article
from samestory_app.runtime.config import load_settings
from samestory_enricher import assistant as module
from samestory_enricher.analysis import Analyzer
from samestory_enricher.assistant import Assistant
from samestory_enricher.entities.finder import open_entity_finder

ARTICLES = [
    Article(id="a", title="Olaf Scholz visits Kyiv", text="He met 12 ministers.", language="en"),
    Article(id="b", title="颱風逼近，多個縣市停班停課", language="zh"),
]


def plain(records):
    return [(one.features, one.terms.rows.tobytes()) for one in records]


def test_it_gives_the_same_records_and_its_death_costs_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "CORES", 2)
    settings = load_settings(None, "fast", data_dir=tmp_path)
    with open_entity_finder(settings, Event()) as names, closing(Assistant(settings)) as assistant:
        own = plain(Analyzer(settings, names).analyze(ARTICLES))
        assistant.expect(10_000)
        assert assistant._room.acquire(timeout=60)
        assert plain(assistant.analyze(ARTICLES)) == own
        assistant._child._process.kill()
        assert plain(Analyzer(settings, names, assistant=assistant).analyze(ARTICLES)) == own


@pytest.mark.parametrize(("preset", "count"), [("fast", 100), ("default", 10_000)])
def test_no_process_starts_for_a_small_run_or_beside_a_model(preset, count):
    with closing(Assistant(load_settings(None, preset))) as assistant:
        assistant.expect(count)
        assert assistant._child is None


@pytest.mark.parametrize(
    ("name", "value"), [("executable", None), ("executable", "/no/python"), ("frozen", True)]
)
def test_a_program_without_an_interpreter_does_without_it(name, value, monkeypatch):
    monkeypatch.setattr(module, "CORES", 2)
    monkeypatch.setattr(module.sys, name, value, raising=False)
    with closing(Assistant(load_settings(None, "fast"))) as assistant:
        assistant.expect(10_000)
        assert assistant._child is None
