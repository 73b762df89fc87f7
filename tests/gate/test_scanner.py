import pytest

from trueloom.gate.stream.markers import WINDOW
from trueloom.gate.stream.scaffolding import Scaffolding, UnderstandingBlock
from trueloom.gate.stream.scanner import Broken, Marker, Scanner


def scan(text):
    """The text, shapes, blocks and number of breaks: the same whole and a character at a time."""
    outcomes = []
    for deltas in ([text], text):
        scanner = Scanner()
        pieces = [piece for delta in deltas for piece in scanner.feed(delta)] + scanner.end()
        outcomes.append(
            (
                "".join(piece for piece in pieces if isinstance(piece, str)),
                [piece.shape for piece in pieces if isinstance(piece, Marker)],
                [piece.content for piece in pieces if isinstance(piece, Scaffolding)],
                sum(isinstance(piece, Broken) for piece in pieces),
            )
        )
    assert outcomes[0] == outcomes[1]
    return outcomes[0]


@pytest.mark.parametrize(
    ("written", "text", "shapes"),
    [
        (" \n[[SHAPE: chat]] \n Hi", "Hi", ["chat"]),
        ("[[\tsHaPe\n:RESULT  ]]Hi", "Hi", ["result"]),
        ('[[SHAPE: "report"]] Hi', "Hi", ["report"]),
        ("[[chat]] [[ Blocked ]]\n[[SHAPE: report]] Hi", "Hi", ["chat", "blocked", "report"]),
        ("Sure. [[SHAPE: question]]\n\nWhy?", "Sure. Why?", ["question"]),
        ("One\n[[question]] \r\nTwo", "One\nTwo", ["question"]),
        ("One\n[[question]]", "One\n", ["question"]),
        ("a[[[SHAPE: chat]]]", "a[]", ["chat"]),
        ("It`s odd [[SHAPE: chat]] here\n`x`", "It`s odd here\n`x`", ["chat"]),
        ("`a` [[SHAPE: chat]] `b`", "`a` `b`", ["chat"]),
        ("```\nx\n```\n[[SHAPE: chat]]y", "```\nx\n```\ny", ["chat"]),
        ("```x``` [[SHAPE: chat]]y", "```x``` y", ["chat"]),
        ("[[SHAPE: result|report]] Hi", "Hi", [None]),
    ],
)
def test_markers_are_stripped(written, text, shapes):
    assert scan(written) == (text, shapes, [], 0)


@pytest.mark.parametrize(
    "written",
    [
        "",
        " \n\t",
        "\n\n  indented",
        "[[1,2],[3,4]] [[ -f x ]] [[wiki links]] [[:alpha:]] [[]]",
        "See [[question]] and [[Shape: Circle]].",
        "One\n[[question]] is a page",
        "[[questions]]",
        "[[understanding Rust]]",
        "Write `[[SHAPE: chat]]` or ``a ` [[SHAPE: chat]]`` first.",
        '~~~\n[[SHAPE: chat]]\n```\n[[UNDERSTANDING: {"a": 1}]]\n~~~',
        '````\n```\n[[SHAPE: chat]]\nprint("````")\n[[question]]\n',
        "Not leading: <think>x</think>",
        "<thin air",
        "ends on [[",
        "nul \0 stays",
        "[" * 1000,
        "`" * 1000,
        "[[" + " " * (WINDOW * 2) + "]]",
    ],
)
def test_other_text_is_untouched(written):
    assert scan(written) == (written, [], [], 0)


@pytest.mark.parametrize(
    "content",
    [
        "{}",
        '{"a": {"b": [[1]]}}',
        '{"a": [[{"b": 1}]]}',
        '{"closer": "}]] inside", "brace": "{"}',
        '{"escaped": "\\"}]]\\\\"}',
        '{"said": ""look it up"", "brace": "{"}',
        '{"size": "3" wide"}',
        '{"unclosed": "string}',
        '{"path": "C:\\"}',
        '{\\"escaped\\": \\"twice\\"}',
        '{"extra": 1}}',
        "{not json at all}",
    ],
)
def test_understanding_is_stripped_and_what_follows_is_kept(content):
    after = ' Then "this" [[SHAPE: chat]] and {that}.'
    assert scan(f"Hi.[[ understanding : {content} ]]{after}") == (
        'Hi. Then "this" and {that}.',
        ["chat"],
        [content],
        0,
    )


def test_a_block_with_bad_quotes_does_not_swallow_the_text_before_the_next():
    text, _, blocks, _ = scan('[[UNDERSTANDING: {"a": "b}]]Hello.[[UNDERSTANDING: {"c": "d"}]]')
    assert (text, blocks) == ("Hello.", ['{"a": "b}', '{"c": "d"}'])


def test_doubled_quotes_do_not_stall_the_stream():
    pieces = Scanner().feed('[[UNDERSTANDING: {"size": "3" wide"}]] Hello')
    assert pieces[-1] == "Hello"


@pytest.mark.parametrize(
    "written",
    [
        'Hi. [[UNDERSTANDING: {"note": "unfin',
        'Hi. [[UNDERSTANDING: {"a": 1}] and [[1,2]] {x}]]',
        "Hi. [[UNDERSTANDING: in prose]]",
        "Hi. [[UNDERSTANDING:",
        "[[SHAPE: chat] Hi.",
        "[[SHAPE: ch",
    ],
)
def test_broken_scaffolding_is_shown_and_flagged(written):
    assert scan(written) == (written, [], [], 1)


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "written", ["`[[UNDERSTANDING: {", 'a ` b [[UNDERSTANDING: {"c": [[UNDERSTANDING: {']
)
def test_a_cut_off_block_after_a_stray_backtick_is_not_opened_again_for_ever(written):
    """Found by fuzzing."""
    assert scan(written) == (written, [], [], 1)


def test_a_marker_inside_a_cut_off_block_does_not_leak():
    assert scan('[[UNDERSTANDING: {"a [[SHAPE: chat]] Hi')[:2] == (
        '[[UNDERSTANDING: {"a Hi',
        ["chat"],
    )


def test_an_endless_block_is_given_up_on_before_the_reply_ends():
    written = '[[UNDERSTANDING: {"a": "' + "x" * UnderstandingBlock.MAX_LENGTH
    assert "".join(piece for piece in Scanner().feed(written) if isinstance(piece, str)) == written


def test_leading_thought_is_stripped_with_the_markers_in_it():
    written = "\n<Think>use [[SHAPE: question]]</ThinK>\n\n[[SHAPE: chat]] 42"
    assert scan(written) == ("42", ["chat"], ["use [[SHAPE: question]]"], 0)


def test_thought_that_is_cut_off_is_kept_as_scaffolding():
    assert scan("<think>six sevens</thi") == ("", [], ["six sevens</thi"], 1)
