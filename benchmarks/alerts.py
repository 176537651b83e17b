"""What alerts add to a round: python -m benchmarks.alerts DATA_DIR

The same articles go in rounds into two servers, in turns. One has the alerts, which ask for names,
words, clients and outlets of these very articles. Its processor time includes the sending.
"""

import argparse
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.deployment import Deployment
from benchmarks.harness import print_table
from samestory.client import pages
from samestory.limits import batched
from samestory.v1 import alerts_pb2 as pb
from samestory.v1.alerts_pb2_grpc import AlertServiceStub
from samestory_app.files.articles import read_articles

RECEIVER = Path(__file__).parents[1] / "examples" / "receiver.py"
CLIENTS = 2000


def make_alerts(articles, count, url):
    dice = random.Random(0)
    text = " ".join(article.text for article in articles)
    names = sorted(set(re.findall(r"(?<=[a-z] )[A-Z][a-z]+ [A-Z][a-z]+", text)))
    words = sorted(set(re.findall(r"\b[a-z]{7,}", text)))
    outlets = sorted({article.outlet for article in articles})
    for _ in range(count):
        name, other = dice.sample(names, 2)
        wanted = dice.choice(
            [
                {"entities": [name]},
                {"text": f'"{name}" OR "{other}"'},
                {"text": f"{dice.choice(words)[:7]}* NOT {dice.choice(words)}"},
                {"where": [f"Client={dice.randrange(CLIENTS)}"]},
                {"entities": [name], "outlets": dice.sample(outlets, min(5, len(outlets)))},
            ]
        )
        trigger = dice.choice([{}, {"min_outlet_count": 3}, {"growth_outlet_count": 3}])
        yield pb.Alert(filter=wanted, trigger=trigger, webhook={"url": url})


def processor_seconds(process):
    return sum(sum(one.cpu_times()[:2]) for one in [process, *process.children(recursive=True)])


def wait_until_idle(process):
    """Alerts are checked after the round, and sent after that."""
    before = -1.0
    while (used := processor_seconds(process)) > before + 0.03:
        before = used
        time.sleep(0.5)


def shown(totals, count):
    return f"{totals[count]:.1f}", f"{totals[count] / totals[0] - 1:+.1%}"


def delivered(service):
    alerts = pages(service.ListAlerts, pb.ListAlertsRequest(page_size=1000), "alerts")
    return sum(alert.deliveries.delivered_count for alert in alerts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--alerts", type=int, default=1000)
    parser.add_argument("--articles", type=int, default=2000)
    parser.add_argument("--round", type=int, default=100)
    arguments = parser.parse_args()
    os.environ["no_proxy"] = "127.0.0.1"
    everything = read_articles([arguments.data / "load" / "en-2k.jsonl.gz"]).articles
    articles = sorted(everything, key=lambda one: one.publish_time.seconds)[: arguments.articles]
    for number, article in enumerate(articles):
        article.metadata["Client"] = number % CLIENTS
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    with ExitStack() as stack:
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        receiver = subprocess.Popen([sys.executable, RECEIVER, url.rpartition(":")[2]], **quiet)
        stack.callback(receiver.terminate)
        flags = [f'alerts.allowed_origins=["{url}"]', "alerts.max_age_hours=1000000"]
        servers = {}
        for count in (0, arguments.alerts):
            served = Deployment(stack.enter_context(tempfile.TemporaryDirectory()), *flags)
            stack.callback(served.kill)
            served.start("clusterer", "enricher", "scorer")
            client, process = served.client, psutil.Process(served.processes["clusterer"].pid)
            servers[count] = client, AlertServiceStub(client.channel), process
            for alert in make_alerts(everything, count, url):
                servers[count][1].CreateAlert(pb.CreateAlertRequest(alert=alert))
        seconds, processor = Counter(), Counter()
        for number, batch in enumerate(batched(articles, arguments.round)):
            for count, (client, _, process) in servers.items():
                started, used = time.perf_counter(), processor_seconds(process)
                client.wait(client.ingest(batch).receipt)
                took = time.perf_counter() - started
                wait_until_idle(process)
                if number:  # The first round loads the models.
                    seconds[count] += took
                    processor[count] += processor_seconds(process) - used
        print_table(
            ["Alerts", "Rounds, s", "Added", "Processor with sending, s", "Added", "Delivered"],
            (
                [count, *shown(seconds, count), *shown(processor, count), delivered(service)]
                for count, (_, service, _) in servers.items()
            ),
        )


if __name__ == "__main__":
    main()
