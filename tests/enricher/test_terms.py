from collections import Counter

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
