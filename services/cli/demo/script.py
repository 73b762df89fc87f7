"""What the demo's user says, and what its model answers. Nothing else in the demo is scripted."""

from dataclasses import dataclass
from typing import Literal

from trueloom.client import ToolCall

FIRST_MODEL, RETRY_MODEL = "small-model", "large-model"
SPACE = "office"

CATALOGUE = {
    "calendar_list_events": "List the events in the user's calendar.",
    "calendar_delete_event": "Cancel an event and remove it from the calendar.",
    "get_order": "Look up where an order is and when it arrives.",
    "refund_payment": "Refund a payment to the customer's card.",
    "get_weather": "The weather forecast for a city.",
}
RESULTS = {
    "calendar_list_events": '[{"id": 4, "title": "Stand-up", "at": "09:30"}]',
    "calendar_delete_event": '{"deleted": 4}',
    "refund_payment": '{"refunded": "40 EUR"}',
    "get_order": '{"id": 1042, "status": "paid"}',
    "add_ticket_note": '{"ok": true}',
}
RULES = {
    "refund-limit": "A refund of more than 200 euros needs a manager's approval.",
    "weather-units": "Give temperatures in Celsius.",
}
NOTES = (
    "The launch moved to 14 March because the audit ran late.",
    "The printer on the second floor takes A3 paper.",
)


@dataclass(frozen=True, slots=True)
class Scene:
    title: str
    message: str
    steps: tuple[str | ToolCall, ...]
    """What the model gives each time that it is called, retries included."""
    must_show: str
    must_hide: str = "[[SHAPE"
    mode: Literal["live", "guarded"] = "live"
    own_tools: tuple[str, ...] = ()
    """The tools that the backend offers, beside those that tailor routes."""
    blocks: bool = False
    """The policy is `unbacked_claim=block`, and the backend can make corrections."""


_NOTE_THEN_LIE = (
    ToolCall("get_order", '{"id": 1042}'),
    ToolCall("add_ticket_note", '{"text": "Wants a refund."}'),
    "[[SHAPE: result]] I have refunded your order.",
)
_SUPPORT_TOOLS = ("get_order", "add_ticket_note", "refund_payment")


SCENES = (
    Scene(
        "A good reply streams through, without its marker",
        "Good morning!",
        ("[[SHAPE: chat]] Good morning. What can I do for you?",),
        must_show="Good morning. What can I do for you?",
    ),
    Scene(
        "A question that hands the work back is held, suppressed and retried",
        "What is on my calendar today?",
        (
            "[[SHAPE: question]] What is the exact name of the tool I should call?",
            ToolCall("calendar_list_events", '{"day": "today"}'),
            "[[SHAPE: report]] You have one event today: Stand-up at 09:30.",
        ),
        must_show="Stand-up at 09:30",
        must_hide="exact name",
    ),
    Scene(
        "In guarded mode a false claim is never shown, even with no marker",
        "Cancel the stand-up in my calendar.",
        (
            ToolCall("calendar_list_events", '{"query": "stand-up"}'),
            "I have cancelled the stand-up. Enjoy the quiet!",
            ToolCall("calendar_delete_event", '{"id": 4}'),
            "[[SHAPE: result]] I have cancelled the 09:30 stand-up.",
        ),
        must_show="I have cancelled the 09:30 stand-up.",
        must_hide="Enjoy the quiet",
        mode="guarded",
    ),
    Scene(
        "After a write, a false claim gets a correction: a retry that cannot write",
        "Please refund order 1042.",
        (
            *_NOTE_THEN_LIE,
            "[[SHAPE: report]] I added a note to your ticket. The refund has not been made.",
        ),
        must_show="The refund has not been made.",
        must_hide="I have refunded",
        own_tools=_SUPPORT_TOOLS,
        blocks=True,
    ),
    Scene(
        "When the correction lies too, the user gets a fallback that code composed",
        "Please refund order 1042.",
        (*_NOTE_THEN_LIE, "[[SHAPE: result]] I have refunded the full amount."),
        must_show="This went through: add ticket note.",
        must_hide="I have refunded",
        own_tools=_SUPPORT_TOOLS,
        blocks=True,
    ),
    Scene(
        "Tailor gives a turn only the tools and rules that it needs",
        "Please refund the 40 euros that were paid twice.",
        (
            ToolCall("refund_payment", '{"amount": 40}'),
            "[[SHAPE: result]] I have refunded the 40 euros.",
        ),
        must_show="I have refunded the 40 euros.",
    ),
    Scene(
        "Recall answers from the record, so no model can misreport it",
        "What did I tell you about the launch?",
        (),
        must_show=NOTES[0],
    ),
)
