"""Volume over time, drawn by pygal as plain SVG that the style sheet colours."""

import math
from collections.abc import Sequence
from datetime import UTC, timedelta
from typing import Any

import pygal
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp
from markupsafe import Markup

_TIME_LABELS = 4
_BARE: dict[str, Any] = {
    "css": [],
    "js": [],
    "show_legend": False,
    "no_prefix": True,
    "include_x_axis": True,
    "disable_xml_declaration": True,
}


def volume(counts: Sequence[int], start: Timestamp, step: Duration) -> Markup:
    """A bar for each step of time. Its tooltip has the date and the count."""
    first, length = start.ToDatetime(UTC), step.ToTimedelta()
    hourly, years = length < timedelta(days=1), length * len(counts) > timedelta(days=365)
    pattern = "%b, %H:%M" if hourly else "%b %Y" if years else "%b"
    times = (first + index * length for index in range(len(counts)))
    labels = [f"{when.day} {when:{pattern}}" for when in times]
    chart = pygal.Bar(
        **_BARE,
        width=640,
        height=190,
        margin=6,
        margin_left=16,
        margin_bottom=12,
        truncate_label=-1,
        show_minor_x_labels=False,
    )
    chart.x_labels = labels
    every = math.ceil(len(labels) / _TIME_LABELS)
    # The outermost bars go without, because their labels would stick out of the picture.
    chart.x_labels_major = labels[every // 2 : len(labels) - every // 3 : every]
    chart.y_labels = _ticks(max(counts))
    bars = zip(labels, counts, strict=True)
    zone = " UTC" if hourly else ""
    # An empty bar could not be seen or pointed at, and would take as long to draw as any.
    chart.add("", [{"value": n or None, "label": f"{label}{zone}: {n:,}"} for label, n in bars])
    return _svg(chart, "chart", f"Articles over time, from {labels[0]} to {labels[-1]}")


def sparkline(counts: Sequence[int]) -> Markup:
    chart = pygal.Line(
        **_BARE,
        width=320,
        height=44,
        margin=1,
        spacing=0,
        fill=True,
        show_dots=False,
        show_x_labels=False,
        show_y_labels=False,
    )
    chart.add("", list(counts))
    return _svg(chart, "sparkline", "Articles over time")


def _ticks(most: int) -> list[int]:
    """Zero, a middle and a top that are round, whole numbers."""
    unit = 10 ** (len(str(most // 2)) - 1)
    middle = max(math.ceil(most / 2 / unit), 1) * unit
    return [0, middle, 2 * middle]


def _svg(chart: Any, kind: str, description: str) -> Markup:
    """Leave out pygal's own script, styles and tooltip, which the content policy forbids."""
    root = chart.render_tree()
    plot = root.find(".//g[@class='plot']")
    for bar in plot.iterfind(".//g[@class='bar']"):
        bar.find("desc[@class='label']").tag = "title"
    root[:] = [plot]
    root.attrib.pop("id")
    root.attrib.update({"class": kind, "role": "img", "aria-label": description})
    return Markup(pygal.etree.etree.tostring(root, encoding="unicode"))
