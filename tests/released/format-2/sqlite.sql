CREATE TABLE migrations (version INTEGER PRIMARY KEY);
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    goal TEXT NOT NULL,
    agent TEXT NOT NULL,
    status TEXT NOT NULL,
    state TEXT,  -- null once ended
    parent_id TEXT,
    created_at DOUBLE PRECISION NOT NULL,
    active_at DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    due_at DOUBLE PRECISION,  -- a hint: the task is judged afresh when it comes
    progress_pct INTEGER NOT NULL,
    stalls INTEGER NOT NULL,
    last_step TEXT NOT NULL,
    output TEXT,
    pid INTEGER,  -- set only while it runs
    pid_started TEXT,
    links TEXT,  -- while it runs, the names of its links, each between spaces
    body TEXT NOT NULL
);
CREATE INDEX tasks_due ON tasks (host, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasks_status ON tasks (status, created_at);
CREATE INDEX tasks_ended ON tasks (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX tasks_linked ON tasks (host, links) WHERE links IS NOT NULL;
CREATE INDEX tasks_parent ON tasks (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX tasks_process ON tasks (host, pid, pid_started) WHERE pid IS NOT NULL;
CREATE TABLE events (
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (task_id, seq)
);
CREATE TABLE waits (
    awaited TEXT NOT NULL,
    task_id TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    PRIMARY KEY (awaited, task_id)
);
CREATE INDEX waits_task ON waits (task_id);
CREATE TABLE outbox (
    id TEXT PRIMARY KEY,  -- sorts by creation, and is the idempotency key
    lane TEXT NOT NULL,
    host TEXT,  -- null: any host may deliver it
    task_id TEXT NOT NULL,
    type TEXT NOT NULL,
    target TEXT NOT NULL,
    payload TEXT NOT NULL,
    batch TEXT,
    status TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    error TEXT NOT NULL,
    holder TEXT,  -- the process that holds the lease
    due_at DOUBLE PRECISION NOT NULL,  -- while leased, the end of the lease
    created_at DOUBLE PRECISION NOT NULL,
    finished_at DOUBLE PRECISION
);
CREATE INDEX outbox_due ON outbox (lane, due_at) WHERE status = 'pending';
CREATE INDEX outbox_held ON outbox (holder) WHERE holder IS NOT NULL;
CREATE INDEX outbox_task ON outbox (task_id);
CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    stale_after DOUBLE PRECISION,  -- its watcher's defaults, by which due times are worked out
    timeout_after DOUBLE PRECISION,
    clock DOUBLE PRECISION,  -- wall time minus monotonic time, which sleep and clock steps change
    skew DOUBLE PRECISION NOT NULL DEFAULT 0,  -- the database's clock minus its own
    seen_at DOUBLE PRECISION,  -- by its own clock: all that it had heard until then is in the store
    lost_at DOUBLE PRECISION
);
CREATE TABLE spooled (
    host TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (host, name)
);
CREATE TABLE memos (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
CREATE TABLE digests (
    n INTEGER PRIMARY KEY,
    task_id TEXT NOT NULL UNIQUE REFERENCES tasks (id) ON DELETE CASCADE,
    status TEXT NOT NULL,
    agent TEXT NOT NULL,
    created_at REAL NOT NULL,
    ended_at REAL,
    duration REAL,
    stalls INTEGER NOT NULL,
    step TEXT,            -- where it failed or timed out
    cause TEXT,           -- and why
    size REAL NOT NULL,   -- the summed weight of its terms
    terms TEXT NOT NULL,  -- of the goal, for `similar`
    pieces TEXT NOT NULL  -- of all its text, for `search`
);
CREATE INDEX digests_newest ON digests (created_at, status, agent);
CREATE INDEX digests_failed ON digests (ended_at, step, cause, agent, status) WHERE cause IS NOT NULL;
CREATE INDEX digests_ended ON digests (ended_at, status, agent, stalls, duration) WHERE ended_at IS NOT NULL;
CREATE INDEX digests_agent ON digests (agent, duration, ended_at);
CREATE TABLE totals (
    host TEXT NOT NULL,
    status TEXT NOT NULL,
    bucket INTEGER NOT NULL,  -- of the duration
    endings BIGINT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    stalls BIGINT NOT NULL,
    PRIMARY KEY (host, status, bucket)
);
CREATE VIRTUAL TABLE digest_terms USING fts5 (
    terms, content = digests, content_rowid = n, detail = none, columnsize = 0, tokenize = "ascii tokenchars '_'"
);
CREATE VIRTUAL TABLE digest_pieces USING fts5 (
    pieces, content = digests, content_rowid = n, detail = none, columnsize = 0, tokenize = "trigram case_sensitive 1"
);
CREATE TRIGGER digest_added AFTER INSERT ON digests BEGIN
    INSERT INTO digest_terms (rowid, terms) VALUES (new.n, new.terms);
    INSERT INTO digest_pieces (rowid, pieces) VALUES (new.n, new.pieces);
END;
CREATE TRIGGER digest_removed AFTER DELETE ON digests BEGIN
    INSERT INTO digest_terms (digest_terms, rowid, terms) VALUES ('delete', old.n, old.terms);
    INSERT INTO digest_pieces (digest_pieces, rowid, pieces) VALUES ('delete', old.n, old.pieces);
END;
INSERT INTO migrations VALUES (1);
INSERT INTO migrations VALUES (2);
INSERT INTO tasks VALUES ('team-001-1-71de95', '', 'Plan', 'coder', 'completed', NULL, NULL, 1798840478.799097, 1798840478.799097, 1798840479.0339026, NULL, 0, 0, '', 'the plan', NULL, NULL, NULL, '{"status":"completed","result":{"status":"completed","at":1798840479.0339026,"output":"the plan","last_step":"","duration_ms":235,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Nothing to do.","exit_code":null,"signal":null},"links":{"checkout":"@HOME@/project","team_task":"001"},"stale_after":18000.0,"records":2,"id":"team-001-1-71de95","goal":"Plan","agent":"coder","created_at":1798840478.799097,"active_at":1798840478.799097,"quiet_since":1798840478.799097}');
INSERT INTO tasks VALUES ('team-003-1-cbb74b', '', 'Write', 'coder', 'running', 'working', NULL, 1798840479.596587, 1798840479.596587, NULL, 1798840779.596587, 0, 0, '', NULL, NULL, NULL, ' checkout team_task ', '{"links":{"checkout":"@HOME@/project","team_task":"003"},"stale_after":18000.0,"records":1,"id":"team-003-1-cbb74b","goal":"Write","agent":"coder","created_at":1798840479.596587,"active_at":1798840479.596587,"quiet_since":1798840479.596587}');
INSERT INTO tasks VALUES ('done', '', '迁移订单表', 'coder', 'completed', NULL, NULL, 1798840484.073937, 1798840484.1608183, 1798840484.217597, NULL, 50, 0, 'dump', '40 rows moved', NULL, NULL, NULL, '{"status":"completed","result":{"status":"completed","at":1798840484.217597,"output":"40 rows moved","last_step":"dump","duration_ms":144,"steps_done":1,"steps_total":2,"last_tools":["Bash: psql -f orders.sql"],"advice":"Nothing to do.","exit_code":null,"signal":null},"steps":[["dump","done",""],["load","pending",""]],"last_step":"dump","last_done":"dump","last_note":"12 tables","last_tools":["Bash: psql -f orders.sql"],"records":4,"calls":1,"id":"done","goal":"迁移订单表","agent":"coder","created_at":1798840484.073937,"active_at":1798840484.1608183,"quiet_since":1798840484.1608183}');
INSERT INTO tasks VALUES ('refused', '', 'Deploy the API', 'ops', 'failed', NULL, NULL, 1798840484.2757118, 1798840484.2757118, 1798840484.3338032, NULL, 0, 0, '', 'Error: disk full', NULL, NULL, NULL, '{"status":"failed","result":{"status":"failed","at":1798840484.3338032,"output":"Error: disk full","last_step":"","duration_ms":58,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null},"records":2,"id":"refused","goal":"Deploy the API","agent":"ops","created_at":1798840484.2757118,"active_at":1798840484.2757118,"quiet_since":1798840484.2757118}');
INSERT INTO tasks VALUES ('retried', '', 'Deploy the API', 'ops', 'failed', NULL, NULL, 1798840484.6111124, 1798840484.6111124, 1798840484.6678336, NULL, 0, 0, '', 'Error: disk full', NULL, NULL, NULL, '{"status":"failed","result":{"status":"failed","at":1798840484.6678336,"output":"Error: disk full","last_step":"","duration_ms":57,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null},"records":2,"id":"retried","goal":"Deploy the API","agent":"ops","created_at":1798840484.6111124,"active_at":1798840484.6111124,"quiet_since":1798840484.6111124}');
INSERT INTO tasks VALUES ('untried', '', 'Deploy the API', 'ops', 'failed', NULL, NULL, 1798840485.953758, 1798840485.953758, 1798840486.0103645, NULL, 0, 0, '', 'Error: disk full', NULL, NULL, NULL, '{"status":"failed","result":{"status":"failed","at":1798840486.0103645,"output":"Error: disk full","last_step":"","duration_ms":57,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null},"records":2,"id":"untried","goal":"Deploy the API","agent":"ops","created_at":1798840485.953758,"active_at":1798840485.953758,"quiet_since":1798840485.953758}');
INSERT INTO tasks VALUES ('agent_main_subagent_c1', '', 'Read the logs', 'main', 'running', 'working', NULL, 1798840476.961, 1798840476.961, NULL, 1798840776.961, 0, 0, '', NULL, NULL, NULL, ' openclaw_child openclaw_run openclaw_untitled ', '{"links":{"openclaw_child":"agent:main:subagent:c1","openclaw_run":"r1","openclaw_untitled":"1"},"requester":"agent:main:main","records":1,"id":"agent_main_subagent_c1","goal":"Read the logs","agent":"main","created_at":1798840476.961,"active_at":1798840476.961,"quiet_since":1798840476.961}');
INSERT INTO tasks VALUES ('parent', '', 'Ship the release', 'lead', 'running', 'waiting', NULL, 1798840486.0756776, 1798840486.3180437, NULL, 1798847686.3180437, 0, 0, 'build', NULL, NULL, NULL, NULL, '{"state":"waiting","reason":"to be woken","until":1798847686.3180437,"steps":[["build","in_progress",""],["publish","pending",""]],"last_step":"build","alarm":{"status":"waiting","wake_at":null,"idle_after":7200,"max_wake_at":null,"awaits":["child"],"processes":[],"awaited":["child"],"released":false,"message":"","via":"command:ring","recover":null,"interrupted":false,"exited":false,"hold_until":0,"trouble":"","recover_at":null,"recoveries":[],"phase":"","reason":"","detail":"","once_via":"","attempt":0,"sent_at":0,"check_at":null,"error":"","told":false,"number":0,"wakes":0},"notes":{"next_action":"publish it","subtasks":[{"id":"build","status":"in_progress"}]},"has_children":true,"records":5,"id":"parent","goal":"Ship the release","agent":"lead","created_at":1798840486.0756776,"active_at":1798840486.3180437,"quiet_since":1798840486.3180437}');
INSERT INTO tasks VALUES ('child', '', 'Build the wheel', 'coder', 'running', 'working', 'parent', 1798840486.147455, 1798840486.147455, NULL, 1798840786.147455, 0, 0, '', NULL, NULL, NULL, NULL, '{"parent_id":"parent","records":1,"id":"child","goal":"Build the wheel","agent":"coder","created_at":1798840486.147455,"active_at":1798840486.147455,"quiet_since":1798840486.147455}');
INSERT INTO tasks VALUES ('paused', '', 'Crawl the docs', 'crawler', 'running', 'paused', NULL, 1798840486.419634, 1798840486.419634, NULL, NULL, 0, 0, '', NULL, NULL, NULL, NULL, '{"state":"paused","records":2,"id":"paused","goal":"Crawl the docs","agent":"crawler","created_at":1798840486.419634,"active_at":1798840486.419634,"quiet_since":1798840486.419634}');
INSERT INTO tasks VALUES ('chat', '', 'chat', 'agent', 'running', 'working', NULL, 1798840486.638676, 1798840486.638676, NULL, 1798840786.638676, 0, 0, '', NULL, NULL, NULL, ' openclaw_session ', '{"links":{"openclaw_session":"agent:main:main"},"requester":"agent:main:main","alarm":{"status":"working","wake_at":null,"idle_after":null,"max_wake_at":null,"awaits":[],"processes":[],"awaited":[],"released":false,"message":"","via":"","recover":null,"interrupted":false,"exited":false,"hold_until":0,"trouble":"","recover_at":null,"recoveries":[],"phase":"","reason":"","detail":"","once_via":"","attempt":0,"sent_at":0,"check_at":null,"error":"","told":false,"number":0,"wakes":0},"records":2,"id":"chat","goal":"chat","agent":"agent","created_at":1798840486.638676,"active_at":1798840486.638676,"quiet_since":1798840486.638676}');
INSERT INTO tasks VALUES ('claude-s1', '', 'Fix the build', 'claude-code', 'running', 'working', NULL, 1798840486.6924827, 1798840486.7346513, NULL, 1798840786.7346513, 0, 0, '', NULL, NULL, NULL, ' entrypoint program session_id cwd ', '{"links":{"entrypoint":"cli","program":"claude-code","session_id":"s1","cwd":"/srv/shop"},"has_children":true,"records":2,"prompts":1,"id":"claude-s1","goal":"Fix the build","agent":"claude-code","created_at":1798840486.6924827,"active_at":1798840486.7346513,"quiet_since":1798840486.7346513}');
INSERT INTO tasks VALUES ('codex-s1', '', 'Fix the build', 'codex', 'running', 'working', NULL, 1798840486.7137208, 1798840486.7137208, NULL, 1798840786.7137208, 0, 0, '', NULL, NULL, NULL, ' program session_id cwd ', '{"links":{"program":"codex","session_id":"s1","cwd":"/srv/shop"},"records":2,"prompts":1,"id":"codex-s1","goal":"Fix the build","agent":"codex","created_at":1798840486.7137208,"active_at":1798840486.7137208,"quiet_since":1798840486.7137208}');
INSERT INTO tasks VALUES ('claude-s1.a1', '', 'Subagent (Explore)', 'claude-code:subagent', 'running', 'working', 'claude-s1', 1798840486.7346513, 1798840486.7346513, NULL, 1798840786.7346513, 0, 0, '', NULL, NULL, NULL, ' kind ', '{"parent_id":"claude-s1","bound":true,"links":{"kind":"subagent"},"records":1,"id":"claude-s1.a1","goal":"Subagent (Explore)","agent":"claude-code:subagent","created_at":1798840486.7346513,"active_at":1798840486.7346513,"quiet_since":1798840486.7346513}');
INSERT INTO events VALUES ('team-001-1-71de95', 1, 1798840478.799097, 'open', '{"goal":"Plan","agent":"coder"}');
INSERT INTO events VALUES ('team-001-1-71de95', 2, 1798840479.0339026, 'result', '{"status":"completed","at":1798840479.0339026,"output":"the plan","last_step":"","duration_ms":235,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Nothing to do.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('team-003-1-cbb74b', 1, 1798840479.596587, 'open', '{"goal":"Write","agent":"coder"}');
INSERT INTO events VALUES ('done', 1, 1798840484.073937, 'open', '{"goal":"迁移订单表","agent":"coder"}');
INSERT INTO events VALUES ('done', 2, 1798840484.117624, 'checkpoint', '{"step":"dump","status":"done","note":"12 tables"}');
INSERT INTO events VALUES ('done', 3, 1798840484.1608183, 'tool_call', '{"tool":"Bash","args":{"command":"psql -f orders.sql"},"result":"COPY 40"}');
INSERT INTO events VALUES ('done', 4, 1798840484.217597, 'result', '{"status":"completed","at":1798840484.217597,"output":"40 rows moved","last_step":"dump","duration_ms":144,"steps_done":1,"steps_total":2,"last_tools":["Bash: psql -f orders.sql"],"advice":"Nothing to do.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('refused', 1, 1798840484.2757118, 'open', '{"goal":"Deploy the API","agent":"ops"}');
INSERT INTO events VALUES ('refused', 2, 1798840484.3338032, 'result', '{"status":"failed","at":1798840484.3338032,"output":"Error: disk full","last_step":"","duration_ms":58,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('retried', 1, 1798840484.6111124, 'open', '{"goal":"Deploy the API","agent":"ops"}');
INSERT INTO events VALUES ('retried', 2, 1798840484.6678336, 'result', '{"status":"failed","at":1798840484.6678336,"output":"Error: disk full","last_step":"","duration_ms":57,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('untried', 1, 1798840485.953758, 'open', '{"goal":"Deploy the API","agent":"ops"}');
INSERT INTO events VALUES ('untried', 2, 1798840486.0103645, 'result', '{"status":"failed","at":1798840486.0103645,"output":"Error: disk full","last_step":"","duration_ms":57,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('agent_main_subagent_c1', 1, 1798840476.961, 'open', '{"goal":"Read the logs","agent":"main"}');
INSERT INTO events VALUES ('parent', 1, 1798840486.0756776, 'open', '{"goal":"Ship the release","agent":"lead"}');
INSERT INTO events VALUES ('child', 1, 1798840486.147455, 'open', '{"goal":"Build the wheel","agent":"coder"}');
INSERT INTO events VALUES ('parent', 2, 1798840486.2110796, 'note', '{"note":"publish it"}');
INSERT INTO events VALUES ('parent', 3, 1798840486.2110796, 'checkpoint', '{"step":"build","status":"in_progress"}');
INSERT INTO events VALUES ('parent', 4, 1798840486.3180437, 'wake_options', '{"via":"command:ring"}');
INSERT INTO events VALUES ('parent', 5, 1798840486.3180437, 'heartbeat', '{"status":"waiting","awaits":["child"],"processes":[]}');
INSERT INTO events VALUES ('paused', 1, 1798840486.419634, 'open', '{"goal":"Crawl the docs","agent":"crawler"}');
INSERT INTO events VALUES ('paused', 2, 1798840486.5290024, 'pause', '{}');
INSERT INTO events VALUES ('chat', 1, 1798840486.638676, 'open', '{"goal":"chat","agent":"agent"}');
INSERT INTO events VALUES ('chat', 2, 1798840486.638676, 'heartbeat', '{"status":"working","awaits":[],"processes":[]}');
INSERT INTO events VALUES ('claude-s1', 1, 1798840486.6924827, 'open', '{"goal":"Session in /srv/shop","agent":"claude-code"}');
INSERT INTO events VALUES ('claude-s1', 2, 1798840486.6924827, 'prompt', '{"text":"Fix the build","turn":true}');
INSERT INTO events VALUES ('codex-s1', 1, 1798840486.7137208, 'open', '{"goal":"Session in /srv/shop","agent":"codex"}');
INSERT INTO events VALUES ('codex-s1', 2, 1798840486.7137208, 'prompt', '{"text":"Fix the build","turn":true}');
INSERT INTO events VALUES ('claude-s1.a1', 1, 1798840486.7346513, 'open', '{"goal":"Subagent (Explore)","agent":"claude-code:subagent"}');
INSERT INTO waits VALUES ('child', 'parent');
INSERT INTO outbox VALUES ('18f6c3e294699f9b4ec57d67', 'signal', '', '001', 'team_completed', '', '{"type":"team_completed","task_id":"001","goal":"Plan","agent":"coder","at":1798840479.1003602,"elapsed":0,"detail":"the plan","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{"title":{"en":"Task completed","zh":"任务已完成"},"text":{"en":"Status: completed (success)\nSummary: the plan\nDeadline: none","zh":"状态：completed (success)\n产出：the plan\n截止时间：无"},"advice":{"en":"What comes next: taskwarden team plan","zh":"查看后续任务：taskwarden team plan"},"tone":"good"},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840599.1031315, 1798840479.1010833, 1798840479.105454);
INSERT INTO outbox VALUES ('18f6c3e29469cf23bc868a5b', 'people', NULL, '001', 'team_completed', '', '{"type":"team_completed","task_id":"001","goal":"Plan","agent":"coder","at":1798840479.1003602,"elapsed":0,"detail":"the plan","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{"title":{"en":"Task completed","zh":"任务已完成"},"text":{"en":"Status: completed (success)\nSummary: the plan\nDeadline: none","zh":"状态：completed (success)\n产出：the plan\n截止时间：无"},"advice":{"en":"What comes next: taskwarden team plan","zh":"查看后续任务：taskwarden team plan"},"tone":"good"},"quiet":false}', NULL, 'failed', 0, 'no recipient', NULL, 1798840479.1010833, 1798840479.1010833, 1798840479.125306);
INSERT INTO outbox VALUES ('18f6c3e2a4a0e3c03f0f2bde', 'signal', '', '002', 'team_blocked', '', '{"type":"team_blocked","task_id":"002","goal":"Ask","agent":"coder","at":1798840479.3723547,"elapsed":0,"detail":"Which region?","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{"title":{"en":"Task blocked","zh":"任务受阻"},"text":{"en":"Status: blocked\nCause: Which region?\nDeadline: none","zh":"状态：blocked\n原因：Which region?\n截止时间：无"},"advice":{"en":"Decision needed: Remove the obstacle, then run: taskwarden team edit 002 --status pending","zh":"需要决定：请排除障碍，然后运行：taskwarden team edit 002 --status pending"},"tone":"bad"},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840599.375103, 1798840479.3731391, 1798840479.377236);
INSERT INTO outbox VALUES ('18f6c3e2a4a10d92ebb2c60e', 'people', NULL, '002', 'team_blocked', '', '{"type":"team_blocked","task_id":"002","goal":"Ask","agent":"coder","at":1798840479.3723547,"elapsed":0,"detail":"Which region?","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{"title":{"en":"Task blocked","zh":"任务受阻"},"text":{"en":"Status: blocked\nCause: Which region?\nDeadline: none","zh":"状态：blocked\n原因：Which region?\n截止时间：无"},"advice":{"en":"Decision needed: Remove the obstacle, then run: taskwarden team edit 002 --status pending","zh":"需要决定：请排除障碍，然后运行：taskwarden team edit 002 --status pending"},"tone":"bad"},"quiet":false}', NULL, 'failed', 0, 'no recipient', NULL, 1798840479.3731391, 1798840479.3731391, 1798840479.3960416);
INSERT INTO outbox VALUES ('18f6c3e3cc67621948394057', 'signal', '', 'refused', 'failed', '', '{"type":"failed","task_id":"refused","goal":"Deploy the API","agent":"ops","at":1798840484.3338032,"elapsed":0.058,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840604.3402948, 1798840484.3354294, 1798840484.3422241);
INSERT INTO outbox VALUES ('18f6c3e3cc679c3b35d744c9', 'people', NULL, 'refused', 'failed', '', '{"type":"failed","task_id":"refused","goal":"Deploy the API","agent":"ops","at":1798840484.3338032,"elapsed":0.058,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 0, '', NULL, 1798840484.3354294, 1798840484.3354294, 1798840484.4302826);
INSERT INTO outbox VALUES ('18f6c3e3d2099b353baffca1', 'webhook', NULL, 'refused', 'failed', '', '{"alert":{"type":"failed","task_id":"refused","goal":"Deploy the API","agent":"ops","at":1798840484.3338032,"elapsed":0.058,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false},"to":null,"origin":"18f6c3e3cc679c3b35d744c9","meant_for":"","folded":false,"minimal":false}', '18f6c3e3cc679c3b35d744c9', 'failed', 1, 'HTTP 404', NULL, 1798840604.451065, 1798840484.4299457, 1798840484.5311048);
INSERT INTO outbox VALUES ('18f6c3e3e04eb845bba92420', 'signal', '', 'retried', 'failed', '', '{"type":"failed","task_id":"retried","goal":"Deploy the API","agent":"ops","at":1798840484.6678336,"elapsed":0.057,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840604.6742015, 1798840484.669357, 1798840484.6762629);
INSERT INTO outbox VALUES ('18f6c3e3e04ef072ea2cab5f', 'people', NULL, 'retried', 'failed', '', '{"type":"failed","task_id":"retried","goal":"Deploy the API","agent":"ops","at":1798840484.6678336,"elapsed":0.057,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 0, '', NULL, 1798840484.669357, 1798840484.669357, 1798840484.759909);
INSERT INTO outbox VALUES ('18f6c3e3e5adc5ed94a2cf69', 'webhook', NULL, 'retried', 'failed', '', '{"alert":{"type":"failed","task_id":"retried","goal":"Deploy the API","agent":"ops","at":1798840484.6678336,"elapsed":0.057,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false},"to":null,"origin":"18f6c3e3e04ef072ea2cab5f","meant_for":"","folded":false,"minimal":false}', '18f6c3e3e04ef072ea2cab5f', 'pending', 2, 'HTTP 503', NULL, 1798840487.8851335, 1798840484.759471, NULL);
INSERT INTO outbox VALUES ('18f6c3e4305626c30648c8e3', 'signal', '', 'untried', 'failed', '', '{"type":"failed","task_id":"untried","goal":"Deploy the API","agent":"ops","at":1798840486.0103645,"elapsed":0.057,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840606.0171516, 1798840486.01202, 1798840486.019105);
INSERT INTO outbox VALUES ('18f6c3e430565da63a1a2965', 'people', NULL, 'untried', 'failed', '', '{"type":"failed","task_id":"untried","goal":"Deploy the API","agent":"ops","at":1798840486.0103645,"elapsed":0.057,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'pending', 0, '', NULL, 1798840486.01202, 1798840486.01202, NULL);
INSERT INTO hosts VALUES ('', 300.0, 600.0, 1798839762.522903, 0.0, 1798840484.7328937, NULL);
INSERT INTO spooled VALUES ('', 'claude-code.10007684-724.16');
INSERT INTO spooled VALUES ('', 'codex.10007688-724.18');
INSERT INTO spooled VALUES ('', 'claude-code.10007692-724.21');
INSERT INTO memos VALUES ('team:identity:', '"8478a900acbe"');
INSERT INTO memos VALUES ('team:notice:8478a900acbe-214c9cad', 'true');
INSERT INTO memos VALUES ('team:notice:8478a900acbe-38cb8536', 'true');
INSERT INTO memos VALUES ('pace webhook', '{"at":1798840485.8850958,"drained":1798840485.8796854,"held_until":1798840485.8850958,"failures":2,"closed_until":0.0,"closed_for":""}');
INSERT INTO memos VALUES ('openclaw ', '{"runs":{"r1":{"id":"r1","kind":"subagent","owner":"agent:main:main","started_at":1798840476.961,"session":"agent:main:subagent:c1","task_id":"agent_main_subagent_c1","target":"","joined":false,"delegates":false,"replies":true,"turn":"","working":false,"queued":false,"yielded":false,"serves":false,"reply":"","replied_at":null,"ended_at":null,"announced":false,"nudged":false,"cancels":0,"process":null,"exited_at":null,"effort":null,"output_hash":"","words":"","agent_task":"","relayed":""}},"gateway":null,"settings":{},"env":{"HOME":"@HOME@"},"slots":8,"chats":{},"workspace":"","token":"","asked_at":0,"checked_at":null}');
INSERT INTO memos VALUES ('hooks::claude-code', '1798840486.7346513');
INSERT INTO memos VALUES ('session:claude-s1', '{"task_id":"claude-s1","guest":false,"pid":0,"started":"","served":false,"one_shot":false,"forked":false,"turn":"open","turn_id":"","turn_at":1798840486.6924827,"dialog":null,"reported":[],"batches":null,"briefs":[],"answers":{},"cron_at":0,"cron_prompts":[],"earlier":null}');
INSERT INTO memos VALUES ('hooks::codex', '1798840486.7137208');
INSERT INTO memos VALUES ('session:codex-s1', '{"task_id":"codex-s1","guest":false,"pid":0,"started":"","served":false,"one_shot":false,"forked":false,"turn":"open","turn_id":"","turn_at":1798840486.7137208,"dialog":null,"reported":[],"batches":null,"briefs":[],"answers":{},"cron_at":0,"cron_prompts":[],"earlier":null}');
INSERT INTO digests VALUES (1, 'team-001-1-71de95', 'completed', 'coder', 1798840478.799097, 1798840479.0339026, 0.235, 0, NULL, NULL, 1.0, '_completed plan', 'the plan team 001 1 71de95 coder');
INSERT INTO digests VALUES (2, 'team-003-1-cbb74b', 'running', 'coder', 1798840479.596587, NULL, NULL, 0, NULL, NULL, 1.0, '_running writ', 'write team 003 1 cbb74b coder');
INSERT INTO digests VALUES (3, 'done', 'completed', 'coder', 1798840484.073937, 1798840484.217597, 0.144, 0, NULL, NULL, 6.600000000000001, '_completed 迁 移 订 单 表 迁移 移订 订单 单表', '40 rows moved 迁移订单表 dump load done coder 12 tables bash psql f orders sql copy');
INSERT INTO digests VALUES (4, 'refused', 'failed', 'ops', 1798840484.2757118, 1798840484.3338032, 0.058, 0, 'unknown', 'Error: disk full', 2.0, '_failed deploy api', 'error disk full deploy the api refused ops');
INSERT INTO digests VALUES (5, 'retried', 'failed', 'ops', 1798840484.6111124, 1798840484.6678336, 0.057, 0, 'unknown', 'Error: disk full', 2.0, '_failed deploy api', 'error disk full deploy the api retried ops');
INSERT INTO digests VALUES (6, 'untried', 'failed', 'ops', 1798840485.953758, 1798840486.0103645, 0.057, 0, 'unknown', 'Error: disk full', 2.0, '_failed deploy api', 'error disk full deploy the api untried ops');
INSERT INTO digests VALUES (7, 'agent_main_subagent_c1', 'running', 'main', 1798840476.961, NULL, NULL, 0, NULL, NULL, 2.0, '_running read log', 'read the logs agent main subagent c1');
INSERT INTO digests VALUES (8, 'parent', 'running', 'lead', 1798840486.0756776, NULL, NULL, 0, NULL, NULL, 2.0, '_running ship releas', 'ship the release build publish parent lead');
INSERT INTO digests VALUES (9, 'child', 'running', 'coder', 1798840486.147455, NULL, NULL, 0, NULL, NULL, 2.0, '_running build wheel', 'build the wheel child coder');
INSERT INTO digests VALUES (10, 'paused', 'running', 'crawler', 1798840486.419634, NULL, NULL, 0, NULL, NULL, 2.0, '_running crawl doc', 'crawl the docs paused crawler');
INSERT INTO digests VALUES (11, 'chat', 'running', 'agent', 1798840486.638676, NULL, NULL, 0, NULL, NULL, 1.0, '_running chat', 'chat agent');
INSERT INTO digests VALUES (12, 'claude-s1', 'running', 'claude-code', 1798840486.6924827, NULL, NULL, 0, NULL, NULL, 2.0, '_running fix build', 'fix the build claude s1 code');
INSERT INTO digests VALUES (13, 'codex-s1', 'running', 'codex', 1798840486.7137208, NULL, NULL, 0, NULL, NULL, 2.0, '_running fix build', 'fix the build codex s1');
INSERT INTO digests VALUES (14, 'claude-s1.a1', 'running', 'claude-code:subagent', 1798840486.7346513, NULL, NULL, 0, NULL, NULL, 2.0, '_running subagent explor', 'subagent explore claude s1 a1 code');
INSERT INTO totals VALUES ('', 'completed', 0, 2, 0.379, 0);
INSERT INTO totals VALUES ('', 'failed', 0, 3, 0.17200000000000001, 0);
