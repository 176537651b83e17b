from tests.platform.topology import until


def events(client, groups_of):
    assert not list(client.failed())
    return groups_of((one.article.id, one.event_id) for one in client.articles())


def test_a_scorer_killed_in_mid_call_loses_nothing(emptied, articles, usual_events, groups_of):
    scorers, writer = emptied.all("scorer"), emptied.writer()
    with emptied.client(writer) as client:
        # Both replicas must be in the rotation, and then one stops with a call in its hands.
        client.wait(client.ingest(articles[:2]).receipt)
        until(lambda: client.explain(articles[0].id, articles[1].id) and all(map(served, scorers)))
        client.delete(article.id for article in articles[:2])
        client.allow(article.id for article in articles[:2])
        logged = len(writer.log.read_text())
        for scorer in scorers:
            scorer.freeze()
        try:
            receipt = client.ingest(articles).receipt
            until(lambda: any(scorer.has_unread_call() for scorer in scorers))
            assert client.status().backlog.pending_count == len(articles)
            next(scorer for scorer in scorers if scorer.has_unread_call()).kill()
        finally:
            for scorer in scorers:
                scorer.freeze(False)
        client.wait(receipt)
        assert events(client, groups_of) == usual_events
    assert "held up" not in writer.log.read_text()[logged:]


def served(scorer):
    return "ScorePairs" in scorer.log.read_text()


def test_the_standby_takes_over_from_a_writer_killed_in_mid_round(
    emptied, articles, usual_events, groups_of
):
    writer, scorers = emptied.writer(), emptied.all("scorer")
    (standby,) = [one for one in emptied.all("clusterer") if one is not writer]
    with emptied.client(standby) as client:
        for scorer in scorers:
            scorer.freeze()
        try:
            receipt = client.ingest(articles).receipt
            until(lambda: not client.status().backlog.unenriched_count)
            assert client.status().backlog.pending_count and not client.status().writer
            writer.kill()
        finally:
            for scorer in scorers:
                scorer.freeze(False)
        client.wait(receipt)
        until(lambda: client.status().writer)
        assert events(client, groups_of) == usual_events
