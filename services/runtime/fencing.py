"""Keeps stored text from acting as structure once it is placed in a prompt.

Prompts use angle brackets for blocks and square ones for markers and citations. Inside a block,
any bracket that could open one of those becomes a look-alike that no parser takes for it.
"""

import re

_TAG = re.compile(r"[<＜﹤](?=\s*+[/／!?|]|[^\W\d])")
_MARKER = re.compile(
    r"[\[［](?:\s*+[\[［])++|[\[［](?=\s*+[#^]?\s*+(?:\w++\s*+[:#]?\s*+)?\d|\s*+\w++\s*+[:#])"
)
_NUMBERED = re.compile(r"[\[［](?=[\w-]{0,40}\d)")


def defuse(text: str) -> str:
    """`text`, unable to open or close a block or to pass for a marker or a citation."""
    text = _MARKER.sub(lambda found: re.sub(r"[\[［]", "⟦", found.group()), text)
    return _TAG.sub("‹", _NUMBERED.sub("⟦", text))


def block(tag: str, text: str, **attributes: object) -> str:
    """`<tag name="value">text</tag>`, which neither the text nor a value can break out of."""
    pairs = "".join(f' {name}="{_quotable(value)}"' for name, value in attributes.items())
    return f"<{tag}{pairs}>{defuse(text)}</{tag}>"


def _quotable(value: object) -> str:
    return " ".join(defuse(str(value)).replace('"', "'").replace(">", "›").split())
