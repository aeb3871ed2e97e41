-- A session gets a new stamp whenever its share of the usage may have changed. Stamps are random, so that what was
-- worked out from one state of the archive is never taken for another's, such as a backup's.
CREATE TABLE usage_stamps (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    stamp INTEGER NOT NULL DEFAULT (random())
);
INSERT INTO usage_stamps (session) SELECT pk FROM sessions;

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
