-- What models were used for. Spend is not tied to tasks: it outlives them, and a session may never have had one.

-- What many calls have in common, kept once.
CREATE TABLE usage_accounts (
    id BIGINT PRIMARY KEY,  -- random, so that the stores of several hosts can be merged
    task_id TEXT NOT NULL,  -- empty once the task and all above it are deleted
    thread TEXT NOT NULL,  -- the task id that the session or subagent would have by itself
    session TEXT NOT NULL,  -- likewise of its session
    agent TEXT NOT NULL,
    project TEXT NOT NULL,
    model TEXT NOT NULL,
    speed TEXT NOT NULL  -- empty, or what selects another price
);
CREATE INDEX usage_accounts_task ON usage_accounts (task_id);
CREATE INDEX usage_accounts_session ON usage_accounts (session);

-- One row for each reply of a model, however often transcripts repeat it.
CREATE TABLE usage_calls (
    id BIGINT PRIMARY KEY,  -- a hash of what names the reply
    account BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    input_tokens BIGINT NOT NULL,  -- without the cached ones
    output_tokens BIGINT NOT NULL,
    cache_write_tokens BIGINT NOT NULL,
    cache_read_tokens BIGINT NOT NULL,
    hour_write_tokens BIGINT NOT NULL,  -- the part of the cache writes that is kept for an hour
    stated DOUBLE PRECISION,  -- the cost, if its reporter gave one
    cost DOUBLE PRECISION  -- US dollars; null if the model has no price
);
CREATE INDEX usage_calls_account ON usage_calls (account, at);

-- The calls again, by quarter of an hour: each time zone's day begins with one.
CREATE TABLE usage_sums (
    account BIGINT NOT NULL,
    quarter BIGINT NOT NULL,  -- its start
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cache_write_tokens BIGINT NOT NULL,
    cache_read_tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION,
    unpriced INTEGER NOT NULL,  -- how many calls
    PRIMARY KEY (account, quarter)
);
CREATE INDEX usage_sums_quarter ON usage_sums (quarter);

-- The tasks that a thread has worked for. A task's links name only its latest one.
CREATE TABLE usage_claims (
    thread TEXT NOT NULL,
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    session TEXT NOT NULL,
    settled INTEGER NOT NULL,  -- 1 once the calls that were counted before it are moved
    PRIMARY KEY (thread, task_id)
);
CREATE INDEX usage_claims_task ON usage_claims (task_id);
CREATE INDEX usage_claims_open ON usage_claims (thread) WHERE settled = 0;

-- How far each transcript is read. Losing a row only costs reading it again.
CREATE TABLE usage_files (
    host TEXT NOT NULL,
    path TEXT NOT NULL,
    agent TEXT NOT NULL,
    stamp TEXT NOT NULL,  -- changes with the file; empty while there is more to read
    bookmark TEXT NOT NULL,
    PRIMARY KEY (host, path)
);

-- The latest that each agent has said of its limits. Each host may have a login of its own.
CREATE TABLE usage_quotas (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,  -- of the window
    used DOUBLE PRECISION NOT NULL,
    resets_at DOUBLE PRECISION,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (host, agent, name)
);
