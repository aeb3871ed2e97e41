"""Follows the `parentUuid` chain just far enough to see rewinds, and history that a resume wrote twice."""

from msgspec import Struct

from chronicle.model.events import fingerprint
from chronicle.sources.claude_code.records import Block, Line
from chronicle.sources.kit.bounded import RECENT_LIMIT, remember


class Turn(Struct, array_like=True, gc=False):
    key: str
    ts: str | None
    anchors: list[str | None]
    """The records that a prompt would follow if it took this one's place."""


class Branches(Struct):
    turns: list[Turn] = []
    """The latest prompts that still stand."""
    silent: dict[str, str | None] = {}
    """The records since the last message that show nothing, each to the record that its run hangs from."""
    multi_block: dict[str, int] = {}
    """How each record of several blocks begins, by its time."""
    latest: str = ""
    replaying: bool = False

    def is_replayed(self, record: Line, blocks: list[Block]) -> bool:
        """Whether this message is a second copy.

        On resume, older versions split a record of several blocks, and wrote the pieces and all that followed
        again under new uuids. The copies keep their times, so the run ends at the first time that is new.
        """
        ts = record.timestamp
        if not (ts and blocks):
            return False
        if ts > self.latest:
            self.replaying = False
        elif ts in self.multi_block and len(blocks) == 1 and self.multi_block[ts] == _start_hash(record, blocks[0]):
            self.replaying = True
        if not self.replaying:
            self.latest = ts
            if len(blocks) > 1:
                remember(self.multi_block, ts, _start_hash(record, blocks[0]))
        elif record.type == "user":
            for turn in self.turns:
                if turn.ts == ts and record.parent_uuid not in turn.anchors:
                    turn.anchors = [*turn.anchors[-7:], record.parent_uuid]
        return self.replaying

    def pass_over(self, record: Line) -> None:
        remember(self.silent, record.uuid, self.silent.get(record.parent_uuid or "", record.parent_uuid))

    def rewind(self, parent: str | None, afresh: bool) -> str | None:
        """The key of the first prompt that a child of `parent` undoes, if it branches off where that one did.

        A new root is more often a cleared context or a broken chain. It counts only where nothing leads up to it,
        and the caller knows of no other reason to start `afresh`.
        """
        origin = self.silent.get(parent or "", parent)
        if origin is None and (afresh or parent):
            return None
        for index in reversed(range(len(self.turns))):
            if origin in (turn := self.turns[index]).anchors:
                del self.turns[index:]
                return turn.key
        return None

    def begin_turn(self, record: Line) -> None:
        origin = self.silent.get(record.parent_uuid or "", record.parent_uuid)
        between = [uuid for uuid, root in self.silent.items() if root == origin][:2]
        anchors = list(dict.fromkeys([origin, *between, record.parent_uuid]))
        self.turns.append(Turn(record.uuid, record.timestamp, anchors))
        del self.turns[:-RECENT_LIMIT]

    def knows(self, key: str) -> bool:
        return any(turn.key == key for turn in self.turns)


def _start_hash(record: Line, block: Block) -> int:
    return fingerprint(record.parent_uuid, block.type, block.text, block.id, block.tool_use_id)
