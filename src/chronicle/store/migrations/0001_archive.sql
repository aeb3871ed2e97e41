CREATE TABLE projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,  -- its path, or <tool>-project:<hash>
    path TEXT,
    name TEXT                  -- given by the user
);

-- Every key that has led to a project, so that an association outlives later syncs.
CREATE TABLE folders (
    key TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE sessions (
    pk INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,             -- native_id, qualified if another session had it first
    source TEXT NOT NULL,
    scope TEXT NOT NULL,
    native_id TEXT NOT NULL,
    host INTEGER,                        -- for a subagent without a log: the session whose log holds it
    visible INTEGER NOT NULL DEFAULT 0,  -- its first read is complete, and found events or model calls
    name TEXT,

    -- Where the log is.
    file_path TEXT NOT NULL DEFAULT '',
    in_database INTEGER NOT NULL DEFAULT 0,
    written_at TEXT,
    gone INTEGER NOT NULL DEFAULT 0,

    -- What the log says.
    cwds TEXT,
    folder_key TEXT,
    summary TEXT,
    opened_at TEXT,
    said_parent TEXT,
    said_tool_use_id TEXT,
    said_forked_from TEXT,
    git_branch TEXT,
    git_commit TEXT,

    -- What follows from that, and from other sessions.
    cwd TEXT,
    folder TEXT,                         -- the key in folders that cwd stood for
    worktree TEXT,
    project INTEGER REFERENCES projects,
    parent INTEGER,
    family INTEGER,                      -- equal among sessions that hold copies of the same history
    copied_from TEXT,
    started_at TEXT,
    ended_at TEXT,
    first_prompt TEXT,
    message_count INTEGER NOT NULL DEFAULT 0,
    prompt_count INTEGER NOT NULL DEFAULT 0,
    context_tokens INTEGER,
    UNIQUE (source, native_id, scope)
);
CREATE INDEX sessions_by_project ON sessions (project);
CREATE INDEX sessions_by_said_parent ON sessions (said_parent) WHERE said_parent IS NOT NULL;
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
CREATE INDEX sessions_by_host ON sessions (host) WHERE host IS NOT NULL;
CREATE INDEX sessions_by_family ON sessions (family) WHERE family IS NOT NULL;

CREATE TABLE checkpoints (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER NOT NULL,  -- counts commits, so that of two processes on one log only one goes on
    stamp INTEGER,          -- of the logs when they were read to their end
    failed INTEGER NOT NULL,
    version INTEGER NOT NULL,
    richness INTEGER NOT NULL,
    parts BLOB NOT NULL,
    checkpoint BLOB
);

CREATE TABLE spawns (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    child TEXT NOT NULL,
    tool_use_id TEXT NOT NULL,
    PRIMARY KEY (session, child)
) WITHOUT ROWID;

CREATE TABLE events (
    id INTEGER PRIMARY KEY,  -- session << 24, plus a counter: a session's rows lie together
    session INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    week INTEGER NOT NULL,  -- names the search index that holds it
    inherited INTEGER NOT NULL DEFAULT 0,
    missing INTEGER NOT NULL DEFAULT 0,
    key TEXT NOT NULL,
    ts TEXT,
    kind TEXT NOT NULL,
    notice TEXT,
    tool_name TEXT,
    tool_kind TEXT,
    tool_use_id TEXT,
    uuid TEXT,
    model TEXT,
    is_error INTEGER NOT NULL,
    exit_code INTEGER,
    undone INTEGER NOT NULL,
    images TEXT,
    fingerprint INTEGER,
    original INTEGER NOT NULL,
    body BLOB NOT NULL       -- text, tool_input and tool_target, packed
);
CREATE UNIQUE INDEX events_by_key ON events (session, key);
CREATE INDEX events_by_seq ON events (session, seq);
CREATE INDEX prompts ON events (session, seq, inherited) WHERE kind = 'user';
CREATE INDEX events_by_fingerprint ON events (fingerprint, original)
    WHERE fingerprint IS NOT NULL AND kind IN ('user', 'assistant');

CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    inherited INTEGER NOT NULL DEFAULT 0,
    key TEXT NOT NULL,
    event_key TEXT,
    ts TEXT,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write_5m INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    side INTEGER NOT NULL,
    fingerprint INTEGER,
    original INTEGER NOT NULL
);
CREATE UNIQUE INDEX calls_by_key ON calls (session, key);
CREATE INDEX calls_by_time ON calls (session, ts);
CREATE INDEX calls_by_fingerprint ON calls (fingerprint, original, session) WHERE fingerprint IS NOT NULL;

CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    key TEXT NOT NULL,
    event_key TEXT NOT NULL,
    path TEXT NOT NULL,
    kind TEXT NOT NULL,
    moved_to TEXT,
    ts TEXT,
    created INTEGER NOT NULL,
    confirmed INTEGER NOT NULL,
    before TEXT,  -- <precision>:<hash of a blob>
    after TEXT,
    change BLOB NOT NULL
);
CREATE UNIQUE INDEX edits_by_key ON edits (session, key);
CREATE INDEX edits_by_event ON edits (session, event_key);

-- Images and file contents, once each.
CREATE TABLE blobs (hash TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE blob_uses (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    hash TEXT NOT NULL,
    PRIMARY KEY (session, hash)
) WITHOUT ROWID;

CREATE TABLE problems (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    file TEXT NOT NULL,
    line INTEGER,
    cause TEXT NOT NULL,
    raw BLOB
);
CREATE INDEX problems_by_session ON problems (session, kind);

-- What the last scan of each log found, so that an unchanged log need not be opened.
CREATE TABLE logs (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    error TEXT,
    listings BLOB NOT NULL,
    UNIQUE (source, path)
);

-- Folders that the user imported from, which a sync visits again.
CREATE TABLE chosen_folders (source TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (source, path)) WITHOUT ROWID;

-- What the user removed, which no sync may bring back.
CREATE TABLE removed_sessions (
    source TEXT NOT NULL,
    scope TEXT NOT NULL,
    native_id TEXT NOT NULL,
    PRIMARY KEY (source, scope, native_id)
) WITHOUT ROWID;
CREATE TABLE removed_folders (key TEXT PRIMARY KEY) WITHOUT ROWID;

-- A session gets a new stamp whenever its share of the usage may have changed. Stamps are random, so that what was
-- worked out from one state of the archive is never taken for another's, such as a backup's.
CREATE TABLE usage_stamps (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    stamp INTEGER NOT NULL DEFAULT (random())
);

CREATE TRIGGER stamp_new_session AFTER INSERT ON sessions BEGIN
    INSERT INTO usage_stamps (session) VALUES (new.pk);
END;

-- Every change to a session's calls ends in setting context_tokens. A trigger on the calls would slow the import.
CREATE TRIGGER stamp_new_calls AFTER UPDATE OF context_tokens ON sessions BEGIN
    UPDATE usage_stamps SET stamp = random() WHERE session = new.pk;
END;

CREATE TRIGGER stamp_new_place AFTER UPDATE OF project, visible, opened_at, written_at ON sessions
WHEN (new.project, new.visible, coalesce(new.started_at, new.opened_at, new.written_at))
    IS NOT (old.project, old.visible, coalesce(old.started_at, old.opened_at, old.written_at))
BEGIN
    UPDATE usage_stamps SET stamp = random() WHERE session = new.pk;
END;

CREATE TRIGGER stamp_new_parent AFTER UPDATE OF parent ON sessions WHEN new.parent IS NOT old.parent BEGIN
    UPDATE usage_stamps SET stamp = random() WHERE session IN (
        WITH RECURSIVE tree(pk) AS (SELECT new.pk UNION SELECT s.pk FROM sessions s JOIN tree ON s.parent = tree.pk)
        SELECT pk FROM tree);
END;
