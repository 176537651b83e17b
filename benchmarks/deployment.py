"""`samestory serve` as processes of their own, for the benchmarks that call it from outside."""

import socket
import subprocess
import time
from contextlib import contextmanager

import httpx

from benchmarks.harness import SAMESTORY
from samestory.client import Client
from samestory.errors import Overloaded, Unavailable
from samestory.rpc.client import connect
from samestory.v1.enricher_pb2 import GetIndexRequest
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.linker_pb2_grpc import LinkerServiceStub
from samestory.v1.scorer_pb2 import ScorePairsRequest
from samestory.v1.scorer_pb2_grpc import ScorerServiceStub
from samestory.v1.scraper_pb2 import ListOutletsRequest
from samestory.v1.scraper_pb2_grpc import ScraperServiceStub
from samestory_app.runtime.config import load_settings
from samestory_app.runtime.launcher import SERVICES

_START_SECONDS = 600


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Deployment:
    """The services listen on sockets in the data folder, and the page on a free port."""

    def __init__(self, folder, *more):
        self.site = free_address()
        listen = {name: f"unix:{folder}/{name}" for name in SERVICES} | {"web": self.site}
        assignments = [*more, "clusterer.poll_minutes=0"]
        assignments += [f"{name}.listen={where}" for name, where in listen.items()]
        self.settings = load_settings(assignments=assignments, data_dir=folder)
        self._flags = [f"--data-dir={folder}", *(f"--set={one}" for one in assignments)]
        self.processes = {}
        self.client = Client(self.settings)
        enricher = connect(self.settings, "enricher")
        self.enricher, self.linker = EnricherServiceStub(enricher), LinkerServiceStub(enricher)
        self.scorer = ScorerServiceStub(connect(self.settings, "scorer"))
        self.scraper = ScraperServiceStub(connect(self.settings, "scraper"))
        self.http = httpx.Client(base_url=f"http://{self.site}", trust_env=False, timeout=60)
        self._pings = {
            "scraper": lambda: self.scraper.ListOutlets(ListOutletsRequest()),
            "enricher": lambda: self.enricher.GetIndex(GetIndexRequest()),
            "scorer": lambda: self.scorer.ScorePairs(ScorePairsRequest()),
            "clusterer": self.client.status,
            "web": lambda: self.http.get("/").raise_for_status(),
        }

    def start(self, *names, program=(SAMESTORY,)):
        """Start one process, under the first of the names, that serves them all."""
        command = [*program, "serve", *names, *self._flags]
        process = self.processes[names[0]] = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        for name in names:
            persist(self._pings[name], lambda: process.poll() is None)

    def kill(self, *names):
        for name in names or list(self.processes):
            process = self.processes.pop(name)
            process.kill()
            process.wait()


@contextmanager
def serving(folder, names=SERVICES):
    """Serve a data folder from one process."""
    deployment = Deployment(folder)
    try:
        deployment.start(*names)
        yield deployment
    finally:
        for process in deployment.processes.values():
            process.terminate()
            process.wait()


def persist(call, hopeful=lambda: True):
    """Call until a service answers."""
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            return call()
        except (Unavailable, Overloaded, httpx.ConnectError):
            if time.monotonic() > deadline or not hopeful():
                raise
        time.sleep(0.1)
