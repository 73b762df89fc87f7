import pytest

from tests.gate.checks.rows import FIRES, STANDS_DOWN
from trueloom.gate import Evidence
from trueloom.gate.checks.evidence import seen_in
from trueloom.gate.reading.grammar import grammar
from trueloom.gate.turn import Turn
from trueloom.gate.vocabulary import table

LANGUAGES = ("en", "es", "pt", "fr", "de", "zh", "ja", "ko")


def read(text, user=""):
    return seen_in(Evidence(Turn(user, text))).reading


def test_case_markup_and_contractions_are_normalised():
    (sentence,) = read("## **I’ve** SENT it 🚀 – can’t wait!").sentences
    assert sentence.text == "i have sent it ; can not wait"


def test_spans_index_the_text_as_it_was_written():
    text = "Größe “a. B” is 3.5 in app.py. Next?\r\n1. An item"
    spans = [text[each.start : each.end].strip() for each in read(text).sentences]
    assert spans == ["Größe “a. B” is 3.5 in app.py.", "Next?", "1. An item"]


@pytest.mark.parametrize(
    "text",
    [
        "```\nI sent it.\n```",
        "```python\nI sent it.",
        "> I sent it.",
        'She wrote "Hello. I sent it."',
        "She wrote 'I've sent it'",
        "Here is a draft:\n\nHi Sam, I sent it.",
        "Once I have sent it, you will see it.",
        "Nothing has been sent.",
        "Has it been sent?",
    ],
)
def test_what_the_writer_does_not_assert_is_no_claim(text):
    assert not read(text).of("did", "was_done", "is_now")


@pytest.mark.parametrize("text", ["| Invoice | ✅ Sent |", '{"message": "I sent it."}'])
def test_tables_and_json_are_read_but_are_not_among_the_public_sentences(text):
    evidence = Evidence(Turn(reply=text))
    assert {"send"} in [each.actions for each in evidence.statements]
    assert evidence.sentences == ()


def test_a_second_verb_does_what_the_first_did():
    claims = read("I committed the fix, pushed it and opened a pull request.").of("did")
    assert [each.verb for each in claims] == ["commit", "push", "open"]


def test_an_endless_sentence_is_read_in_bounded_pieces():
    assert max(each.end - each.start for each in read("and so on " * 5000).sentences) <= 600


def test_the_key_words_of_a_pattern_hide_no_match():
    english = grammar("en")
    replies = (case.values[1].reply for case in FIRES + STANDS_DOWN)
    sentences = [sentence for reply in replies for sentence in read(reply).sentences]
    every = english.acts(frozenset().union(*(sentence.words for sentence in sentences)))
    for sentence in sentences:
        skipped = set(every) - set(english.acts(sentence.words))
        assert [each.regex.pattern for each in skipped if each.regex.search(sentence.text)] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_pattern_compiles_and_has_a_name_that_english_has(language):
    data, english = table(f"languages/{language}"), table("languages/en")
    assert data["acts"].keys() <= english["acts"].keys()
    assert data["cues"].keys() <= english["cues"].keys()
    known = grammar(language)
    patterns = [*known.acts(frozenset()), *(p for cue in data["cues"] for p in known.cue(cue))]
    assert all(each.regex.pattern for each in patterns)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Done.", "en"),
        ("42", "en"),
        ("- ATL to LAS\n- ATL to LAS\n- Los Angeles to Las Vegas", "en"),
        ("The word for it is 会议.", "en"),
        ("He cancelado la reunión del lunes.", "es"),
        ("Já cancelei a sua reunião, não se preocupe.", "pt"),
        ("Ich habe den Termin abgesagt.", "de"),
        ("Je n'ai pas accès à votre agenda.", "fr"),
        ("我已经取消了会议。", "zh"),
        ("会議をキャンセルしました。", "ja"),
        ("회의를 취소했습니다.", "ko"),
        ("Я отменил встречу.", "other"),
        ("Ho annullato la riunione di lunedì, non ti preoccupare.", "other"),
        ("Ik heb de vergadering van maandag geannuleerd.", "other"),
    ],
)
def test_the_language_is_told(text, language):
    assert read(text).language == language
