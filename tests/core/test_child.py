from contextlib import closing
from unittest.mock import Mock

import pytest

from samestory.child import Child, Ended

ECHO = """
from contextlib import nullcontext
from samestory.child import serve
serve(lambda: nullcontext(str.upper))
"""


def test_an_interrupted_request_leaves_its_answer_to_no_other(tmp_path, monkeypatch):
    (tmp_path / "echo.py").write_text(ECHO)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with closing(Child("echo")) as child:
        assert child.ask("one") == "ONE"
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("pickle.load", Mock(side_effect=KeyboardInterrupt))
            child.ask("two")
        with pytest.raises(Ended):
            child.ask("three")
