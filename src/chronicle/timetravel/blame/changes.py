"""Works out which lines each call added to a file, from its log and from what was known of the file before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from typing import Literal

from chronicle.model.edits import Content, Delete, Edit, Hunk, Move, Patch, Ranges, Replace, Seen, Touched, Whole
from chronicle.sources.kit.patches import sides
from chronicle.store.blobs import blob
from chronicle.store.edits import edit_with_id
from chronicle.timetravel.blame.calls import Call, ProjectCalls
from chronicle.timetravel.blame.commands import ANY_FILE, Written
from chronicle.timetravel.blame.commits import CommitHistory
from chronicle.timetravel.blame.matching import is_distinctive, letters, lines_of, unformatted
from chronicle.timetravel.blame.passages import Difference, Passage, difference, text_difference
from chronicle.timetravel.blame.placement import Text, place
from chronicle.timetravel.rebuild.text_edits import TextChange, apply

Action = Literal["create", "edit", "move", "delete"]


@dataclass
class Change:
    """What one call did to a file."""

    call: Call
    action: Action = "edit"
    passages: list[Passage] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    sure: bool = True
    """It is False if the log does not show what was there before, so that some of its lines may only be repeated."""
    moved_from: str | None = None

    @property
    def added(self) -> int:
        return sum(len(passage.added) for passage in self.passages)


class ChangeReader:
    """Reads one file's calls in the order of time. It holds one version of the file at most."""

    def __init__(self, calls: ProjectCalls, history: CommitHistory | None, today: Text) -> None:
        """`today` is the text that is being blamed. It completes the lines of which a log has only a part."""
        self._calls, self._history, self._today = calls, history, today
        self._known: Content | str | None = None
        self._pending: list[TextChange] = []
        """These were made since `_known`. Most logs show enough by themselves, so they are applied only on demand."""
        self._committed: tuple[Call | None, str | None] = None, None
        self._asked_git: set[int] = set()
        self._deleted_by: int | None = None
        self._reported: set[tuple[int, int]] = set()
        self._written: dict[int, set[str]] = defaultdict(set)
        self._taken_out: dict[int, set[str]] = defaultdict(set)
        """These are the lines of today's text that each session removed, and had not written itself."""

    def read(self, calls: Iterable[Call]) -> Iterator[Change]:
        for call in calls:
            if not call.edit_id:
                change = self._of_command(call)
            else:
                edit = edit_with_id(self._calls.archive, call.edit_id)
                change = self._of_edit(call, edit) if edit else None
            # An edit that belongs to a notice or a prompt restored a file, and wrote nothing new.
            if change and call.header.kind not in ("notice", "user"):
                self._reported.add((call.session, call.seq))
                yield self._without_returns(change)

    def _without_returns(self, change: Change) -> Change:
        """A session that puts back a block that it took out has only moved it, or undone its own edit."""
        written, taken_out = self._written[change.call.session], self._taken_out[change.call.session]
        places = self._today.places
        for index, passage in enumerate(change.passages):
            added, returned = set(passage.added), {n for n in passage.added if passage.lines[n] in taken_out}
            for is_back, numbers in groupby(range(len(passage.lines)), returned.__contains__) if returned else ():
                block = {n: passage.lines[n] for n in numbers}
                if is_back and is_distinctive([line for line in block.values() if len(places[line]) == 1]):
                    added.difference_update(block)
            change.passages[index] = passage._replace(added=frozenset(added))
            written.update(line for n in added if (line := passage.lines[n]) in places and len(places[line]) == 1)
        taken_out.update(line for line in change.removed if line in places)
        taken_out -= written
        return change

    def text(self) -> str | None:
        """Gives the file as it was last known."""
        text = self.logged(self._known) if isinstance(self._known, Content) else self._known
        for change in self._pending:
            if text is not None and (applied := apply(text, change)):
                text = applied.text
        self._know(text)
        return text

    def _know(self, text: Content | str | None) -> None:
        self._known, self._pending = text, []

    def logged(self, content: Content | None) -> str | None:
        data = blob(self._calls.archive, content.hash) if content else None
        return None if data is None else data.decode(errors="replace")

    def committed(self, call: Call) -> str | None:
        """Gives the file as Git had it at the time of a call."""
        if self._history and self._committed[0] != call:
            self._committed = call, self._history.text_before(call.path, call.ms // 1000)
        return self._committed[1]

    def _of_edit(self, call: Call, edit: Edit) -> Change | None:
        if edit.before:
            self._know(edit.before)
        change = None
        match edit.change:
            case Touched() if call.header.kind == "tool_use" and call.header.tool_kind == "edit":
                change = self._of_sketch(call)
            case Touched() if call.header.kind == "tool_use" and call.header.tool_kind == "shell":
                change = None if (call.session, call.seq) in self._reported else Change(call, sure=False)
            case Seen() | Touched():  # The tool only noticed a change, which may be a person's.
                pass
            case Move():
                change = Change(call, "move", moved_from=self._calls.moved_from(call))
            case Delete():
                change = Change(call, "delete", removed=list(map(unformatted, lines_of(self.text() or ""))))
                self._deleted_by = call.session
            case Whole():
                change = self._of_write(call, self.logged(edit.after) or "", edit)
            case _:
                if edit.created:
                    self._know("")
                found = self._text_change(call, edit.change)
                change = Change(call, "create" if edit.created else "edit", *found)
        if edit.after:
            self._know(edit.after)
        return change

    def _of_write(self, call: Call, text: str, edit: Edit | None) -> Change:
        # Some tools rewrite a file by deleting it and writing it anew, which repeats most of its lines.
        is_rewrite, self._deleted_by = self._deleted_by == call.session, None
        created = bool(edit and edit.created)
        sure = bool(edit and edit.before) or (created and not is_rewrite)
        before = "" if created and not is_rewrite else self.text()
        if before is None:
            before = self.committed(call)
        self._know(text)
        return Change(call, "create" if created else "edit", *text_difference(before or "", text), sure)

    def _text_change(self, call: Call, change: TextChange) -> Difference:
        if hunks := change.hunks if isinstance(change, Patch) else change.shown if isinstance(change, Replace) else []:
            self._pending.append(change)
            return _of_hunks(hunks)
        before = self.text()
        applied = None if before is None else apply(before, change)
        if not applied and call.session not in self._asked_git:
            self._asked_git.add(call.session)
            before = self.committed(call)
            applied = None if before is None else apply(before, change)
        if before is not None and applied:
            self._know(applied.text)
            return text_difference(before, applied.text)
        if isinstance(change, Replace):
            return self._of_excerpt(change.old, change.new)
        spans = (span for batch in change.batches for span in batch) if isinstance(change, Ranges) else ()
        return Difference([each for span in spans for each in self._of_excerpt("", span.text).passages], [])

    def _of_excerpt(self, old: str, new: str) -> Difference:
        """The texts may begin and end within a line."""
        found = difference(lines_of(old), lines_of(new))
        return found._replace(passages=list(map(self._with_whole_lines, found.passages)))

    def _with_whole_lines(self, passage: Passage) -> Passage:
        lines, today = passage.lines.copy(), self._today
        for end in {0, len(lines) - 1}:
            part = lines[end]
            if part not in today.places and is_distinctive([part]) and today.joined.count(part) == 1:
                lines[end] = next(line for line in today.lines if part in line)
        return passage._replace(lines=lines)

    def _of_command(self, call: Call) -> Change | None:
        change = Change(call, sure=False)
        for written in self._calls.written(call):
            if written.whole_file:
                whole = self._of_write(call, written.text, None)
                change.passages += whole.passages
                change.removed += whole.removed
            elif written.in_line and "\n" not in written.text.strip():
                change.passages += self._lines_with(call, written)
            elif any(unformatted(line) in self._today.places for line in lines_of(written.text) if letters(line)):
                change.passages += self._not_known(self._of_excerpt(written.replaced, written.text).passages)
        if change.added or change.removed:
            return change
        operation = self._calls.operation(call)
        return operation and Change(call, operation.action, moved_from=operation.source)

    def _of_sketch(self, call: Call) -> Change:
        """Some edits give only the new lines among a few old ones, and leave it to a model to apply them."""
        passages = [Passage.all_new(lines_of(text)) for text in self._calls.arguments(call)]
        return Change(call, passages=list(self._not_known(passages)), sure=False)

    def _not_known(self, passages: list[Passage]) -> Iterator[Passage]:
        """A script holds the lines that it looks for, as well as those that it writes."""
        known = Text(lines_of(self.text() or ""))
        for passage in passages:
            old = {each.in_passage for each in place(passage, known) if each.anchored}
            yield passage._replace(added=passage.added - old)

    def _lines_with(self, call: Call, written: Written) -> Iterator[Passage]:
        """Finds the lines into which a command put a piece of text, as `sed` does.

        A line counts if the file had it before without the piece, or if the piece can stand for only this line.
        """
        piece, today = unformatted(written.text), self._today
        if not letters(piece) or piece not in today.joined:
            return
        before = {unformatted(line) for line in lines_of(self.text() or self.committed(call) or "")}
        gone = before.difference(today.places)
        is_unique = today.joined.count(piece) == 1 and written.files != [ANY_FILE]
        for line in (each for each in today.lines if piece in each and each not in before):
            stands_for_it = is_unique and (line == piece or (is_distinctive([piece]) and not before))
            if stands_for_it or _was_substituted(line, piece, unformatted(written.replaced), gone):
                yield Passage([line], frozenset([0]))


def _was_substituted(line: str, piece: str, replaced: str, gone: set[str]) -> bool:
    """Without the text that was `replaced`, as for a pattern, a line that is gone must have had the same ends."""
    if replaced:
        return line.replace(piece, replaced) in gone or line.replace(piece, replaced, 1) in gone
    start, end = line.partition(piece)[0], line.rpartition(piece)[2]
    return letters(start + end) > 1 and any(old.startswith(start) and old.endswith(end) for old in gone)


def _of_hunks(hunks: list[Hunk]) -> Difference:
    olds, news = zip(*(map(lines_of, sides([hunk])) for hunk in hunks), strict=True)
    old, new = ([line for lines in side for line in lines] for side in (olds, news))
    return difference(old, new, list(accumulate(map(len, news))))
