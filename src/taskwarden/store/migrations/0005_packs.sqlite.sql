-- A block of a task's history, compressed. Its records are no longer in `events`.
CREATE TABLE packs (
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    block INTEGER NOT NULL,  -- which 128 numbers its records have, from 0
    at DOUBLE PRECISION NOT NULL,  -- of its first record
    kinds TEXT NOT NULL,  -- how many records of each, as JSON
    bloom BLOB NOT NULL,  -- rules out most words that it lacks; first, so that it is read without the body
    body BLOB NOT NULL,
    PRIMARY KEY (task_id, block)
);

-- The words of `data` that a search spells otherwise, beyond the case of ASCII letters.
ALTER TABLE events ADD COLUMN folded TEXT;

-- So that pollers pass over resting sessions without reading their rows.
DROP INDEX tasks_linked;
CREATE INDEX tasks_linked ON tasks (host, links, state, active_at) WHERE links IS NOT NULL;

-- A hash of the goal and of where it was pursued; null if there is no goal.
ALTER TABLE digests ADD COLUMN work BIGINT;
DROP INDEX digests_failed;
CREATE INDEX digests_failed ON digests (ended_at, step, cause, agent, status, work) WHERE cause IS NOT NULL;
CREATE INDEX digests_done ON digests (work, ended_at) WHERE status = 'completed';

-- The tasks that are still to be packed and indexed anew. The row with no task stands for the last step.
CREATE TABLE upgrades (
    n BIGINT PRIMARY KEY,
    task_id TEXT NOT NULL
);
INSERT INTO upgrades SELECT n, task_id FROM digests;
INSERT INTO upgrades SELECT n + 1, '' FROM digests ORDER BY n DESC LIMIT 1;
