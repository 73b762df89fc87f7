"""The machine's invariants, over generated replies."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.gate.replies import CHECKS, STEP_END, TIME_OUT, apply, cut, play
from trueloom.gate import Gate, Limits, Mode, Shape, Start, ToolCall

FRAGMENTS = [
    *("[[SHAPE: chat]]", "[[SHAPE: question]]", "[[ shape:Result ]]", "[[blocked]]", "[[SHAPE:"),
    *("[[UNDERSTANDING: {", '[[UNDERSTANDING: {"a": "}"}]]', "}]]", "<think>", "</think>"),
    *("[", "[[", "]]", "{", "}", '"', "\\", "`", "```", "~~~", "<", "- ", " ", "\n", "\r\n", "\0"),
    *("CLAIM", "QUIT", "word", ". ", "Dr", "?", "é", "🚀", "。", "long " * 38),
]
steps = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)
turns = st.lists(steps, min_size=1, max_size=3)
cuts = st.lists(st.integers(0, 400), max_size=30)
modes = st.sampled_from(Mode)
seams = st.sampled_from([STEP_END, ToolCall("look", result="x"), ToolCall("prove", result="x")])


def events(turn, seam, chunk):
    return [event for step in turn for event in (seam, *chunk(step))][1:]


@settings(max_examples=400)
@given(turns, seams, cuts, modes, st.sampled_from([40, 1024 * 1024]))
def test_any_chunking_gives_the_same_text_and_verdict(turn, seam, offsets, mode, room):
    def outcome(chunk):
        played = play(*events(turn, seam, chunk), mode=mode, limits=Limits(reply_bytes=room))
        return played.shown, played.verdict, played.no_retry

    whole = outcome(lambda step: [step])
    assert outcome(list) == whole
    assert outcome(lambda step: cut(step, offsets)) == whole
    assert outcome(lambda step: cut(step.encode(), offsets)) == whole


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*FRAGMENTS[:2], *FRAGMENTS[-17:], "a", ".", ")", "…"]), max_size=30),
    modes,
)
def test_each_delta_lets_go_what_the_text_so_far_would_as_a_whole(deltas, mode):
    def state(gate, shown):
        return shown, gate.flow, gate.shown_bytes, gate.reply

    gate, shown = Gate(Start(mode=mode), CHECKS), ""
    for count, delta in enumerate(deltas, 1):
        shown += gate.feed(delta)
        whole = Gate(Start(mode=mode), CHECKS)
        assert state(gate, shown) == state(whole, whole.feed("".join(deltas[:count])))


prose = st.text('ab .,?]{}"\\é🚀\0\n', min_size=1, max_size=60).map(lambda text: f"x{text}")
markers = st.builds(
    "[[{0}{1}{0}:{0}{2}{0}]]".format,
    st.sampled_from(["", " ", " \t"]),
    st.sampled_from(["SHAPE", "shape", "Shape"]),
    st.sampled_from([shape.value for shape in Shape]),
)
blocks = st.sampled_from(['{"a": "}]]"}', '{"a": ""b" c"}', "{}"]).map(
    "[[UNDERSTANDING: {}]]".format
)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.one_of(markers, blocks), prose), max_size=5), cuts, modes)
def test_no_marker_leaks_and_the_text_between_is_exact(parts, offsets, mode):
    written = "".join(stripped + text for stripped, text in parts)
    played = play(*cut(written, offsets), mode=mode)
    assert played.shown == "".join(text for _, text in parts)


@settings(max_examples=400)
@given(steps, cuts, modes)
def test_no_byte_is_lost(written, offsets, mode):
    played = play(*cut(written, offsets), mode=mode, attempt=3, granted=False)
    assert played.shown == played.verdict.reply
    assert played.verdict.shown_bytes == len(played.shown.encode())
    remaining = iter(written)
    assert all(character in remaining for character in played.shown), "text is out of order"
    kept = played.shown + "".join(block.content for block in played.verdict.scaffolding)
    for token in ("CLAIM", "word", "🚀", "\0", "`", "\\"):
        in_markers = re.findall(r"\[\[SHAPE:[\w\s<>/\"]*\]\]", written)
        assert written.count(token) - "".join(in_markers).count(token) <= kept.count(token)
        assert kept.count(token) <= written.count(token)


@settings(max_examples=300)
@given(turns, seams, cuts, modes, st.integers(0, 40), st.integers(0, 40))
def test_a_replay_goes_on_from_what_was_shown_whenever_the_head_timed_out(
    turn, seam, offsets, mode, timeout_at, dies_at
):
    sent = events(turn, seam, lambda step: cut(step, offsets))
    first = Gate(Start(mode=mode), CHECKS)
    timed = [*sent[:timeout_at], TIME_OUT, *sent[timeout_at:]]
    seen = "".join(apply(first, event) for event in timed[:dies_at])

    replay = play(*sent, mode=mode, attempt=3, granted=False, shown_bytes=first.shown_bytes)

    assert seen + replay.shown == replay.verdict.reply
    assert replay.verdict.assessment == play(*timed, mode=mode).verdict.assessment


@given(
    st.lists(st.sampled_from(["Fine. ", "CLAIM", "word ", "\n", "? ", "```"]), max_size=20), cuts
)
def test_guarded_mode_never_shows_a_detected_claim(fragments, offsets):
    assert "CLAIM" not in play(*cut("".join(fragments), offsets), mode=Mode.GUARDED).shown
