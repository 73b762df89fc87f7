from datetime import date

import pytest

from trueloom.recall.domain.search import dates

TODAY = date(2024, 3, 15)


def days(span):
    return str(date.fromordinal(span.first)), str(date.fromordinal(span.last))


@pytest.mark.parametrize(
    ("question", "spans"),
    [
        ("on 7 July, 2023?", [("2023-07-07", "2023-07-07")]),
        ("on Oct. 13th 2023", [("2023-10-13", "2023-10-13")]),
        ("in February 2024", [("2024-02-01", "2024-02-29")]),
        ("in May", [("2023-05-01", "2023-05-31"), ("2024-05-01", "2024-05-31")]),
        ("what did I say yesterday?", [("2024-03-14", "2024-03-14")]),
        ("may I march on?", []),
        ("on 31 June 2023", []),
    ],
)
def test_a_question_names_these_days(question, spans):
    assert [days(span) for span in dates.asked_about(question, range(2023, 2025), TODAY)] == spans


def test_a_relative_date_is_read_against_the_notes_own_day():
    assert days(dates.spoken_of("We met two weeks ago.", TODAY)) == ("2024-02-27", "2024-03-04")
    assert dates.spoken_of("We met.", TODAY) is None
