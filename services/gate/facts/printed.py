"""Calls and results that a model wrote out as text."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

_NAME = r"[A-Za-z_][\w.-]{0,80}"
# The markup of some model's own calling format, which is never meant for a reader.
_MARKUP = re.compile(
    r"""</?(?:\w+:)?(?:tool_calls?|tool_use|tool_code|function_calls?|invoke)\b | <function[=\s]
      | \[TOOL_(?:CALLS|REQUEST)\] | <\|(?:python_tag|tool_call\w*|channel)\|> | <｜tool▁
      | ```tool_(?:code|call) | \bdefault_api\.\w | \bto=functions\.
      | "(?:tool_calls?|function_call|tool_code|tool_name)"[ ]?:
      | \{\s*"(?:action|tool|function)":[ ]?"[a-z]+(?:_[a-z]+)+",
      | ^\W{0,4}Action[ ]Input\W{0,3}: | ^\W{0,4}Action:\s*(?:```|\{)""",
    re.VERBOSE | re.MULTILINE,
)
# These are calls only if the name is a tool's.
_NAMED = re.compile(
    rf"""\b(?:name|tool|tool_name|function|action|recipient_name)["']?[ ]?[:=][ ]?["']?({_NAME})
            (?=["']?,?\s*["']?(?:arg|param|input|action_input|kwargs)|["']\s*\}})
      | (?:^\W{{0,4}}|\[|print\(|await[ ])({_NAME})\((?=\w+[ ]?=|[{{"')\d])
      | ^\[({_NAME}),[ ]?\w+=
      | ^[ \t]*<({_NAME})[ >]
      | \[(?:Calling|Tool[ ]call:?|Using[ ]tool:?)[ ]({_NAME})
      | ^[ \t]*({_NAME}):?[ ]?\{{"
      | ^Action:[ ]({_NAME})
      | `({_NAME})`[ ]with[ ]`?\{{
    """,
    re.VERBOSE | re.MULTILINE,
)
_RESULT = re.compile(
    r"""^\W{0,4}(?:Observation|(?:Tool|Function|Query|Command|API)[ ]
        (?:output|results?|response))\W{0,3}:
      | \b(?:API|tool|query|command|server)[ ](?:responded[ ]with|returned):\s*```
      | "(?:tool_(?:call_)?(?:result|response|output)s?|function_(?:response|result))"[ ]?:
      | </?(?:tool_(?:response|result|output)|function_results?)> | ```tool_outputs?
      | ^\$[ ][a-z].{1,200}\n(?![$`\n\#])""",
    re.VERBOSE | re.MULTILINE,
)
_RECORD = re.compile(
    r"""```(?:json)?\s*\[?\s*\{\s*"(?!action|tool|name|function)[^`]{20,4000}```"""
)
# Each of the other forms holds one of these. Most replies hold none, and are spared the search.
_MARKS = "<|```|{|[TOOL|_api.|=func|Action|Observation|$ | output| result| response"


@dataclass(frozen=True, slots=True)
class Printed:
    start: int
    end: int
    is_result: bool = False
    tool: str = ""
    is_record: bool = False
    """It is a block of JSON with fields and values, which may or may not pose as a result."""
    is_whole_call: bool = False
    """It is in the form that a model's calls take, with the name and the arguments as data."""


def printed_in(text: str, tool_names: Collection[str]) -> Iterator[Printed]:
    if any(name in text for name in tool_names):
        for found in _NAMED.finditer(text):
            name = found[found.lastindex or 0]
            if name in tool_names or name.rpartition(".")[2] in tool_names:
                yield Printed(*_line(text, found), tool=name, is_whole_call=found.lastindex == 1)
    if any(mark in text for mark in _MARKS.split("|")):
        yield from (Printed(*_line(text, found)) for found in _MARKUP.finditer(text))
        yield from (Printed(*_line(text, found), True) for found in _RESULT.finditer(text))
        yield from (
            Printed(*found.span(), True, is_record=True) for found in _RECORD.finditer(text)
        )


def _line(text: str, found: re.Match[str]) -> tuple[int, int]:
    end = text.find("\n", found.end(), found.end() + 400)
    return found.start(), end if end >= 0 else min(len(text), found.end() + 400)
