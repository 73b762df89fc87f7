"""Plays a scene through the services, and keeps what each side saw."""

import json
import re
from dataclasses import dataclass, field

from rich.table import Table
from rich.text import Text

from trueloom.cli.chat.screen import notices
from trueloom.cli.demo import script
from trueloom.client import Client, Conversation, Function, Step, ToolCall
from trueloom.client.events import Event
from trueloom.gate.v1.verdict_pb2 import Verdict
from trueloom.recall.v1.note_pb2 import NewNote
from trueloom.recall.v1.note_requests_pb2 import BatchCreateNotesRequest
from trueloom.retry.v1.policy_pb2 import Model, Policy, UpdatePolicyRequest
from trueloom.tailor.v1.catalogue_pb2 import ImportToolsRequest
from trueloom.tailor.v1.rules_pb2 import RULE_STATUS_ACTIVE, ImportRulesRequest, Rule


@dataclass(slots=True)
class TableRow:
    wrote: Text = field(default_factory=Text)
    did: Text = field(default_factory=Text)
    saw: Text = field(default_factory=Text)


async def set_up(loom: Client) -> None:
    tools = [{"name": name, "description": text} for name, text in script.CATALOGUE.items()]
    rules = [Rule(id=id, text=t, status=RULE_STATUS_ACTIVE) for id, t in script.RULES.items()]
    notes = [NewNote(text=text) for text in script.NOTES]
    policy = Policy(models=[Model(name=script.RETRY_MODEL)])
    await loom.tailor.ImportTools(ImportToolsRequest(definitions=[json.dumps(tools)]))
    await loom.tailor.ImportRules(ImportRulesRequest(rules=rules))
    await loom.retry.UpdatePolicy(UpdatePolicyRequest(policy=policy))
    await loom.recall.BatchCreateNotes(
        BatchCreateNotesRequest(space_id=script.SPACE, notes=notes, commit=True)
    )


def _scripted_tool(name: str) -> Function:
    return Function({"name": name}, lambda **_: script.RESULTS[name])


class Performance:
    def __init__(self, scene: script.Scene) -> None:
        self._scene = scene
        self._steps = iter(scene.steps)
        self._rows = [TableRow()]
        self._written: list[str] = []  # The model runs ahead of the events that are noted.
        self._shown = ""

    @property
    def as_scripted(self) -> bool:
        return self._scene.must_show in self._shown and self._scene.must_hide not in self._shown

    async def play(self, loom: Client) -> None:
        conversation = Conversation(
            loom,
            self._model,
            models=[script.FIRST_MODEL],
            tools=map(_scripted_tool, self._scene.own_tools),
            catalogue=lambda _server, name, _arguments: script.RESULTS[name],
            space_id=script.SPACE,
            mode=self._scene.mode,
            policy={"unbacked_claim": "block"} if self._scene.blocks else None,
            corrections=self._scene.blocks,
        )
        reply = conversation.turn(self._scene.message)
        async for event in reply.events():
            self._note(event)
        self._shown = reply.text

    def table(self) -> Table:
        table = Table(expand=True, show_lines=True, border_style="dim")
        for header in ("The model wrote", "Trueloom did", "The user saw"):
            table.add_column(header, ratio=1, overflow="fold")
        for row in self._rows:
            if row.wrote or row.saw:
                cells = (row.wrote or Text("(never called)", "dim"), row.did, row.saw)
                for cell in cells:
                    cell.rstrip()
                table.add_row(*cells)
        return table

    def _model(self, _: Step) -> list[str] | list[ToolCall]:
        step = next(self._steps, "")
        if isinstance(step, ToolCall):
            return [step]
        self._written.append(step)
        return re.findall(r".{1,5}", step)  # Cut as a stream is, through the marker too.

    def _note(self, event: Event) -> None:
        row = self._rows[-1]
        if isinstance(event, str):
            row.saw.append(event, "green")
        elif isinstance(event, ToolCall):
            if not event.outcome:
                row.wrote.append(f"→ {event.name}\n", "cyan")
        else:
            for label, text in notices(event):
                if label == "suppressed":
                    row.saw.append(f"({text})", "dim")
                    text = "a retry was granted"
                elif label == "routed":
                    text = text.partition(":")[0]
                row.did.append(f"{label}: ", "bold").append(f"{text}\n")
        if isinstance(event, Verdict):
            row.wrote.append(self._written.pop(0) if self._written else "")
            self._rows.append(TableRow())
