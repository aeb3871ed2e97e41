"""Works out every version of one file: forwards through its edits, and backwards from evidence that differs."""

from collections.abc import Iterable
from typing import Protocol

from chronicle.git import Entry
from chronicle.model.edits import Content, Delete, Move, Patch, Precision, Ranges, Replace, Whole
from chronicle.timetravel.answers import Reason
from chronicle.timetravel.applying import Applied, TextChange, apply, undo
from chronicle.timetravel.marks import Act, Form, Hazard, HazardKind, Landing, Mark, Sighting, Version
from chronicle.timetravel.texts import BOM, agree, is_mixed, restyled, styled_like

EARLIER_TRIED = 40  # how far back to look for the version that a file was returned to
_STRONG: tuple[HazardKind, ...] = ("touched", "named", "sweep")


class Contents(Protocol):
    def logged(self, content: Content) -> str | None: ...

    def text(self, version: Version) -> str | None:
        """None also for a blob that is too large or missing."""

    def checked_out(self, path: str, entry: Entry | None) -> Version: ...


class Rebuild:
    """`versions[i]` is the file just after `marks[i]`."""

    def __init__(self, path: str, first: Version, marks: Iterable[Mark], contents: Contents) -> None:
        self.marks: list[Mark] = [Hazard((), "pause")]
        self.versions = [first._replace(paused=True)]
        self._path, self._contents, self._text = path, contents, contents.text
        self._head = first
        self._landed = 0
        self._misfit: int | None = None  # the first edit since the last evidence that showed the text to be wrong
        for mark in marks:
            version = self._after(mark)
            self.marks.append(mark)
            self.versions.append(version)

    def _after(self, mark: Mark) -> Version:
        match mark:
            case Hazard():
                return _exposed(self.versions[-1], mark.kind)
            case Sighting():
                return self._sighted(mark.content)
            case Landing():
                return self._committed(mark)
            case Act():
                self._path = mark.moved_to or self._path
                return self._changed(mark)

    # Forwards

    def _changed(self, act: Act) -> Version:
        now, edit = self.versions[-1], act.edit
        match edit.change:
            case Replace() | Patch() | Ranges():
                after = self._applied(edit.change, edit.created, edit.confirmed)
            case Whole() if edit.after and (text := self._contents.logged(edit.after)) is not None:
                after, self._misfit = self._written(text, edit.after.precision), None
            case Delete():
                after, self._misfit = Version(None, "logged"), None
            case Move() if now.body is None:
                after = now._replace(reason="no_evidence")
            case Move():
                after = now.because("replayed" if _is_fresh(now) else _derived(now))
            case _:
                return _exposed(now, "touched")
        return (
            after
            if edit.confirmed or after.fidelity in ("approximate", "unknown")
            else after.because("unconfirmed_edit")
        )

    def _written(self, text: str, precision: Precision) -> Version:
        now = self.versions[-1]
        model = self._text(now) or ""
        match precision:
            case "bytes":
                return Version(text, "logged")
            case "no_bom":
                sure = now.known and not model.startswith(BOM)
            case _:
                sure = now.proven and "\n" in model and not is_mixed(model) and "\r" not in text
        return _evident(styled_like(model, text, precision), "carried" if sure and now.form != "guessed" else "guessed")

    def _applied(self, change: TextChange, created: bool, confirmed: bool) -> Version:
        now = self.versions[-1]
        text = "" if created else self._text(now)
        applied = None if text is None else apply(text, change)
        if applied and applied.fit != "shifted":
            form: Form = now.form if applied.fit == "clean" else "guessed"
            if not _is_fresh(now) or applied.fit == "loose":
                return Version(applied.text, _derived(now), form)
            return Version(applied.text, "line_endings" if form == "guessed" else "replayed", form)
        if not now.known or not (confirmed or applied):
            return now
        self._misfit = self._misfit or len(self.marks)
        if not _is_fresh(now) and (retried := self._on_earlier(change)):
            return Version(retried.text, "unconfirmed_base", now.form)
        if applied:
            return Version(applied.text, "conflict", now.form)
        return now.because("no_evidence" if now.body is None else "edit_failed")

    def _on_earlier(self, change: TextChange) -> Applied | None:
        """The file may have been put back: by a rewind, `git checkout` or the editor's undo."""
        earlier = [*self.versions[: -EARLIER_TRIED - 1 : -1], self._head]
        texts = dict.fromkeys(text for version in earlier if (text := self._text(version)))
        return next((done for text in texts if (done := apply(text, change)) and done.fit == "clean"), None)

    # Evidence

    def _sighted(self, content: Content | None) -> Version:
        now = self.versions[-1]
        logged, precision = (self._contents.logged(content), content.precision) if content else (None, "bytes")
        if content and logged is None:
            return now
        if self._agrees(now, logged, precision):
            # Two outputs of one shell can hold the same stray line, so neither proves the other.
            form: Form = "proven" if precision == "bytes" else "guessed" if now.form == "guessed" else "carried"
            seen = _evident(self._text(now), form, precision)
            self._confirm("replayed", form)
        else:
            text = logged and styled_like(self._text(now) or "", logged, precision)
            seen = _evident(text, "proven" if precision == "bytes" else "guessed", precision)
            self._reconcile(seen, from_commit=False)
        self._misfit = None
        return seen

    def _committed(self, landing: Landing) -> Version:
        now, landed = self.versions[-1], self._contents.checked_out(self._path, landing.entry)
        if landing.kind == "elsewhere":
            went = self._head != now and self._is_in(now, landed)
            return self._head if went else now
        self._head = landed
        if now.reason != "unedited" and self._is_in(now, landed):
            form: Form = "proven" if landed.form == "proven" else now.form
            self._confirm("committed", form)
            landed = Version(now.body, "line_endings" if form == "guessed" else "committed", form)
        elif landing.kind == "made":
            if self._is_left_out(landed):
                return now.because(_derived(now))
            self._reconcile(landed, from_commit=True)
        self._landed, self._misfit = len(self.marks), None
        return landed

    def _agrees(self, version: Version, text: str | None, precision: Precision) -> bool:
        if text is None:
            return version.known and version.body is None
        held = self._text(version)
        return held is not None and agree(held, text, precision)

    def _is_in(self, version: Version, landed: Version) -> bool:
        if landed.body is None or version.body is None or version.body == landed.body:
            return version.known and version.body == landed.body
        text = self._text(landed)
        return text is not None and self._agrees(version, text, "bytes" if landed.form == "proven" else "lf")

    def _is_left_out(self, landed: Version) -> bool:
        """Whether the file's latest edits are still on disk, although the commit lacks them."""
        last = self._last_act(self._landed)
        if last is None or any(self._kind(index) in _STRONG for index in range(last, len(self.marks))):
            return False
        if self.versions[last].proven and not any(map(self._kind, range(last, len(self.marks)))):
            return True  # someone else's, which was pulled later
        return any(self._is_in(version, landed) for version in self.versions[self._landed : last])

    def _confirm(self, reason: Reason, form: Form) -> None:
        """Evidence bore the replay out. That proves the last run of edits, back to where the file was last exposed."""
        last = self._last_act(self._landed)
        if last is None or form == "guessed":
            return
        if any(self._kind(index) in _STRONG for index in range(last, len(self.marks))):
            return
        if (
            any(isinstance(mark, Sighting) for mark in self.marks[last:])
            and self.versions[last].reason != "line_endings"
        ):
            return
        first = last + 1
        for index in range(last, self._landed, -1):
            mark, version = self.marks[index], self.versions[index]
            if not isinstance(mark, Act | Sighting) or version.fidelity != "inferred" or version.reason == "from_later":
                break
            first, self.versions[index] = index, Version(version.body, reason, form)
            if isinstance(mark, Act) and not isinstance(mark.edit.change, Replace | Patch | Move):
                break  # it wrote over text, of which the evidence tells nothing
        if first <= last:
            for index in range(last + 1, len(self.marks)):
                if not (kind := self._kind(index)):
                    break
                self.versions[index] = _exposed(self.versions[index - 1], kind)

    # Backwards

    def _reconcile(self, seen: Version, from_commit: bool) -> None:
        """The file is not what the replay made of it. Decide when it came to differ, and mend the versions since."""
        if self.versions[-1].reason == "unedited" and from_commit:
            return
        text, held = self._text(seen), self._text(self.versions[-1])
        if (
            text is not None
            and held is not None
            and agree(held, text, "lines")
            and self._restyle(text, agree(held, text, "lf"))
        ):
            return
        start, end = self._last_evidence() + 1, len(self.marks)
        if not any(map(self._kind, range(start, end))):
            start = self._doubt_replay(start)
        while True:
            split = self._likeliest(start, seen, from_commit)
            stuck = None if split is None else self._work_back(seen, split)
            if stuck is None:
                break
            start, self._misfit = stuck + 1, None
        for index in range(self._last_evidence(split) + 1, end if split is None else split):
            if self.versions[index].proven:
                self.versions[index] = self.versions[index].because("conflict")

    def _restyle(self, model: str, endings_only: bool) -> bool:
        """Only the form was wrong. False if that was proven, so that it must have changed since."""
        if self.versions[-1].form == "proven":
            return False
        for index in reversed(range(len(self.marks))):
            version = self.versions[index]
            if version.form == "proven" or not isinstance(version.body, str):
                break
            # What a tool logs of its own edit lacks only the CRs.
            if isinstance(self.marks[index], Act) and version.proven and not endings_only:
                break
            reason = "line_endings" if version.proven else version.reason
            self.versions[index] = Version(restyled(version.body, model), reason, "guessed", version.paused)
            if self._kind(index) in _STRONG:
                break
        return True

    def _doubt_replay(self, start: int) -> int:
        """Nothing explains the difference, so a formatter or a person got in between. Returns where that could be."""
        for index in reversed(range(1, start)):
            version = self.versions[index]
            if not isinstance(self.marks[index], Act | Sighting):
                break
            if version.proven:
                self.versions[index] = version.because("conflict")
            if version.reason == "logged" or isinstance(self.marks[index], Sighting):
                break
            start = index
        return start + (start + 1 == len(self.marks) and not self._misfit)

    def _likeliest(self, start: int, seen: Version, from_commit: bool) -> int | None:
        """The mark at which the file most likely came to differ. None: after all of them."""
        hazards: dict[HazardKind | None, list[int]] = {}
        for index in range(start, self._misfit or len(self.marks)):
            hazards.setdefault(self._kind(index), []).append(index)
        if named := hazards.get("touched", []) + hazards.get("named", []):
            return max(named)
        if start >= len(self.marks):
            return None
        if not self.versions[start].known:
            return start
        edited = self._last_act(start) is not None
        if from_commit and not edited:
            return None
        if "sweep" in hazards:
            return hazards["sweep"][-1]
        if from_commit or (self.versions[start].body is None and seen.body is not None and not edited):
            return start
        return (hazards.get("pause") or hazards.get("command") or [start])[-1]

    def _work_back(self, seen: Version, split: int) -> int | None:
        """Rewrite the versions from `split` on. If the file does not hold some edit, change nothing and name that."""
        mended, body = [], self._text(seen) or seen.body
        for index in reversed(range(split, len(self.marks))):
            mended.append(Version(body, "from_later", seen.form, self.versions[index].paused))
            mark = self.marks[index]
            if index == split or not isinstance(mark, Act) or isinstance(mark.edit.change, Move):
                continue
            if not isinstance(body, str) or not isinstance(mark.edit.change, TextChange):
                return index
            before, after = self._text(self.versions[index - 1]), self._text(self.versions[index])
            replayed = (before, after) if before is not None and after is not None and before != after else None
            if (earlier := undo(body, mark.edit.change, replayed)) is None and mark.edit.confirmed:
                return index
            body = body if earlier is None else earlier
        self.versions[split:] = reversed(mended)
        return None

    def _kind(self, index: int) -> HazardKind | None:
        mark = self.marks[index]
        return mark.kind if isinstance(mark, Hazard) else None

    def _last_act(self, since: int) -> int | None:
        return next((at for at in reversed(range(since, len(self.marks))) if isinstance(self.marks[at], Act)), None)

    def _last_evidence(self, before: int | None = None) -> int:
        """The last mark that gave the file's text outright, or -1."""
        for index in reversed(range(len(self.marks) if before is None else before)):
            mark = self.marks[index]
            if isinstance(mark, Sighting) or (index and index == self._landed):
                return index
            if isinstance(mark, Act) and (self.versions[index].proven or isinstance(mark.edit.change, Whole | Delete)):
                return index
        return -1


def _is_fresh(version: Version) -> bool:
    return version.proven and not version.paused


def _derived(base: Version) -> Reason:
    """For what is built on a version that is not proven."""
    doubted = base.fidelity in ("approximate", "unknown") or base.reason in ("command_since", "unconfirmed_edit")
    return base.reason if doubted else "unconfirmed_base"


def _evident(text: str | None, form: Form, precision: Precision = "lines") -> Version:
    if form != "guessed":
        return Version(text, "logged", form)
    return Version(text, "unconfirmed_base" if precision == "printed" else "line_endings", form)


def _exposed(version: Version, kind: HazardKind) -> Version:
    if not version.known:
        return version
    if kind == "pause":
        return version if version.paused else version._replace(paused=True)
    if kind == "touched":
        return Version(version.body, "unrecorded_change", "guessed")
    if kind == "named":
        return Version(
            version.body, version.reason if version.fidelity == "approximate" else "command_since", "guessed"
        )
    return version.because("command_since") if version.proven else version
