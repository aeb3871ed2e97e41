"""Finds a file's calls under the other names that it has had."""

from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from heapq import nlargest

from chronicle.store.edits import edit_with_id
from chronicle.store.writers import LoggedFile
from chronicle.timetravel.blame.calls import Call, ProjectCalls
from chronicle.timetravel.blame.changes import ChangeReader
from chronicle.timetravel.blame.commits import CommitHistory, LineCommit
from chronicle.timetravel.blame.matching import is_distinctive, lines_of, pair
from chronicle.timetravel.blame.placement import Text, place
from chronicle.timetravel.when import seconds

ALIKE = 0.5
"""Two files count as one renamed file if more than this share of them is the same. Git uses the same threshold."""
EDITS_SAMPLED, LINES_SAMPLED = 3, 30
MOST_CANDIDATES = 5
FOREVER = 1 << 62


class Lineage:
    def __init__(self, calls: ProjectCalls, history: CommitHistory | None) -> None:
        self._calls, self._history = calls, history
        self._samples: dict[str, set[str]] = {}

    def calls_of(self, path: str, text: Text, commits: Sequence[LineCommit | None]) -> list[Call]:
        """Lists the calls that bear on the file that holds `text`, under all its names, the oldest first."""
        names = {path: FOREVER} | self._committed_names(path, commits)
        found = set(self._under(names))
        found.update(self._in_other_folders(path, names, text))
        # A rename that Git did not see came before the file's first commit.
        since = min((commit.committed for commit in commits if commit), default=FOREVER)
        older = [name for name, files in self._calls.vanished.items() if self._first_second(files) <= since]
        while not self._begins_with_creation(found):
            if not (name := self._most_similar([each for each in older if each not in names], text, sorted(found))):
                break
            names[name] = FOREVER
            found.update(self._under(names))
        return sorted(found)

    def _committed_names(self, path: str, commits: Sequence[LineCommit | None]) -> dict[str, int]:
        """Gives the earlier names that Git knows. One that is in use again counts only until its last commit."""
        prefix, names = self._history.prefix if self._history else "", {}
        for commit in sorted(filter(None, set(commits)), key=lambda each: each.committed):
            for name in (
                each.removeprefix(prefix) for each in (commit.path, commit.earlier_path) if each.startswith(prefix)
            ):
                if name != path:
                    names[name] = FOREVER if name in self._calls.vanished else (commit.committed + 1) * 1000
        return names

    def _under(self, names: dict[str, int]) -> Iterator[Call]:
        """`names` says until when the file had each name. The names that logged moves reveal are added to it."""
        pending = list(names)
        for name in pending:
            edits = self._calls.edits(self._calls.logged_as(name), name)
            for call in (each for each in edits + self._calls.commands(name) if each.ms <= names[name]):
                yield call
                if (source := self._calls.moved_from(call)) and source not in names:
                    names[source] = call.ms
                    pending.append(source)

    def _in_other_folders(self, path: str, names: Container[str | None], text: Text) -> Iterator[Call]:
        """Finds the file in a folder that has been moved, or in a checkout that the session only visited.

        It counts if it has the same name, and this file holds most of what was written to it.
        """
        calls, candidates = self._calls, defaultdict(list)
        for file in calls.named_like(path):
            name = calls.locate(file.session, file.path)
            is_copy = file.path.replace("\\", "/").endswith(f"/{path}") and (name is None or name.startswith("."))
            is_new = file.changed and name not in names and calls.is_own(calls.sessions[file.session])
            if is_new and (is_copy or name in calls.vanished):
                candidates[name or file.path].append(file)
        for name, files in candidates.items():
            found = sorted(calls.edits(files, name if name in calls.vanished else path))
            passages = [each for change in self._reader(text).read(found) for each in change.passages]
            written = sum(len(each.lines[n]) for each in passages for n in each.added)
            if sum(len(text.lines[at.in_file]) for each in passages for at in place(each, text)) > ALIKE * written:
                yield from found

    def _first_second(self, files: list[LoggedFile]) -> int:
        return min(seconds(self._calls.sessions[file.session].started_at) for file in files)

    def _begins_with_creation(self, found: set[Call]) -> bool:
        first = min((call for call in found if call.edit_id), default=None)
        edit = first and edit_with_id(self._calls.archive, first.edit_id)
        return bool(edit and edit.created)

    def _most_similar(self, names: list[str], text: Text, later: list[Call]) -> str | None:
        """Finds the vanished file that ended most like this one began."""
        clues = {name: [line for line in self._sample(name) if line in text.places] for name in names}
        likely = sorted((name for name in clues if is_distinctive(clues[name])), key=lambda name: len(clues[name]))
        if not likely:
            return None
        edits = [call for call in later if call.edit_id]
        first = (edits and self._text_before(edits[0], text)) or text.lines
        best, found = ALIKE, None
        for name in likely[-MOST_CANDIDATES:]:
            earlier = sorted(self._calls.edits(self._calls.vanished[name], name))
            if earlier and not (edits and earlier[-1].ms > edits[0].ms):
                last = self._text_after(earlier, text)
                shared = sum(len(first[n]) for n in pair(last, first))
                if (likeness := shared / max(sum(map(len, last)), sum(map(len, first)), 1)) > best:
                    best, found = likeness, name
        return found

    def _sample(self, name: str) -> set[str]:
        """Picks lines from a vanished file's last edits. They narrow the field, as reading all its edits is slow."""
        if name not in self._samples:
            last = sorted(self._calls.edits(self._calls.vanished[name], name))[-EDITS_SAMPLED:]
            changes = ChangeReader(self._calls, None, Text([])).read(last)
            lines = (line for change in changes for passage in change.passages for line in passage.lines)
            self._samples[name] = set(nlargest(LINES_SAMPLED, lines, key=len))
        return self._samples[name]

    def _text_before(self, call: Call, today: Text) -> list[str]:
        """Where the log lacks that, it gives the text after the call, or nothing."""
        edit = edit_with_id(self._calls.archive, call.edit_id)
        return Text(lines_of((edit and self._reader(today).logged(edit.before or edit.after)) or "")).lines

    def _text_after(self, calls: list[Call], today: Text) -> list[str]:
        reader = self._reader(today)
        deque(reader.read(calls), maxlen=0)
        return Text(lines_of(reader.text() or (calls and reader.committed(calls[-1])) or "")).lines

    def _reader(self, today: Text) -> ChangeReader:
        return ChangeReader(self._calls, self._history, today)
