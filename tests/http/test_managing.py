"""Alerts on the page and on the command line, and feeds."""

import json
from xml.etree import ElementTree

import fastfeedparser
from playwright.sync_api import expect, sync_playwright
from standardwebhooks import Webhook
from typer.testing import CliRunner

from samestory_app.cli import build_app

MARKUP = "<b>Chess</b> & \x01 <script>alert(1)</script> ]]>"


def test_a_filtered_list_is_saved_as_an_alert_on_the_page(site, receiver, news, until, program):
    site.add(*news("rates"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=["--no-proxy-server"]
        )
        page = browser.new_page(base_url=site.origin)
        page.goto("/?q=beetle&outlet=Northern+Courier&outlet=Other&until=2001-01-01")
        page.get_by_role("link", name="Save as alert").click()
        page.get_by_label("Name").fill("<i>Bugs</i>")
        page.get_by_label("Webhook").fill(receiver.origin)
        page.get_by_role("button", name="Save the alert").click()
        secret = page.locator("#secret").inner_text()
        expect(page.locator(".alerts")).to_contain_text("from Northern Courier or Other")
        site.add(*news("beetle"))
        (message,) = until(lambda: receiver.got)
        assert Webhook(secret).verify(message.body, message.headers)["type"] == "alert.event"
        for action in ("Test", "Pause", "Resume", "Delete"):
            with page.expect_navigation():
                page.get_by_role("button", name=f"{action}: <i>Bugs</i>").click()
        expect(page.locator(".alerts")).to_have_text("There are no alerts.")


def test_the_command_manages_alerts(site, receiver, until):
    def run(*arguments):
        server = ["--server", site.settings.clusterer.target]
        result = CliRunner().invoke(
            build_app(), ["alerts", *arguments, *server], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    flags = "--search Acme --where Reach>5 --growth 3 --within 30 --format slack --webhook"
    assert "whsec_" in run("add", *flags.split(), receiver.origin)
    assert "“Acme”; Reach>5, when an event gains 3 outlets in 30 minutes" in run()
    id_ = json.loads(run("list", "--json"))["id"]
    run("test", id_)
    assert "a test" in until(lambda: receiver.got)[0].json["text"]
    until(lambda: "delivered" in run("deliveries", id_))
    assert "0 messages" in run("retry", id_)
    assert "(paused)" in run("pause", id_) and "(paused)" not in run("resume", id_)
    run("delete", id_)
    assert not run()


def test_any_list_is_a_feed(site, news, copies):
    def entries(query=""):
        reply = site.get(f"/events.atom{query}")
        assert reply.headers["content-type"] == "application/atom+xml"
        ElementTree.fromstring(reply.content)
        return fastfeedparser.parse(reply.content).entries

    assert not entries()
    site.add(*news("beetle"), *news("rates"), {"id": "<1>", "title": MARKUP, "url": "javascript:1"})
    assert len(entries()) == len(entries("?show=articles")) == 3
    assert all(one.link.startswith(site.origin) for one in entries("?show=articles"))
    assert len(entries("?outlet=Capital+Dispatch")) == 1
    (before,) = entries("?q=beetle")
    assert "beetle" in before.title and site.get(before.link).is_success
    site.add(*copies(news("beetle", 1)[0], "Copy Post"))
    (after,) = entries("?min_size=2")
    assert after.id == before.id and after.updated > before.updated
    assert 'href="/events.atom?q=beetle"' in site.get("/?q=beetle").text
