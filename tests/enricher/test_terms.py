from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestory_enricher.terms import terms_of

words = st.lists(st.sampled_from(["flood", "bridge", "velmar", "2026", "地震"]))


@given(words, words)
def test_each_kind_counts_its_own_words(title, body):
    terms = terms_of(" ".join(title), "", " ".join(body), "en", [])
    for kind, used in (("words", title + body), ("lead", title)):
        assert sorted(terms.only(kind).rows["count"]) == sorted(Counter(used).values())
    assert terms.only("numbers").rows["count"].sum() == title.count("2026")


@pytest.mark.parametrize(
    ("language", "title"),
    [
        ("de", "Erdbeben zerstört Brücke"),
        ("es", "Terremoto destruye puente"),
        ("zh", "地震摧毁桥梁"),
    ],
)
def test_glosses_match_across_languages(language, title):
    def glosses(text, language):
        return set(terms_of(text, "", "", language, []).only("glosses").hashes.tolist())

    assert len(glosses(title, language) & glosses("Earthquake destroys bridge", "en")) >= 2
    assert not glosses(title, language) & glosses("Bank cuts rates", "en")


def test_a_weekday_means_the_same_date_before_and_after_it_in_any_language():
    def days(text, language, day):
        published = day and int(datetime(2020, 3, day, 12, tzinfo=UTC).timestamp())
        return set(terms_of("", "", text, language, [], published).only("days").hashes.tolist())

    vote = days("They voted on Tuesday.", "en", 4)
    assert days("Am Dienstag wird gewählt.", "de", 2) == vote == days("Tuesday's vote", "en", 8)
    a_week_on, undated = days("They voted on Tuesday.", "en", 11), days("On Tuesday", "en", None)
    assert len(vote) == 2
    assert vote & a_week_on == undated
    assert not vote & days("They voted on Wednesday.", "en", 4)
