"""Whose turn a request is, from its `Trueloom-*` headers or else from how it opens."""

import hmac
import json
import uuid
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers

from trueloom.gate import Mode
from trueloom.proxy.caller import Rejected
from trueloom.runtime.errors import Refusal
from trueloom.runtime.fields import checked_id
from trueloom.type.v1.context_pb2 import TurnContext

_NAMES = ("key", "conversation", "actor", "private", "mode", "space")
_CREDENTIALS = ("trueloom-key", "authorization", "x-api-key", "api-key")
_TRUTH = {"": False, "false": False, "0": False, "true": True, "1": True}


@dataclass(frozen=True, slots=True, repr=False)
class Identity:
    key: str
    conversation: str
    actor: str
    private: bool
    mode: Mode | None
    space: str
    credentials: bytes

    @classmethod
    def of(cls, headers: Headers) -> "Identity":
        # A misspelt Trueloom-Private would have a private turn stored.
        for name in headers:
            is_ours = name.startswith(("trueloom", "x-trueloom"))
            if is_ours and name.removeprefix("trueloom-") not in _NAMES:
                known = ", ".join(f"Trueloom-{each.title()}" for each in _NAMES)
                raise Rejected(400, f"the header {name} is none of {known}.")
        key, conversation, actor, private, mode, space = (_text(headers, name) for name in _NAMES)
        if private.lower() not in _TRUTH:
            raise Rejected(400, "Trueloom-Private must be true or false.")
        if mode and mode.lower() not in list(Mode):
            raise Rejected(400, f"Trueloom-Mode must be one of {', '.join(Mode)}.")
        if not (key.isascii() and key.isprintable()):
            raise Rejected(401, "Trueloom-Key must be plain ASCII.")
        return cls(
            key=key.removeprefix("Bearer "),
            conversation=conversation,
            actor=actor,
            private=_TRUTH[private.lower()],
            mode=Mode(mode.lower()) if mode else None,
            space=space,
            credentials="\n".join(headers.get(name, "") for name in _CREDENTIALS).encode(),
        )

    def context(self, *opening: object) -> TurnContext:
        """A derived id is keyed by the caller's keys, so the ledger alone cannot test a guess."""
        said = json.dumps([self.actor, *opening]).encode()
        return TurnContext(
            conversation_id=self.conversation
            or hmac.digest(self.credentials, said, "sha256").hex()[:32],
            turn_id=uuid.uuid4().hex,
            actor_id=self.actor,
            private=self.private,
            shared=not self.conversation,
        )


def _text(headers: Headers, name: str) -> str:
    """Clients write a header that is not ASCII in UTF-8 or in Latin-1."""
    given = headers.get(f"trueloom-{name}", "").strip()
    with suppress(UnicodeDecodeError):
        given = given.encode("latin-1").decode()
    try:
        return given if name == "key" else checked_id(name, given, required=False)
    except Refusal as refusal:
        raise Rejected(400, f"Trueloom-{str(refusal).capitalize()}.") from None
