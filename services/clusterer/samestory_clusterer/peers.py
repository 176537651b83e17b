"""The other services, as the clusterer reaches them, and the pipeline's steps over those."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from samestory.interfaces import Enriching, Scoring
from samestory.rpc.client import connect
from samestory.rpc.local import LocalChannel, Plain
from samestory.settings import Settings
from samestory.v1.enricher_pb2_grpc import EnricherServiceStub
from samestory.v1.linker_pb2_grpc import LinkerServiceStub
from samestory_clusterer.flow.cleaning import StoreCleaner
from samestory_clusterer.pipeline.events import EventFinder
from samestory_clusterer.remote import RemoteEnricher, RemoteScorer
from samestory_clusterer.store.database import Database


@dataclass(frozen=True)
class Peers:
    enricher: EnricherServiceStub
    linker: LinkerServiceStub
    cleaner: StoreCleaner
    finder: EventFinder


@contextmanager
def connect_peers(settings: Settings, database: Database) -> Iterator[Peers]:
    with connect(settings, "enricher") as enriching, connect(settings, "scorer") as scoring:
        enricher: Enriching = (
            Plain(enriching, "EnricherService")
            if isinstance(enriching, LocalChannel)
            else RemoteEnricher(enriching)
        )
        scorer: Scoring = (
            Plain(scoring, "ScorerService")
            if isinstance(scoring, LocalChannel)
            else RemoteScorer(scoring, settings.graph.busy_replicas)
        )
        stubs = EnricherServiceStub(enriching), LinkerServiceStub(enriching)
        yield Peers(*stubs, StoreCleaner(database), EventFinder(settings, enricher, scorer))
