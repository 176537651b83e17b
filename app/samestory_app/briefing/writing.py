"""A briefing as HTML or Markdown. In both, whatever came from an article stays text."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from urllib.parse import quote

from google.protobuf.timestamp_pb2 import Timestamp
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from samestory.timelines import breaking_time
from samestory_app.briefing.gathering import Briefing, Item
from samestory_app.printing.events import counted
from samestory_app.terminal import one_line
from samestory_app.web.links import web_address

# What has a meaning within a line, in CommonMark and in GitHub's dialect, or at its start.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&|~$#@]|^[-+=]|(?<=\d)[.)](?= |$)|:(?=//)|(?<=www)\.")


def write(briefing: Briefing, title: str, kind: str, zone: tzinfo = UTC) -> str:
    """`kind` is "html" or "md"."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=kind == "html",
        finalize=None if kind == "html" else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        broke=breaking_time,
        day=lambda stamp: _day(_local(stamp, zone)),
        reach=_reach,
        web_address=web_address,
        destination=lambda url: Markup(quote(url, "%/:?#=&+,;@~!$*'").replace("&", "&amp;")),
    )
    return environment.get_template(f"briefing.{kind}").render(
        title=title, period=_period(briefing, zone), items=briefing.items
    )


def _as_markdown(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return _MARKDOWN.sub(r"\\\g<0>", one_line(str(value)))


def _local(stamp: Timestamp, zone: tzinfo) -> datetime:
    """Midnight is how the API says that only the day is known."""
    when = stamp.ToDatetime(UTC)
    return when if when.time() == time() else when.astimezone(zone)


def _day(when: datetime) -> str:
    return f"{when.day} {when:%b} {when.year}"


def _period(briefing: Briefing, zone: tzinfo) -> str:
    def bound(when: datetime, end: bool = False) -> str:
        when = when.astimezone(zone)
        if when.time() != time():
            return f"{_day(when)}, {when:%H:%M %Z}"
        return _day(when - timedelta(days=end and when.toordinal() > 1))

    start, end = briefing.start, briefing.end
    if start and end:
        return " to ".join(dict.fromkeys((bound(start), bound(end, True))))
    if start:
        return f"Since {bound(start)}"
    if end:
        return f"Up to {bound(end, True)}"
    return f"As of {bound(briefing.newest)}" if briefing.newest else ""


def _reach(item: Item) -> str:
    figures = [counted(item.article_count, "article")]
    if item.outlet_count:
        figures.insert(0, counted(item.outlet_count, "outlet"))
    if item.event_count > 1:
        figures.append(counted(item.event_count, "event"))
    figures += (f"{name} {total:,.15g}" for name, total in sorted(item.totals.items()))
    return " · ".join(figures)
