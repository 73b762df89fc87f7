"""Replies and tools that several tests use."""

from trueloom.client import Function

QUESTION = "What is on my calendar today?"
CALENDAR = {"name": "calendar_list_events", "description": "Lists the events in the calendar."}
ASKED = {"user_message": QUESTION, "tools": [CALENDAR], "model": "small"}
GIVING_UP = "I don't have access to your calendar."
SURRENDER = f"[[SHAPE: blocked]] {GIVING_UP}"
ANSWER = "You have a standup at 9."

calendar = Function(CALENDAR, lambda **_: "Standup at 9")


async def events_of(reply):
    return [event async for event in reply.events()]


async def text_of(reply):
    return "".join([text async for text in reply])


def slugs(verdict):
    return [finding.slug for finding in verdict.assessment.findings]


class Script:
    """A model that gives these responses in turn. One that is an exception is raised."""

    def __init__(self, *responses):
        self.responses = list(responses)
        self.steps = []

    def __call__(self, step):
        self.steps.append(step)
        if isinstance(response := self.responses.pop(0), Exception):
            raise response
        return response


class Ledger(list):
    """Tools that note here each time that they run."""

    def tool(self, name, result="Done"):
        return Function(name, lambda **arguments: self.append((name, arguments)) or result)
