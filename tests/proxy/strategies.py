"""Replies of any make, in any chunking."""

from itertools import pairwise

from hypothesis import strategies as st

from tests.proxy.wire import Call, Search, Text, Thought

PROSE = ["It has three lines.\n\n", "Grüße 😀! ", "Is a < b? ", "  ", "\r\n"]
# What a scanner or a parser of events might take for its own.
MARKUP = [
    "```sh\nls [a]\n```",
    "[[SHAPE: report]] ",
    "[[wiki]]",
    "`",
    "\u2028",
    "data: x",
    "你好。",
]

_OPENINGS = ("", " ", "<th ", "<think>I have sent it.</think>\n\n")
_CALLS = Call("call_1", "get_order", {"order": "é"}), Call("call_2", "add_note", {"a": 1})


@st.composite
def replies(draw, phrases, ending=""):
    """With an `ending`, that is the last of its text, and no call follows."""

    def maybe(*blocks):
        return list(blocks) if draw(st.booleans()) else []

    def text(before="", after=""):
        middle = draw(st.lists(st.sampled_from(phrases), max_size=5))
        return _cut(draw, "".join([before, "Hello. ", *middle, after]))

    return [
        *maybe(Thought(draw(st.sampled_from(["", "Hmm."])))),
        text(before=draw(st.sampled_from(_OPENINGS))),
        *maybe(Search(f"ws_{len(ending)}"), text()),
        *([text(after=ending)] if ending else maybe(*_CALLS)),
    ]


def _cut(draw, text):
    """Between UTF-16 units, as a server in JavaScript may."""
    units = text.encode("utf-16-le")
    places = sorted({0, len(units) // 2, *draw(st.lists(st.integers(0, len(units) // 2)))})
    pieces = (units[2 * start : 2 * end] for start, end in pairwise(places))
    return Text([piece.decode("utf-16-le", "surrogatepass") for piece in pieces])
