import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestory.text import lead_of
from samestory.words import pieces_of, words_of

PROSE = "The river rose two metres overnight and flooded the old market, the mayor said."


@pytest.mark.parametrize(
    "furniture",
    [
        "VELMAR (Reuters) - ",
        "Velmar (dpa) - ",
        "(CNN) ",
        "VELMAR, Ind. — ",
        "VELMAR: ",
        "By Ann Oak\n\nDAILY LEDGER\n\n",
        "A man wades along a street in Velmar on Monday. Ann Oak/Getty Images.\n",
        "Sign up for our newsletter and never miss a story.\n",
        "May 11, 2026 6:11 PM\n",
    ],
)
def test_the_lead_starts_with_the_prose(furniture):
    assert lead_of(furniture + PROSE, 300) == PROSE


@pytest.mark.parametrize(
    "text",
    ["Hochwasser in Velmar", "COVID-19 cases rose again this week.", "河水上涨，淹没了旧市场。"],
)
def test_a_short_text_is_its_own_lead(text):
    assert lead_of(text, 300) == text


def test_hard_wrapped_text_keeps_its_first_lines():
    wrapped = PROSE.replace("overnight ", "overnight\n").replace("market, ", "market,\n")
    assert lead_of(wrapped, 300) == PROSE


@given(st.text(), st.integers(1, 200))
def test_any_text_gives_one_line_within_the_limit(text, chars):
    lead = lead_of(text, chars)
    assert len(lead) <= chars
    assert "\n" not in lead
    assert bool(lead) == bool(text.split())


@given(st.lists(st.sampled_from([*"aZ9 _-.'’\n\t\0ßİ颱風逼Ａ😀", "é", "\xa0", "क्या"])).map("".join))
def test_the_pieces_of_a_text_hold_its_words(text):
    words = [word for piece in pieces_of(text) for word in words_of(piece.decode())]
    assert sorted(words) == sorted(words_of(text))
