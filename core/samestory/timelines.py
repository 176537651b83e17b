"""Reading the time of an event from the course of its coverage."""

from google.protobuf.timestamp_pb2 import Timestamp

from samestory.v1.event_pb2 import Event

_UNDER_WAY = 0.25


def breaking_time(event: Event) -> Timestamp:
    """When its coverage first reached a quarter of its peak. Previews may be days older."""
    least = _UNDER_WAY * max((one.article_count for one in event.timeline), default=0)
    starts = (one.start_time for one in event.timeline if one.article_count >= least)
    return next(starts, event.first_seen_time)
