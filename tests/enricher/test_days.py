import pytest

from samestory_enricher.days import days_named


@pytest.mark.parametrize(
    ("language", "text", "days"),
    [
        ("en", "On Monday, and on Fridays", [0, 4]),
        ("en", "The Sundance festival", []),
        ("de", "Am Montagabend", [0]),
        ("pl", "W środę i od soboty", [2, 5]),
        ("pl", "Ośrodek ochrony środowiska", []),
        ("zh", "他星期一表示", [0]),
        ("xx", "Monday", []),
    ],
)
def test_weekdays_are_found_in_any_case_but_not_in_other_words(language, text, days):
    assert days_named(text, language, None) == [f"weekday {day}" for day in days]
