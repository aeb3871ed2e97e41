"""The project's files at any message, rebuilt from the logs and Git. The answers' shapes are in `answers`.

    files.file_at(archive, pk, path, seq) -> FileState                GET /sessions/:id/file?path=&seq=
    files.tree_at(archive, pk, seq, changed_only) -> Tree             GET /sessions/:id/tree?seq=&changed_only=
    steps.steps_of(archive, pk) -> list[Step]                         GET /sessions/:id/steps
    steps.commits_of(archive, pk) -> list[SessionCommit]              GET /sessions/:id/commits
    changes.diff_between(archive, pk, start, end, path) -> list[FileDifference]   GET /sessions/:id/diff?from=&to=&path=
    changes.patch_between(archive, pk, start, end, path) -> Patch     GET /sessions/:id/patch?from=&to=&path=
    history.file_history(archive, project_id, path) -> list[Revision], the oldest first, through recorded moves

A `seq` of -1 is the session's start, before its first message. An `end` of None is its last message.
"""
