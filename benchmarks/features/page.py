"""Each view of the page, and the map of topics in Chromium."""

import random
import shutil
from collections.abc import Iterator
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.deployment import Deployment
from benchmarks.features.workload import CALLS, Timing, counted, typical
from samestory_app.web.links import ServedLinks

FRAMES = 60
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


def time_page(served: Deployment, events, topics, stored: str) -> Iterator[Timing]:
    asked = random.Random(0).choices(events, k=CALLS)
    for name, address in _addresses(events, topics).items():
        paths = list(map(address, asked))
        seconds = typical(lambda path: served.http.get(path).raise_for_status(), paths)
        yield Timing(f"Page: {name}", stored, seconds)
    yield from _map(f"http://{served.site}", topics.run.article_count)


def _addresses(events, topics) -> dict:
    """For each view, what makes an address about an event."""
    to = ServedLinks().to
    story = next(event.story_id for event in events if event.story_id)
    return {
        "now": lambda _: to("now"),
        "now, by outlet": lambda one: to("now", outlet=one.headline.outlet),
        "search": lambda one: to("now", q=one.headline.title),
        "the largest event": lambda _: to("event", id=events[0].id),
        "a story": lambda _: to("story", id=story),
        "a pair's signals": lambda one: to("why", id=one.article_ids[0], other=one.article_ids[1]),
        "coverage": lambda _: to("coverage"),
        "topics": lambda _: to("topics"),
        "a topic": lambda _: to("topic", number=topics.topics[0].id),
        "names": lambda _: to("entities"),
        "a name": lambda _: to("entity", key=events[0].entities[0].entity.key),
        "status": lambda _: to("status"),
        "the briefing": lambda _: to("briefing.html"),
        "the events as CSV": lambda _: to("events.csv"),
    }


def _map(site: str, points: int) -> Iterator[Timing]:
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{site}/topics")
        page.wait_for_selector(f"canvas[data-count='{points}']")
        for name, zooming in (("moving", False), ("zooming", True)):
            seconds = median(page.evaluate(ANIMATE, [FRAMES, zooming]))
            yield Timing(f"Page: a frame of the map, {name}", counted(points, "points"), seconds)
