-- The SQLite file of the same number explains the columns.
CREATE TABLE packs (
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    block INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    kinds TEXT NOT NULL,
    bloom BYTEA NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (task_id, block)
);
-- Neither can be compressed further.
ALTER TABLE packs ALTER bloom SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL;

ALTER TABLE events ADD COLUMN folded TEXT;

DROP INDEX tasks_linked;
CREATE INDEX tasks_linked ON tasks (host, links, state, active_at) WHERE links IS NOT NULL;

ALTER TABLE digests ADD COLUMN work BIGINT;
CREATE INDEX digests_done ON digests (work, ended_at) WHERE status = 'completed';

CREATE TABLE upgrades (
    n BIGINT PRIMARY KEY,
    task_id TEXT NOT NULL
);
INSERT INTO upgrades SELECT n, task_id FROM digests;
INSERT INTO upgrades SELECT n + 1, '' FROM digests ORDER BY n DESC LIMIT 1;
