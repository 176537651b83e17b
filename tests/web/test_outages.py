"""An open page while servers come, go and hang, in Chromium."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from samestory.client import Client
from samestory.v1.article_pb2 import Article
from samestory_app.runtime.config import load_settings
from samestory_app.runtime.launcher import PIPELINE, private_services, running


def test_live_updates_go_on_after_a_proxys_error_page(page):
    page.route("**/changes", lambda route: route.fulfill(status=502, body="Bad Gateway"), times=1)
    with page.expect_response(lambda reply: reply.status == 502):
        page.goto("/")
    expect(page.locator(".live")).to_be_visible()


def test_an_empty_page_names_its_own_server_and_shows_the_first_ingest(page, open_site, tmp_path):
    with (
        private_services(load_settings(preset="fast", data_dir=tmp_path), *PIPELINE) as settings,
        open_site(settings) as site,
        Client(settings) as client,
    ):
        page.goto(site)
        command = page.locator("pre").first
        expect(command).to_contain_text(f"--server {settings.clusterer.target}")
        command.click()
        client.wait(client.ingest([Article(id="1", title="A comet", outlet="Sky")]).receipt)
        expect(page.get_by_role("heading", name="A comet")).to_be_visible()
        expect(page.locator("[name=outlet] option")).to_have_text(["All", "Sky"])
        page.goto("about:blank")


def test_a_hung_enricher_holds_up_no_event_and_is_named(
    page, services, open_site, event_of, monkeypatch
):
    monkeypatch.setattr("samestory_clusterer.search.meaning._SECONDS", 1)
    monkeypatch.setattr("samestory_clusterer.store.name_lookup._LINKER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        hung = services.changed("enricher", address=f"127.0.0.1:{mute.getsockname()[1]}")
        with (
            private_services(hung.changed("clusterer", writer=False), "clusterer") as settings,
            open_site(settings) as site,
        ):
            assert page.goto(f"{site}/event?id={event_of('invented-01')}").ok
            assert page.goto(f"{site}/?entity=Velmar").ok
            page.goto(f"{site}/?q=terremoto")
            expect(page.get_by_role("alert")).to_contain_text("enricher")


class Walled(BaseHTTPRequestHandler):
    """An outlet whose feed works, and whose articles do not."""

    def do_GET(self):
        if not self.path.endswith(".xml"):
            self.send_error(404)
            return
        link = f"http://{self.headers['Host']}/news/a-ship-rams-a-bridge"
        item = f"<item><title>A ship rams a bridge</title><link>{link}</link></item>"
        self.send_response(200)
        self.send_header("Content-Type", "application/rss+xml")
        self.end_headers()
        self.wfile.write(f'<rss version="2.0"><channel>{item}</channel></rss>'.encode())


def test_the_status_marks_an_outlet_whose_pages_fail_and_forgets_it(page, open_site, tmp_path):
    def shown(settings, text):
        with running(settings, "clusterer"), open_site(settings) as site:
            for _ in range(150):
                page.goto(f"{site}/status")
                if page.get_by_text(text).count():
                    return page.locator(".state.bad").all_text_contents()
                page.wait_for_timeout(200)
        raise AssertionError(f"the status never said {text!r}")

    with ThreadingHTTPServer(("127.0.0.1", 0), Walled) as outlet:
        threading.Thread(target=outlet.serve_forever, daemon=True).start()
        feed = f"http://127.0.0.1:{outlet.server_port}/feed.xml"
        fresh = load_settings(preset="fast", data_dir=tmp_path).changed("scraper", outlets=[feed])
        with private_services(fresh, "scraper", "enricher", "scorer") as fresh:
            fresh = fresh.changed("clusterer", listen=f"unix:{tmp_path}/c", poll_minutes=15)
            [alarm] = shown(fresh, "Last success")
            assert "1 page(s)" in alarm and "404" in alarm
            assert not shown(fresh.changed("scraper", outlets=[]), "No outlet has been polled")
        outlet.shutdown()
