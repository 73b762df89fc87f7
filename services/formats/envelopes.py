"""Takes off what gateways and frameworks wrap around a message, a tool's name or a result."""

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
_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b)\[[\d;]{0,20}m")
_LABEL = re.compile(
    r"""\A\s*+ (?: <(?:tool_)?(?:result|output|response)> | (?:Result|Output|Observation):
                 | [❌⛔🚫🛑*\ufe0f ]++ | [\[<](?=(?i:error)[\]>]) ) \s*+
      | </(?:tool_)?(?:result|output|response)>\s*+\Z""",
    re.VERBOSE,
)
_INDENT = re.compile(r"\n *")
_SENDER = re.compile(
    r"""\A (?: \s*+ (?: \[[^\]\n]{0,40}\d:\d\d[^\]\n]{0,20}\] (?:[ ][\w. -]{1,30}:)?
                      | <@\w{1,30}> | @[\w-]{1,30}[,:]?(?=\s) | <(?:user_)?(?:task|query|input)>
                      | (?:Task|Question|Request|Query|User|Human): ) ){1,3}
      | </(?:user_)?(?:task|query|input)>""",
    re.VERBOSE,
)


def without_sender(message: str) -> str:
    """A user's own words, less the time, mention or label that was put before them."""
    return _SENDER.sub("", message)


def without_server(name: str) -> str:
    """`mcp__shop__refund_order`, `shop/refund_order` and `shop-refund_order` are one tool."""
    server = _SERVER.match(name)
    return name[server.end() :] if server else name


def bare_name(name: str) -> str:
    """The part of a name that says what the tool does: `BashTool` and `bash_v2` are `bash`."""
    return _SUFFIX.sub("", without_server(name))


def unwrapped(result: str) -> str:
    """A result less its colours, its label, its JSON's layout, and an envelope that says nothing.

    Escapes stay. It is not parsed as JSON, since it may have been cut, or be printed as Python.
    """
    found = _ENVELOPE.fullmatch(result)
    text = _LABEL.sub("", _COLOUR.sub("", found["text"] if found else result))
    return _INDENT.sub("", text) if text.startswith(("{\n", "[\n")) else text
