"""AlertService."""

import base64
import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp
from grpc import ServicerContext
from sqlalchemy import Connection, Row, delete, func, select, update

from samestory.errors import InvalidInput, Misconfigured, NotFound, Overloaded
from samestory.limits import check_range
from samestory.rpc.paging import Page
from samestory.search.query import parse_query
from samestory.settings.alerts import AlertSettings
from samestory.v1 import alerts_pb2 as pb
from samestory.v1.alerts_pb2_grpc import AlertServiceServicer
from samestory.v1.events_pb2 import EventFilter
from samestory.v1.linker_pb2_grpc import LinkerServiceStub
from samestory_clusterer.alerts.messages import shown_ids
from samestory_clusterer.api.filtering import check_filter
from samestory_clusterer.store import outbox
from samestory_clusterer.store.alerts import alerts
from samestory_clusterer.store.database import Database, among
from samestory_clusterer.store.name_lookup import find_entities, linked_key
from samestory_clusterer.store.outbox import deliveries
from samestory_clusterer.store.schema import articles
from samestory_clusterer.store.stories import require_story

MAX_ALERTS = 10_000
_MAX_NAME_CHARS = 200
_MAX_OUTLETS = 10_000
_LAST_ARTICLE = select(func.coalesce(func.max(articles.c.number), 0)).scalar_subquery()


class AlertServicer(AlertServiceServicer):
    def __init__(
        self, database: Database, linker: LinkerServiceStub, settings: AlertSettings
    ) -> None:
        self._database = database
        self._linker = linker
        self._settings = settings

    def CreateAlert(
        self, request: pb.CreateAlertRequest, context: ServicerContext
    ) -> pb.CreateAlertResponse:
        made = "" if request.alert.webhook.secret else _new_secret()
        alert = pb.Alert(
            id=f"al-{secrets.token_hex(6)}",
            create_time=Timestamp(seconds=int(time.time())),
            webhook=pb.Webhook(secret=made),
        )
        self._check(request.alert, new=True)
        _apply(request.alert, alert)
        values = {"linked": self._linked(alert.filter), "paused": request.alert.paused}
        new = alerts.insert().values(id=alert.id, version=1, since=_LAST_ARTICLE, **values)
        with self._database.write() as connection:
            if connection.execute(select(alerts.c.number).offset(MAX_ALERTS - 1).limit(1)).first():
                raise Overloaded(
                    f"the store has {MAX_ALERTS:,} alerts; delete some", reason="TOO_MANY_ALERTS"
                )
            connection.execute(new.values(message=alert.SerializeToString()))
            return pb.CreateAlertResponse(alert=_read(connection, alert.id), secret=made)

    def GetAlert(
        self, request: pb.GetAlertRequest, context: ServicerContext
    ) -> pb.GetAlertResponse:
        with self._database.read() as connection:
            return pb.GetAlertResponse(alert=_read(connection, request.alert_id))

    def ListAlerts(
        self, request: pb.ListAlertsRequest, context: ServicerContext
    ) -> pb.ListAlertsResponse:
        page = Page(request, 1000)
        query = select(alerts).order_by(alerts.c.number.desc()).limit(page.size + 1)
        if page.after is not None:
            query = query.where(alerts.c.number < page.after)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
            found, token = page.cut(rows, _shown(connection, rows), lambda row: row.number)
        return pb.ListAlertsResponse(alerts=found, next_page_token=token)

    def UpdateAlert(
        self, request: pb.UpdateAlertRequest, context: ServicerContext
    ) -> pb.UpdateAlertResponse:
        given = request.alert
        self._check(given, new=False)
        values: dict[str, Any] = {"version": alerts.c.version + 1}
        if given.HasField("filter"):
            values["linked"] = self._linked(given.filter)
        with self._database.write() as connection:
            row = _require(connection, request.alert_id)
            old, alert = pb.Alert.FromString(row.message), pb.Alert.FromString(row.message)
            _apply(given, alert)
            values["paused"] = given.paused if given.HasField("paused") else row.paused
            # It starts afresh, and does not fire for all that it would have met by now.
            if row.paused or (alert.filter, alert.trigger) != (old.filter, old.trigger):
                values["since"] = _LAST_ARTICLE
            change = update(alerts).values(message=alert.SerializeToString(), **values)
            connection.execute(change.where(alerts.c.number == row.number))
            if alert.webhook != old.webhook or row.paused:
                _retry(connection, row.number, deliveries.c.state == outbox.PENDING)
            return pb.UpdateAlertResponse(alert=_read(connection, alert.id))

    def DeleteAlert(
        self, request: pb.DeleteAlertRequest, context: ServicerContext
    ) -> pb.DeleteAlertResponse:
        with self._database.write() as connection:
            number = _require(connection, request.alert_id).number
            connection.execute(delete(alerts).where(alerts.c.number == number))
        return pb.DeleteAlertResponse()

    def TestAlert(
        self, request: pb.TestAlertRequest, context: ServicerContext
    ) -> pb.TestAlertResponse:
        with self._database.write() as connection:
            row = _require(connection, request.alert_id)
            if row.paused:
                raise Misconfigured("the alert is paused; resume it first", reason="ALERT_PAUSED")
            delivery = outbox.new_delivery(row.number, outbox.TEST, [], time.time())
            connection.execute(deliveries.insert(), delivery)
        return pb.TestAlertResponse(delivery_id=delivery["id"])

    def ListDeliveries(
        self, request: pb.ListDeliveriesRequest, context: ServicerContext
    ) -> pb.ListDeliveriesResponse:
        page, number = Page(request, 1000), deliveries.c.number
        query = select(deliveries, alerts.c.message).join(alerts).order_by(number.desc())
        if page.after is not None:
            query = query.where(number < page.after)
        if request.failing:
            query = query.where(deliveries.c.error != "")
        with self._database.read() as connection:
            if request.alert_id:
                owner = _require(connection, request.alert_id).number
                query = query.where(deliveries.c.alert == owner)
            rows = connection.execute(query.limit(page.size + 1)).all()
        found, token = page.cut(rows, map(_delivery, rows), lambda row: row.number)
        return pb.ListDeliveriesResponse(deliveries=found, next_page_token=token)

    def RetryDeliveries(
        self, request: pb.RetryDeliveriesRequest, context: ServicerContext
    ) -> pb.RetryDeliveriesResponse:
        with self._database.write() as connection:
            count = _retry(connection, _require(connection, request.alert_id).number)
        return pb.RetryDeliveriesResponse(delivery_count=count)

    def _check(self, given: pb.Alert, *, new: bool) -> None:
        """Check what a request sets, and fill in its webhook's origin."""
        from samestory_clusterer.alerts import webhook  # Its HTTP library is slow to import.

        check_range(len(given.name), 0, _MAX_NAME_CHARS, "the length of name")
        check_filter(given.filter)
        if given.filter.topic_id:
            raise InvalidInput(
                "a topic takes in no new articles, so it cannot set off an alert",
                field="filter.topic_id",
            )
        if given.filter.text.strip() and parse_query(given.filter.text).root is None:
            raise InvalidInput("the search text has no word, so nothing matches", field="text")
        trigger, hook = given.trigger, given.webhook
        check_range(trigger.min_outlet_count, 0, _MAX_OUTLETS, "min_outlet_count")
        check_range(trigger.growth_outlet_count, 0, _MAX_OUTLETS, "growth_outlet_count")
        if trigger.HasField("growth_period"):
            check_range(trigger.growth_period.seconds, 60, 30 * 24 * 3600, "growth_period")
            trigger.growth_period.nanos = 0
        if trigger.subject not in pb.Subject.values():
            raise InvalidInput("there is no such subject", field="trigger.subject")
        if hook.format not in pb.WebhookFormat.values():
            raise InvalidInput("there is no such format", field="webhook.format")
        if hook.secret:
            webhook.key_of(hook.secret)
        hook.origin = webhook.origin_of(hook.url) if hook.url or new else ""
        if hook.url:
            webhook.check_host(hook.url, self._settings)

    def _linked(self, wanted: EventFilter) -> str:
        """Check the story, and ask the entity base about names that the store lacks so far."""
        with self._database.read() as connection:
            if wanted.story:
                require_story(connection, wanted.story)
            names = filter(None, (wanted.entity, *wanted.entities))
            unknown = [name for name in names if not find_entities(connection, None, name)]
        return "\n".join(filter(None, (linked_key(self._linker, name) for name in unknown)))


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _apply(given: pb.Alert, alert: pb.Alert) -> None:
    for name in ("filter", "trigger"):
        if given.HasField(name):
            getattr(alert, name).CopyFrom(getattr(given, name))
    alert.webhook.MergeFrom(given.webhook)
    if given.webhook.origin == "https://hooks.slack.com" and not given.webhook.format:
        alert.webhook.format = pb.WEBHOOK_FORMAT_SLACK
    alert.webhook.format = alert.webhook.format or pb.WEBHOOK_FORMAT_STANDARD
    wanted = alert.filter
    terms = [wanted.text, wanted.entity, *wanted.entities, *wanted.where, wanted.outlet]
    made = ", ".join(filter(None, [*terms, *wanted.outlets, wanted.story]))[:_MAX_NAME_CHARS]
    alert.name = given.name.strip() or alert.name or made or "All news"


def _require(connection: Connection, alert_id: str) -> Row[Any]:
    if row := connection.execute(select(alerts).where(among(alerts.c.id, [alert_id]))).first():
        return row
    raise NotFound(f"there is no alert {alert_id!r}", reason="NO_SUCH_ALERT", field="alert_id")


def _read(connection: Connection, alert_id: str) -> pb.Alert:
    return next(_shown(connection, [_require(connection, alert_id)]))


def _shown(connection: Connection, rows: Sequence[Row[Any]]) -> Iterator[pb.Alert]:
    """Every alert that leaves the clusterer passes through here, and loses its secrets."""
    counts = outbox.count_deliveries(connection, (row.number for row in rows))
    for row in rows:
        alert = pb.Alert.FromString(row.message)
        alert.webhook.url = alert.webhook.secret = ""
        alert.paused = row.paused
        alert.deliveries.CopyFrom(counts[row.number])
        yield alert


def _retry(connection: Connection, alert: int, *conditions: Any) -> int:
    failing = update(deliveries).where(deliveries.c.alert == alert, deliveries.c.error != "")
    due = failing.where(*conditions).values(state=outbox.PENDING, due=time.time())
    return connection.execute(due).rowcount


def _delivery(row: Row[Any]) -> pb.Delivery:
    alert = pb.Alert.FromString(row.message)
    return pb.Delivery(
        id=row.id,
        alert_id=alert.id,
        alert_name=alert.name,
        type=row.type,
        ids=shown_ids(row),
        state=row.state,
        create_time=Timestamp(seconds=row.created),
        attempt_count=row.attempts,
        next_attempt_time=None if row.due is None else Timestamp(seconds=int(row.due)),
        error=row.error,
    )
