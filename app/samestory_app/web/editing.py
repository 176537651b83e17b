"""The changes that an editor can make. Each returns the address to go on to."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from samestory.client import Client
from samestory.errors import NotFound, TimedOut, Unavailable
from samestory.rpc.deadline import serving_for
from samestory.v1 import corrections_pb2 as pb
from samestory.v1.topics_pb2 import ComputeTopicsRequest, TopicQuery
from samestory.v1.topics_pb2_grpc import TopicServiceStub
from samestory_app.web.links import ServedLinks
from samestory_app.web.selection import Selection

_WAIT_SECONDS = 10

Form = Mapping[str, str]


class _Detail(BaseModel):
    detail: int = Field(default=0, ge=-3, le=3)


def corrected(client: Client, form: Form, **correction: Any) -> str:
    reply = client.correction_service.CreateCorrection(pb.CreateCorrectionRequest(**correction))
    return _once_shown(client, reply.receipt, form)


def merge(client: Client, form: Form) -> str:
    ids = [form.get("event", ""), form.get("other", "")]
    return corrected(client, form, kind=pb.CORRECTION_KIND_MERGE, event_ids=ids)


def move_out(client: Client, form: Form) -> str:
    ids = [form.get("article", "")]
    return corrected(client, form, kind=pb.CORRECTION_KIND_SPLIT, article_ids=ids)


def move(client: Client, form: Form) -> str:
    named = {"article_ids": [form.get("article", "")], "event_ids": [form.get("other", "")]}
    return corrected(client, form, kind=pb.CORRECTION_KIND_MOVE, **named)


def retitle(client: Client, form: Form) -> str:
    ids, title = [form.get("event", "")], form.get("title", "")
    return corrected(client, form, kind=pb.CORRECTION_KIND_RETITLE, event_ids=ids, title=title)


def undo(client: Client, form: Form) -> str:
    request = pb.UndoCorrectionRequest(correction_id=form.get("correction", ""))
    return _once_shown(client, client.correction_service.UndoCorrection(request).receipt, form)


def find_topics(client: Client, form: Form) -> str:
    period = Selection.model_validate(form).period()
    query = TopicQuery(detail=_Detail.model_validate(form).detail, **period)
    TopicServiceStub(client.channel).ComputeTopics(ComputeTopicsRequest(query=query))
    return ServedLinks().to("topics")


def _once_shown(client: Client, receipt: int, form: Form) -> str:
    """The change is stored already. If the events are slow to show it, show the queue."""
    try:
        with serving_for(_WAIT_SECONDS):
            client.wait(receipt, skip_backlog=True)
    except (TimedOut, Unavailable):
        return ServedLinks().to("status", queued=1)
    if story_id := form.get("story"):
        with suppress(NotFound):  # The change may have left too little of it.
            return ServedLinks().to("story", id=client.story(story_id).id)
    if event_id := form.get("event"):
        return ServedLinks().to("event", id=event_id, moved=form.get("article"))
    return ServedLinks().to("status")
