import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from samestory_app.runtime.config import load_settings
from tests.postgresql import running_postgresql

ROOT = Path(__file__).resolve().parent.parent
# Starting PostgreSQL as another user really forks, and gRPC's fork handlers can then abort.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_data(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SAMESTORY_CONFIG", raising=False)
        patch.setenv("SAMESTORY_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("SAMESTORY_ENTITIES__RESOLVE", "off")
        yield


@pytest.fixture
def settings(tmp_path):
    return load_settings(data_dir=tmp_path / "data")


@pytest.fixture(scope="session")
def sample():
    """The invented multilingual sample, with true events in the field `event`."""
    return ROOT / "examples" / "sample.jsonl"


@pytest.fixture(scope="session")
def story_sample():
    """Two invented running stories, with true events in the field `event`."""
    return ROOT / "tests" / "clusterer" / "fixtures" / "stories.jsonl"


@pytest.fixture(scope="session")
def shared_data():
    """The benchmark data, which is not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def program():
    """Find a program that `./dev test` installs. Without it a test is skipped, or fails in CI."""

    def find(name):
        folders = [ROOT / ".tools" / "bin", *Path("/usr/lib/postgresql").glob("*/bin")]
        path = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def samestory():
    """Run the installed command and return the finished process."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("samestory"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture(scope="session")
def free_address():
    def find():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return f"127.0.0.1:{probe.getsockname()[1]}"

    return find


@pytest.fixture(scope="session")
def postgres(program, free_address):
    """The URL of a PostgreSQL server of our own, without a database name."""
    programs = Path(program("initdb")).parent
    with running_postgresql(programs, free_address(), "-c fsync=off") as url:
        yield url
