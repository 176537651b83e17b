"""`samestory serve`, keeping count of the processor time of what only one process can do.

On SIGUSR1 it writes the seconds so far to the file that is its first argument. Linux only.
"""

import json
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from samestory_app.cli import main
from samestory_clusterer.flow.round import Round
from samestory_clusterer.store.database import Database

LOCK, JOB, ELECTED = "under the store's lock", "on a whole job", "in the elected clusterer"
_ELECTED_THREADS = ("writer", "topics", "alerts", "webhooks", "poller", "summaries")

spent, inside = Counter(), threading.local()


def count_lock(write):
    """This thread's time, and that of the PostgreSQL process which serves it."""

    @contextmanager
    def counted(database):
        with write(database) as connection:
            pid = connection.connection.driver_connection.info.backend_pid
            server = Path(f"/proc/{pid}/schedstat")

            def clock():
                return time.thread_time() + int(server.read_text().split()[0]) / 1e9

            started = clock()
            yield connection
        if not getattr(inside, "job", False):
            spent[LOCK] += clock() - started

    return counted


def count_job(step):
    """Time on the clock: on one core that is all the processor time, whichever service took it."""

    def counted(self, tasks):
        inside.job, started = threading.current_thread().name == "bulk", time.perf_counter()
        try:
            step(self, tasks)
        finally:
            spent[JOB] += inside.job * (time.perf_counter() - started)
            inside.job = False

    return counted


def write_down(path):
    threads = (one for one in threading.enumerate() if one.name in _ELECTED_THREADS)
    spent[ELECTED] = sum(time.clock_gettime(time.pthread_getcpuclockid(t.ident)) for t in threads)
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(spent))
    draft.rename(path)


if __name__ == "__main__":
    figures = Path(sys.argv.pop(1))
    Database.write = count_lock(Database.write)
    Round._group, Round._judge = count_job(Round._group), count_job(Round._judge)
    signal.signal(signal.SIGUSR1, lambda *_: write_down(figures))
    main()
