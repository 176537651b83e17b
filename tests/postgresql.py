"""A PostgreSQL server of our own, for the tests and the benchmarks."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def running_postgresql(programs, address, options=""):
    """Yield its URL, without a database name. `programs` is the folder that holds initdb."""
    host, port = address.split(":")
    # It refuses to run as root, and so cannot enter pytest's folders either.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [Path(programs, name), "-D", Path(folder, "data"), *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "-U", "test", "-A", "trust", "-E", "UTF8")
        run("pg_ctl", "start", "-w", "-o", f"-h {host} -p {port} -k {folder} {options}")
        try:
            yield f"postgresql://test@{host}:{port}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
