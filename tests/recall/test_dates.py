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
        ("last week", [("2024-03-04", "2024-03-10")]),
        ("in the last two weeks", [("2024-03-01", "2024-03-15")]),
        ("last month", [("2024-02-01", "2024-02-29")]),
        ("last Friday", [("2024-03-08", "2024-03-08")]),
        ("next weekend", [("2024-03-23", "2024-03-24")]),
        ("last summer", [("2023-06-01", "2023-08-31")]),
        ("the week before 9 June 2023", [("2023-06-02", "2023-06-09")]),
        ("between May 3 and May 9, 2023", [("2023-05-03", "2023-05-09")]),
        ("may I march on?", []),
        ("on 31 June 2023", []),
    ],
)
def test_a_question_names_these_days(question, spans):
    assert [days(span) for span in dates.asked_about(question, range(2023, 2025), TODAY)] == spans


def test_a_relative_date_is_read_against_the_notes_own_day():
    assert days(dates.spoken_of("We met two weeks ago.", TODAY)) == ("2024-02-27", "2024-03-04")
    assert dates.spoken_of("We met.", TODAY) is None


def test_a_date_without_a_year_in_a_note_is_the_nearest_one():
    assert days(dates.spoken_of("The party was on 20 December.", TODAY)) == ("2023-12-20",) * 2


@pytest.mark.parametrize("said", [date.min, date.max])
def test_a_date_past_the_end_of_the_calendar_is_no_date(said):
    for text in ("999 years ago, in 999 years", "in 999 years", "last winter", "yesterday"):
        span = dates.spoken_of(text, said)
        assert (
            span is None or date.min.toordinal() <= span.first <= span.last <= said.max.toordinal()
        )
