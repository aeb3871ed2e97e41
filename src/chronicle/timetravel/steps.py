"""A session's edits and commits, each in its place among the messages."""

from bisect import bisect_right
from typing import Literal

from chronicle.model.edits import Delete
from chronicle.model.time import from_epoch
from chronicle.store import events
from chronicle.store.activity import Beat
from chronicle.store.archive import Archive
from chronicle.timetravel.answers import Cause, SessionCommit, Step
from chronicle.timetravel.marks import Act
from chronicle.timetravel.past import START, Past, past_of

LONGEST_CAUSE = 2000
AFTERWARDS_MS = 30 * 60_000  # a commit this soon after the last message is the session's, if it holds one of its files


def steps_of(archive: Archive, session: int) -> list[Step]:
    """In order, with those of its subagents."""
    past = past_of(archive, session)
    past.prepare_all()
    calls: dict[tuple[int, str, str], list[Act]] = {}
    for act in past.own_acts:
        call = act.origin.visit.pk, act.origin.beat.key
        earlier = calls.pop((*call, act.path), []) if act.moved_to else []
        calls.setdefault((*call, act.moved_to or act.path), earlier).append(act)
    causes = {story.visit.pk: _causes(story.beats) for story in past.stories if story.visit.pk in past.team}
    texts = {pk: _texts(archive, pk, led, past) for pk, led in causes.items()}
    steps = []
    for (pk, key, path), acts in sorted(calls.items(), key=lambda call: call[1][0].when):
        if not (action := _action(past, acts)):
            continue
        (visit, beat), seen = acts[0].origin, past.timeline.first_to_see(acts[-1].when)
        prompt, reasoning = causes[session][seen.key][0], causes[pk][key][1]
        if pk != session:  # its prompt is the last one before it, and its reasoning is in another session
            prompt = causes[session][seen.key][0 if seen.kind != "user" else 2]
        step = Step(
            seq=seen.seq,
            key=seen.key,
            path=path,
            action=action,
            moved_from=acts[0].path if acts[0].path != path else None,
            ts=acts[-1].edit.ts or beat.ts,
            subagent_id=visit.id if pk != session else None,
            undone=bool(beat.undone),
            prompt=prompt and Cause(prompt.seq, prompt.key, texts[session].get(prompt.key, "")),
            reasoning=None,
        )
        if reasoning:
            linked = reasoning if pk == session else seen
            step.reasoning = Cause(linked.seq, linked.key, texts[pk].get(reasoning.key, ""))
        steps.append(step)
    return steps


def _action(past: Past, acts: list[Act]) -> Literal["create", "edit", "move", "delete"] | None:
    """None for the removal of a file that was not there."""
    before = past.around(acts[0])[0]
    was_absent = before.known and before.body is None
    if isinstance(acts[-1].edit.change, Delete):
        return None if was_absent and not acts[-1].edit.confirmed else "delete"
    if any(act.moved_to for act in acts):
        return None if was_absent and not acts[-1].edit.confirmed else "move"
    return "create" if was_absent else "edit"


Causes = dict[str, tuple[Beat | None, Beat | None, Beat | None]]


def _causes(beats: list[Beat]) -> Causes:
    """For each event: the latest prompt, the latest thinking or reply since, and the prompt before the latest."""
    causes: Causes = {}
    prompt = reasoning = earlier = None
    for index, beat in enumerate(beats):
        if beat.kind == "user" or (beat.kind == "notice" and not index):  # a subagent's task is a notice
            prompt, reasoning, earlier = beat, None, prompt
        elif beat.kind == "thinking" or (beat.kind == "assistant" and (index and beats[index - 1].kind != "thinking")):
            reasoning = beat
        causes[beat.key] = prompt, reasoning, earlier
    return causes


def _texts(archive: Archive, session: int, causes: Causes, past: Past) -> dict[str, str]:
    keys = {act.origin.beat.key for act in past.own_acts if act.origin.visit.pk == session}
    if session == past.focus.pk:
        keys |= {past.timeline.first_to_see(act.when).key for act in past.own_acts}
    wanted = {beat.key for key in keys for beat in causes[key] if beat}
    return {
        key: (message.text or "")[:LONGEST_CAUSE]
        for key, message in events.messages_by_key(archive, session, wanted).items()
    }


def commits_of(archive: Archive, session: int) -> list[SessionCommit]:
    """Those made while it ran, and the one that took in its work just after."""
    past = past_of(archive, session)
    timeline, start, end = past.timeline, past.view_from(START), past.view_from(None)
    edited = {act.moved_to or act.path for act in past.own_acts}
    landings = (each for path in edited for each in past.commits.landings.get(path, ()) if each.kind == "made")
    closing = min((each.when for each in landings if end < each.when < (end[0] + AFTERWARDS_MS,)), default=None)
    found = {}
    for when, checkout in past.commits.heads:
        commit = checkout.commit
        if (start < when <= end and commit.committed >= start[0] // 1000) or when == closing:
            beat = timeline.beats[bisect_right(timeline.places, when) - 1]
            ts = from_epoch(commit.committed)
            found[commit.id] = SessionCommit(commit.id, commit.subject, commit.author, ts, beat.seq, beat.key)
    return list(found.values())
