"""The web page on a store of 100,000 articles: python -m benchmarks.web DATA_DIR

The store is that of benchmarks.growth, with topics over its newest 20,000 articles. Preparing
takes minutes, so keep it with --keep. All services and the page run in one process.
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks import growth
from benchmarks.deployment import serving
from benchmarks.harness import print_table
from benchmarks.workload import clock
from samestory.logs import configure_logs
from samestory.v1.events_pb2 import EVENT_ORDER_SIZE, EventFilter
from samestory.v1.topics_pb2 import TopicQuery
from samestory_app.web.links import ServedLinks
from samestory_app.web.views import topics

REQUESTS, WARM_UP, FRAMES = 40, 3, 240
# Changes the view before each frame, and returns the seconds from each frame to the next.
ANIMATE = """async ([frames, zooming]) => {
    const canvas = document.querySelector("canvas"), times = [];
    const frame = () => new Promise(requestAnimationFrame);
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "0" }));
    let last = await frame();
    for (let index = 0; index < frames; index++) {
        const { left, top, width, height } = canvas.getBoundingClientRect();
        canvas.dispatchEvent(zooming
            ? new WheelEvent("wheel", { ctrlKey: true, deltaY: index < frames / 2 ? -5 : 5,
                                        clientX: left + width / 2, clientY: top + height / 2 })
            : new KeyboardEvent("keydown", { key: index % 8 < 4 ? "ArrowLeft" : "ArrowRight" }));
        const now = await frame();
        times.push((now - last) / 1000);
        last = now;
    }
    return times;
}"""


def addresses(client, found):
    """For each view, a function that draws one of its addresses."""
    chance, to = random.Random(0), ServedLinks().to
    large = list(client.events(EventFilter(min_article_count=2), EVENT_ORDER_SIZE, 1000))
    keys = [event.entities[0].entity.key for event in large if event.entities]

    def event():
        return chance.choice(large)

    def day():
        return event().first_seen_time.ToJsonString()[:10]

    def why():
        one, other = event().article_ids[:2]
        return to("why", id=one, other=other)

    return {
        "Now": lambda: to("now"),
        "Now, by outlet": lambda: to("now", outlet=event().headline.outlet),
        "Now, by language and time": lambda: to(
            "now", language=event().headline.language, until=day()
        ),
        "Search": lambda: to("now", q=event().headline.title),
        "An event": lambda: to("event", id=event().id),
        f"The largest event ({large[0].article_count} articles)": lambda: to(
            "event", id=large[0].id
        ),
        "An article's signals": why,
        "Topics": lambda: to("topics"),
        "A topic": lambda: to("topic", number=chance.choice(found.topics).id),
        "A part of the map's points": lambda: to("map.json", run=found.run.id),
        "Names": lambda: to("entities"),
        "An entity": lambda: to("entity", key=chance.choice(keys)),
        "Status": lambda: to("status"),
        "The events as CSV": lambda: to("events.csv"),
    }


def time_view(http, address, count):
    """Return the seconds that each of `count` requests took."""
    times = [
        clock(lambda path: http.get(path).raise_for_status(), address())
        for _ in range(WARM_UP + count)
    ]
    return times[WARM_UP:]


def percentiles(times):
    return [f"{1000 * np.percentile(times, rank):.0f}" for rank in (50, 95)]


def time_map(site, points):
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{site}/topics")
        page.wait_for_selector(f"canvas[data-count='{points}']")
        for name, zooming in (("moving", False), ("zooming", True)):
            times = page.evaluate(ANIMATE, [FRAMES, zooming])
            yield f"A frame of the map, {name} {points:,} points", *percentiles(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the prepared stores")
    parser.add_argument("--scale", type=float, default=1.0, help="0.05 for a trial")
    arguments = parser.parse_args()
    configure_logs("warning")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        size, store = max(growth.prepare(arguments.data, folder, arguments.scale).items())
        if not (own := folder / f"{size}-web").exists():
            shutil.copytree(store, own)
        with serving(own) as served:
            client, http = served.client, served.http
            found = topics.listed(client)
            if not found.run.id:
                span = 1.05 * topics.MAP_POINTS * arguments.scale * growth.SPACING
                found.compute(TopicQuery(start_time={"seconds": int(growth.END - span)}))
            views = addresses(client, found)
            rows = [
                (name, *percentiles(time_view(http, address, REQUESTS)))
                for name, address in views.items()
            ]
            points = min(found.run.article_count, topics.MAP_POINTS)
            rows += time_map(f"http://{served.site}", points)
            header = f"With {client.status().article_count:,} articles"
            print_table([header, "Median (ms)", "p95 (ms)"], rows)


if __name__ == "__main__":
    main()
