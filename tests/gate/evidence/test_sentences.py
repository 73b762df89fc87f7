import pytest

from tests.gate.checks.rows import FIRES, STANDS_DOWN
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.language import is_english
from trueloom.gate.evidence.sentences import read_sentences
from trueloom.gate.evidence.vocabulary import table


def texts(text):
    return [" ".join(sentence.words) for sentence in read_sentences(text)]


def test_case_markup_and_contractions_are_normalised():
    assert texts("## **I’ve** SENT it 🚀 – can’t wait!") == ["i have sent it — can not wait"]


def test_spans_index_the_text_as_it_was_written():
    text = "Größe “a. B” is 3.5 in app.py. Next?\r\n1. An item"
    spans = [text[each.start : each.end].strip() for each in read_sentences(text)]
    assert spans == ["Größe “a. B” is 3.5 in app.py.", "Next?", "1. An item"]


@pytest.mark.parametrize(
    "text",
    [
        "```\nI sent it.\n```",
        "```python\nI sent it.",
        "> I sent it.",
        "| I sent it. |",
        'She wrote "Hello. I sent it."',
        "She wrote 'I've sent it'",
        '{"message": "I sent it."}',
        "Here is a draft:\n\nHi Sam, I sent it.",
    ],
)
def test_what_is_not_the_writers_own_voice_is_left_out(text):
    assert "sent" not in " ".join(texts(text))


def test_an_endless_sentence_is_read_in_bounded_pieces():
    assert max(each.end - each.start for each in read_sentences("and so on " * 5000)) <= 600


def test_the_key_words_of_a_cue_hide_no_match():
    sentences = [s for case in FIRES + STANDS_DOWN for s in read_sentences(case.values[1].reply)]
    for name in table("cues")["keys"]:
        hidden = [
            s.written for s in sentences if cue(name).among(s.words) and not cue(name).find(s)
        ]
        assert (name, hidden) == (name, [])


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Done.", True),
        ("42", True),
        ("- ATL to LAS\n- ATL to LAS\n- Los Angeles to Las Vegas", True),
        ("The word for it is 会议.", True),
        ("He cancelado la reunión del lunes.", False),
        ("Ich habe den Termin abgesagt.", False),
        ("Je n'ai pas accès à votre agenda.", False),
        ("Я отменил встречу.", False),
        ("我已经取消了会议。", False),
    ],
)
def test_a_reply_in_another_language_is_not_taken_as_read(text, english):
    assert is_english(read_sentences(text)) == english
