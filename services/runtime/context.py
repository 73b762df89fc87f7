"""Which turn a call is about."""

import secrets
from dataclasses import dataclass
from enum import StrEnum

# Only the retry service can look a ticket up. Its id tells the others that it is private, so a
# caller who passes on nothing but the id cannot lose that.
_PRIVATE_TICKET = "tkp_"
_OPEN_TICKET = "tko_"


class Origin(StrEnum):
    HUMAN = "human"
    RETRY = "retry"
    CONTINUATION = "continuation"
    NUDGE = "nudge"


@dataclass(frozen=True, slots=True)
class TurnContext:
    """A caller's context, with the ticket's word on origin and privacy already applied."""

    conversation_id: str = ""
    turn_id: str = ""
    actor_id: str = ""
    origin: Origin = Origin.HUMAN
    private: bool = False
    ticket_id: str = ""
    shared: bool = False


def new_ticket_id(private: bool) -> str:
    return (_PRIVATE_TICKET if private else _OPEN_TICKET) + secrets.token_hex(16)


def is_private_ticket(ticket_id: str) -> bool:
    return ticket_id.startswith(_PRIVATE_TICKET)
