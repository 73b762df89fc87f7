"""Reads a request of any of the three APIs, and writes the requests that follow from it.

Every change is an addition at the end of something, so that a provider's prompt cache survives.
"""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from trueloom.formats.streams.pieces import field
from trueloom.formats.tools import Api
from trueloom.proxy.apis.parts import Json, without

_TOOL_FIELDS = ("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call")
_SCHEMA_FIELDS = (
    ("response_format",),
    ("text", "format"),
    ("output_config", "format"),
    ("output_format",),
)
# OpenAI's audio, and the constrained decoding of llama.cpp and vLLM.
_SHAPING_FIELDS = ("audio", "grammar", "json_schema", "structured_outputs", "guided_json")


@dataclass(frozen=True, slots=True)
class ModelRequest:
    api: Api
    body: Json

    @property
    def messages(self) -> list[Any]:
        given = self.body.get(self._messages_field) or []
        return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)

    @property
    def system(self) -> Any:
        """The part of the system prompt that stands outside the messages."""
        return self.body.get("system") or self.body.get("instructions") or ""

    @property
    def tools(self) -> list[Any]:
        """The tools that the model may call."""
        if "none" in (self.body.get("tool_choice"), field(self.body, "tool_choice", "type")):
            return []
        return list(self.body.get("tools") or self.body.get("functions") or ())

    @property
    def user(self) -> object:
        named = self.body.get("user") or self.body.get("safety_identifier")
        return named or field(self.body, "metadata", "user_id")

    @property
    def kept_history(self) -> object:
        """What names the earlier messages, if the provider has them and the request does not."""
        thread = field(self.body, "thread", "previous_message_id")
        return self.body.get("conversation") or self.body.get("previous_response_id") or thread

    @property
    def hides_history(self) -> bool:
        return bool(self.kept_history) or any(map(_stands_for_others, self.messages))

    @property
    def hides_calls(self) -> bool:
        """Whether any of what is hidden may have come after the user's last message."""
        since = list(takewhile(lambda each: not _is_the_users(each), reversed(self.messages)))
        goes_on = bool(self.kept_history) and len(since) == len(self.messages)
        return goes_on or any(map(_stands_for_others, since))

    @property
    def wants_prose(self) -> bool:
        """False if it asks for JSON, audio or several choices, which no other text can replace."""
        forms = (field(self.body, *path, "type") for path in _SCHEMA_FIELDS)
        structured = any(form not in (None, "text") for form in forms)
        shaped = any(map(self.body.get, _SHAPING_FIELDS))
        return not (structured or shaped) and self.body.get("n") in (None, 1)

    @property
    def can_be_asked_again(self) -> bool:
        """A stored conversation would keep the nudge, and a prefill needs its own continuation."""
        stored = self.body.get("conversation") or self.body.get("thread")
        last = self.messages[-1:]
        prefilled = self.body.get("prefill") or (last and field(last[0], "role") == "assistant")
        return bool(self.tools) and not (stored or prefilled)

    def with_prompts(self, stable: str, for_this_turn: str) -> "ModelRequest":
        request = self._with_system(stable) if stable else self
        if for_this_turn:
            request = request._cached_so_far()._followed_by(("user", for_this_turn))
        return request

    def again(self, rejected: str, nudge: str, model: str) -> "ModelRequest":
        said = [("assistant", rejected)] if rejected.strip() else []
        request = self._followed_by(*said, ("user", nudge))
        return request._with(model=model) if model else request

    def without_tools(self) -> "ModelRequest":
        if self.api is not Api.ANTHROPIC:
            # A stored prompt brings tools of its own.
            off: Json = {"tool_choice": "none"} if self.body.get("prompt") else {}
            return ModelRequest(self.api, without(self.body, *_TOOL_FIELDS) | off)
        # Its history of calls and signed thinking needs the definitions. Those that stay are the
        # ones that only the caller can run, and the proxy passes on no call of them.
        own = [tool for tool in self.tools if field(tool, "type") in (None, "custom")]
        off = {"tools": own, "tool_choice": {"type": "none"}} if own else {}
        return ModelRequest(self.api, without(self.body, *_TOOL_FIELDS, "mcp_servers") | off)

    @property
    def _messages_field(self) -> str:
        return "input" if self.api is Api.RESPONSES else "messages"

    def _with(self, **changes: object) -> "ModelRequest":
        return ModelRequest(self.api, self.body | changes)

    def _followed_by(self, *said: tuple[str, str]) -> "ModelRequest":
        added = [{"role": role, "content": text} for role, text in said]
        return self._with(**{self._messages_field: self.messages + added})

    def _with_system(self, text: str) -> "ModelRequest":
        if self.api is not Api.CHAT:
            name = "system" if self.api is Api.ANTHROPIC else "instructions"
            return self._with(**{name: _extended(self.body.get(name), text)})
        messages = self.messages
        first = messages.pop(0) if messages and _is_system(messages[0]) else {"role": "system"}
        first = first | {"content": _extended(first.get("content"), text)}
        return self._with(messages=[first, *messages])

    def _cached_so_far(self) -> "ModelRequest":
        """Anthropic's automatic breakpoint would fall on an addition that is never sent again."""
        mark, messages = self.body.get("cache_control"), self.messages
        if not (mark and messages and (content := field(messages[-1], "content"))):
            return self
        *parts, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
        messages[-1] = messages[-1] | {"content": [*parts, {"cache_control": mark} | last]}
        return ModelRequest(self.api, without(self.body, "cache_control") | {"messages": messages})


def _is_system(message: object) -> bool:
    return field(message, "role") in ("system", "developer")


def _is_the_users(message: object) -> bool:
    return field(message, "role") == "user" and "tool_result" not in _kinds(message)


def _stands_for_others(message: object) -> bool:
    """Whether it may hide a call. A reference to a stored message or to reasoning does not."""
    kinds = {field(message, "type"), *_kinds(message)}
    is_words = str(field(message, "id")).startswith(("msg_", "rs_"))
    return "compaction" in kinds or ("item_reference" in kinds and not is_words)


def _kinds(message: object) -> list[object]:
    content = field(message, "content")
    return [field(part, "type") for part in content] if isinstance(content, list) else []


def _extended(content: Any, text: str) -> Any:
    if isinstance(content, list):
        return [*content, {"type": "text", "text": text}]
    return f"{content}\n\n{text}" if content else text
