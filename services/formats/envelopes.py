"""Takes off what gateways and frameworks wrap around a tool's name and its result."""

import re

# A hyphen sets a server apart only where the tool's own words are joined by underscores.
_SERVER = re.compile(r".*(?:__|[./:]|-(?=[^\W_]+_))(?=.)")
_SUFFIX = re.compile(r"(?<=[a-z])(?:[_-](?:tool|v\d+)|Tool|V\d+)$")
_ENVELOPE = re.compile(
    r"""\s*+ (?:
        (?: \{ \s*+ ["']content["'] \s*+:\s*+ )? \[? \s*+
          (?: \{ \s*+ ["']type["'] \s*+:\s*+ ["'](?:\w+_)?text["'] \s*+,\s*+ ["']text["'] \s*+:
            | TextContent\(type='text',[ ]text= )
      | \{ \s*+ ["'](?:result|output)["'] \s*+:
    )? \s*+
    (?P<quote>["']) (?P<text> (?> (?: [^\\"']+ | \\. | (?!(?P=quote))["'] )* ) )
    (?: \\?  # It was cut here, or ends with fields that say nothing.
      | (?P=quote) (?> (?i: [\s,)\]}]+ | ["']?\w++["']? [:=] \s*+ (?:null|none)
                          | ["']?is_?error["']? [:=] \s*+ false )* ) )""",
    re.VERBOSE | re.DOTALL,
)


def without_server(name: str) -> str:
    """`mcp__shop__refund_order`, `shop/refund_order` and `shop-refund_order` are one tool."""
    server = _SERVER.match(name)
    return name[server.end() :] if server else name


def bare_name(name: str) -> str:
    """The part of a name that says what the tool does: `BashTool` and `bash_v2` are `bash`."""
    return _SUFFIX.sub("", without_server(name))


def unwrapped(result: str) -> str:
    """The one text in an envelope that says nothing else, with its escapes left as they are.

    It is not parsed as JSON, since it may have been cut, or be printed as Python.
    """
    found = _ENVELOPE.fullmatch(result)
    return found["text"] if found else result
