"""Ties a session to its folder and its project."""

import json
from typing import NamedTuple

from chronicle.model.machines import folder_on
from chronicle.store import projects
from chronicle.store.archive import Archive
from chronicle.store.subagents import descendants, link_parent_and_children


class Location(NamedTuple):
    cwd: str | None
    """It is the working folder, as the log spells it."""
    folder: str
    """This key leads to the project. It is a physical folder, or `<tool>-project:<hash>`."""
    worktree: str | None = None


def stored_location(archive: Archive, pk: int) -> tuple[list[str], str | None, Location | None]:
    """Returns the folders and the folder key that the log gave, and the location that was stored before."""
    sql = "SELECT cwds, folder_key, cwd, folder, worktree FROM sessions WHERE pk = ?"
    cwds, folder_key, cwd, folder, worktree = archive.row(sql, (pk,))
    return json.loads(cwds or "[]"), folder_key, folder and Location(cwd, folder, worktree)


def publish(archive: Archive, pk: int, location: Location) -> bool:
    """Makes a session visible in its parent's project, or else its location's. Returns False if it is empty."""
    sql = """UPDATE sessions SET cwd = ?, folder = ?, worktree = ?,
            visible = message_count > 0 OR EXISTS (SELECT 1 FROM calls WHERE session = pk)
        WHERE pk = ? RETURNING visible"""
    if not archive.value(sql, (*location, pk)):
        return False
    link_parent_and_children(archive, pk)
    project = archive.value("SELECT p.project FROM sessions s JOIN sessions p ON p.pk = s.parent WHERE s.pk = ?", (pk,))
    sql = "UPDATE sessions SET project = ?1 WHERE pk IN (SELECT value FROM json_each(?2)) AND project IS NOT ?1"
    archive.execute(sql, (project or projects.project_for(archive, location.folder), descendants(archive, [pk])))
    return True


def without_folder(archive: Archive) -> list[tuple[int, str, str, str, int, bool]]:
    """For sessions with only a key: `pk`, machine, source, that key, project and whether it lacks a path."""
    sql = """SELECT pk, machine, source, folder_key, project, p.path IS NULL
        FROM sessions JOIN projects p ON p.id = project WHERE cwd IS NULL AND folder_key IS NOT NULL"""
    return archive.rows(sql)


def known_folders(archive: Archive, machine: str) -> list[str]:
    """Most sessions share their folders with others, so this steps from one distinct value of the index to the next."""
    sql = """WITH RECURSIVE lists(cwds) AS (
            SELECT '' UNION ALL SELECT (
                SELECT cwds FROM sessions INDEXED BY working_folders
                WHERE cwds > lists.cwds AND machine = ?1 ORDER BY cwds LIMIT 1)
            FROM lists WHERE cwds IS NOT NULL)
        SELECT value FROM lists, json_each(nullif(cwds, ''))
        UNION SELECT path FROM projects WHERE ?1 = '' AND path NOT LIKE 'machine://%' ORDER BY 1"""
    return archive.column(sql, (machine,))


def folders_only_elsewhere(archive: Archive) -> list[tuple[str, str, str, str | None]]:
    """Returns folder, machine, working folder and logged remote, where the project has no folder on this machine."""
    sql = """SELECT folder, machine, cwd, max(git_remote) FROM sessions JOIN projects p ON p.id = project
        WHERE machine != '' AND p.key LIKE 'machine://%' AND cwd IS NOT NULL GROUP BY folder ORDER BY min(pk)"""
    return archive.rows(sql)


def folders_of_sessions(archive: Archive, pk: int | None = None) -> dict[int, list[str | None]]:
    """Returns, for each session or for this one, the folders where it began and ended, and that of its project."""
    sql = """SELECT pk, machine, cwds ->> 0, cwds ->> '$[#-1]', cwd, folder, p.path
        FROM sessions LEFT JOIN projects p ON p.id = project WHERE ?1 IS NULL OR pk = ?1"""
    return {
        pk: [*(each and folder_on(machine, each) for each in logged), folder, project]
        for pk, machine, *logged, folder, project in archive.execute(sql, (pk,))
    }


def set_cwd(archive: Archive, pk: int, location: Location) -> None:
    archive.execute("UPDATE sessions SET cwd = ?, worktree = ? WHERE pk = ?", (location.cwd, location.worktree, pk))


def stray_worktrees(archive: Archive) -> list[tuple[str, str]]:
    """Returns each possible worktree whose project is not in a clone yet, with its logged remote."""
    sql = """SELECT DISTINCT folder, git_remote FROM sessions JOIN projects p ON p.id = project
        WHERE folder LIKE '%.codex_worktrees_%' AND git_remote IS NOT NULL AND machine = ''
            AND (p.key = folder OR p.key LIKE 'https:%')"""
    return archive.rows(sql)


def folders_named(archive: Archive, name: str, remote: str) -> list[tuple[str, bool]]:
    """Returns the folders with this name in their path, and whether each logged this remote. Those come first."""
    sql = """SELECT folder, max(git_remote IS ?2) FROM sessions WHERE instr(folder, ?1) AND machine = ''
        GROUP BY folder ORDER BY 2 DESC, max(ended_at) DESC"""
    return archive.rows(sql, (name, remote))


def name_worktree(archive: Archive, folder: str, name: str) -> None:
    archive.execute("UPDATE sessions SET worktree = ? WHERE folder = ? AND worktree IS NULL", (name, folder))
