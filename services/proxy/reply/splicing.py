"""Makes one message out of what the caller has had and what takes the place of the rest.

A block that the caller has begun to get keeps its place and the text that was sent.
"""

from dataclasses import dataclass, replace
from typing import Any

from trueloom.proxy.apis.parts import Block, BlockKind, Json
from trueloom.proxy.reply.backlog import first_units, units

_GAP = "\n\n"
_IDENTITY = ("id", "created", "created_at")


@dataclass(frozen=True, slots=True)
class Answer:
    body: Json
    blocks: list[Block]

    def tidied(self) -> "Answer":
        """Without the blocks that lost all their text, which a provider would not take back."""
        return replace(self, blocks=[b for b in self.blocks if b.begun or b.text or not b.edited])

    def with_fallback(self, released: int, fallback: str) -> "Answer":
        """The first `released` units of its text, and then the fallback."""
        blocks = []
        for block in self.blocks:
            kept = first_units(block.text, released)
            released -= units(kept)
            if kept != block.text:
                block, released, fallback = _saying(block, kept + fallback), 0, ""
            blocks.append(block)
        added = [Block(BlockKind.TEXT, text=fallback, edited=True)] if fallback else []
        return replace(self, blocks=blocks + added)

    def without_calls(self) -> "Answer":
        return replace(
            self, blocks=[block for block in self.blocks if block.kind is not BlockKind.CALL]
        )

    def charged_for(self, other: "Answer") -> "Answer":
        usage = _sum(self.body.get("usage"), other.body.get("usage"))
        return replace(self, body=self.body | {"usage": usage}) if usage else self

    def giving_way_to(
        self, second: "Answer", text: str, *, begun: bool, binds_thoughts: bool
    ) -> "Answer":
        """`text` is the second answer's, less any `<think>` block."""
        kept = [_saying(block, block.text[: block.sent]) for block in self.blocks]
        kept = [block for block in kept if block.begun or block.kind is not BlockKind.TEXT]
        added = second.tidied().blocks
        if binds_thoughts:  # It was written under the nudge, which the caller will not send back.
            added = [block for block in added if block.kind is not BlockKind.THOUGHT]
        else:
            kept = _without_last_thoughts(kept)
        if text and kept and (last := kept[-1]).kind is BlockKind.TEXT and not last.closed:
            gap = "" if not last.text.strip() or last.text.endswith(_GAP) else _GAP
            kept[-1] = _saying(last, last.text + gap + text)
            added = [block for block in added if block.kind is not BlockKind.TEXT]
        # OpenAI's SDK refuses a stream whose id changes.
        same = {name: self.body[name] for name in _IDENTITY if begun and name in self.body}
        return Answer(second.body | same, kept + _without_last_thoughts(added)).charged_for(self)


def _saying(block: Block, text: str) -> Block:
    return block if text == block.text else replace(block, text=text, edited=True)


def _without_last_thoughts(blocks: list[Block]) -> list[Block]:
    """OpenAI does not take back reasoning without the item that it led to."""
    end = len(blocks)
    while end and blocks[end - 1].kind is BlockKind.THOUGHT and not blocks[end - 1].begun:
        end -= 1
    return blocks[:end]


def _sum(ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return {name: _sum(ours.get(name), theirs.get(name)) for name in ours | theirs}
    if {type(ours), type(theirs)} <= {int, float} or type(ours) is type(theirs) is list:
        return theirs + ours
    return theirs if ours is None else ours
