CREATE TABLE digests (
    n bigint NOT NULL,
    task_id text NOT NULL,
    status text NOT NULL,
    agent text NOT NULL,
    created_at double precision NOT NULL,
    ended_at double precision,
    duration double precision,
    stalls integer NOT NULL,
    step text,
    cause text,
    size double precision NOT NULL,
    terms text NOT NULL,
    pieces text NOT NULL
);
ALTER TABLE digests ALTER COLUMN n ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME digests_n_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE events (
    task_id text NOT NULL,
    seq integer NOT NULL,
    at double precision NOT NULL,
    kind text NOT NULL,
    data text NOT NULL
);
CREATE TABLE hosts (
    name text NOT NULL,
    stale_after double precision,
    timeout_after double precision,
    clock double precision,
    skew double precision DEFAULT 0 NOT NULL,
    seen_at double precision,
    lost_at double precision
);
CREATE TABLE memos (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE migrations (
    version integer NOT NULL
);
CREATE TABLE outbox (
    id text NOT NULL,
    lane text NOT NULL,
    host text,
    task_id text NOT NULL,
    type text NOT NULL,
    target text NOT NULL,
    payload text NOT NULL,
    batch text,
    status text NOT NULL,
    attempts integer NOT NULL,
    error text NOT NULL,
    holder text,
    due_at double precision NOT NULL,
    created_at double precision NOT NULL,
    finished_at double precision
);
CREATE TABLE spooled (
    host text NOT NULL,
    name text NOT NULL
);
CREATE TABLE tasks (
    id text NOT NULL,
    host text NOT NULL,
    goal text NOT NULL,
    agent text NOT NULL,
    status text NOT NULL,
    state text,
    parent_id text,
    created_at double precision NOT NULL,
    active_at double precision NOT NULL,
    ended_at double precision,
    due_at double precision,
    progress_pct integer NOT NULL,
    stalls integer NOT NULL,
    last_step text NOT NULL,
    output text,
    pid integer,
    pid_started text,
    links text,
    body text NOT NULL
);
CREATE TABLE totals (
    host text NOT NULL,
    status text NOT NULL,
    bucket integer NOT NULL,
    endings bigint NOT NULL,
    seconds double precision NOT NULL,
    stalls bigint NOT NULL
);
CREATE TABLE waits (
    awaited text NOT NULL,
    task_id text NOT NULL
);
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (2, 'done', 'completed', 'coder', 1798840479.6728847, 1798840480.1251354, 0.452, 0, NULL, NULL, 6.600000000000001, '_completed 迁 移 订 单 表 迁移 移订 订单 单表', '40 rows moved 迁移订单表 dump load done coder 12 tables bash psql f orders sql copy');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (4, 'refused', 'failed', 'ops', 1798840480.269476, 1798840480.410798, 0.141, 0, 'unknown', 'Error: disk full', 2, '_failed deploy api', 'error disk full deploy the api refused ops');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (6, 'retried', 'failed', 'ops', 1798840480.8369539, 1798840480.9794922, 0.143, 0, 'unknown', 'Error: disk full', 2, '_failed deploy api', 'error disk full deploy the api retried ops');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (8, 'untried', 'failed', 'ops', 1798840482.4383075, 1798840482.6097004, 0.171, 0, 'unknown', 'Error: disk full', 2, '_failed deploy api', 'error disk full deploy the api untried ops');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (9, 'agent_main_subagent_c1', 'running', 'main', 1798840476.961, NULL, NULL, 0, NULL, NULL, 2, '_running read log', 'read the logs agent main subagent c1');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (10, 'parent', 'running', 'lead', 1798840482.7684069, NULL, NULL, 0, NULL, NULL, 2, '_running ship releas', 'ship the release build publish parent lead');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (11, 'child', 'running', 'coder', 1798840482.9290843, NULL, NULL, 0, NULL, NULL, 2, '_running build wheel', 'build the wheel child coder');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (12, 'paused', 'running', 'crawler', 1798840483.3842993, NULL, NULL, 0, NULL, NULL, 2, '_running crawl doc', 'crawl the docs paused crawler');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (13, 'chat', 'running', 'agent', 1798840483.684243, NULL, NULL, 0, NULL, NULL, 1, '_running chat', 'chat agent');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (14, 'claude-s1', 'running', 'claude-code', 1798840483.8063712, NULL, NULL, 0, NULL, NULL, 2, '_running fix build', 'fix the build claude s1 code');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (15, 'codex-s1', 'running', 'codex', 1798840483.826608, NULL, NULL, 0, NULL, NULL, 2, '_running fix build', 'fix the build codex s1');
INSERT INTO digests OVERRIDING SYSTEM VALUE VALUES (16, 'claude-s1.a1', 'running', 'claude-code:subagent', 1798840483.846608, NULL, NULL, 0, NULL, NULL, 2, '_running subagent explor', 'subagent explore claude s1 a1 code');
INSERT INTO events VALUES ('done', 1, 1798840479.6728847, 'open', '{"goal":"迁移订单表","agent":"coder"}');
INSERT INTO events VALUES ('done', 2, 1798840479.847881, 'checkpoint', '{"step":"dump","status":"done","note":"12 tables"}');
INSERT INTO events VALUES ('done', 3, 1798840479.9799705, 'tool_call', '{"tool":"Bash","args":{"command":"psql -f orders.sql"},"result":"COPY 40"}');
INSERT INTO events VALUES ('done', 4, 1798840480.1251354, 'result', '{"status":"completed","at":1798840480.1251354,"output":"40 rows moved","last_step":"dump","duration_ms":452,"steps_done":1,"steps_total":2,"last_tools":["Bash: psql -f orders.sql"],"advice":"Nothing to do.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('refused', 1, 1798840480.269476, 'open', '{"goal":"Deploy the API","agent":"ops"}');
INSERT INTO events VALUES ('refused', 2, 1798840480.410798, 'result', '{"status":"failed","at":1798840480.410798,"output":"Error: disk full","last_step":"","duration_ms":141,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('retried', 1, 1798840480.8369539, 'open', '{"goal":"Deploy the API","agent":"ops"}');
INSERT INTO events VALUES ('retried', 2, 1798840480.9794922, 'result', '{"status":"failed","at":1798840480.9794922,"output":"Error: disk full","last_step":"","duration_ms":143,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('untried', 1, 1798840482.4383075, 'open', '{"goal":"Deploy the API","agent":"ops"}');
INSERT INTO events VALUES ('untried', 2, 1798840482.6097004, 'result', '{"status":"failed","at":1798840482.6097004,"output":"Error: disk full","last_step":"","duration_ms":171,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null}');
INSERT INTO events VALUES ('agent_main_subagent_c1', 1, 1798840476.961, 'open', '{"goal":"Read the logs","agent":"main"}');
INSERT INTO events VALUES ('parent', 1, 1798840482.7684069, 'open', '{"goal":"Ship the release","agent":"lead"}');
INSERT INTO events VALUES ('child', 1, 1798840482.9290843, 'open', '{"goal":"Build the wheel","agent":"coder"}');
INSERT INTO events VALUES ('parent', 2, 1798840483.1727014, 'note', '{"note":"publish it"}');
INSERT INTO events VALUES ('parent', 3, 1798840483.1727014, 'checkpoint', '{"step":"build","status":"in_progress"}');
INSERT INTO events VALUES ('parent', 4, 1798840483.2358363, 'wake_options', '{"via":"command:ring"}');
INSERT INTO events VALUES ('parent', 5, 1798840483.2358363, 'heartbeat', '{"status":"waiting","awaits":["child"],"processes":[]}');
INSERT INTO events VALUES ('paused', 1, 1798840483.3842993, 'open', '{"goal":"Crawl the docs","agent":"crawler"}');
INSERT INTO events VALUES ('paused', 2, 1798840483.5316274, 'pause', '{}');
INSERT INTO events VALUES ('chat', 1, 1798840483.684243, 'open', '{"goal":"chat","agent":"agent"}');
INSERT INTO events VALUES ('chat', 2, 1798840483.684243, 'heartbeat', '{"status":"working","awaits":[],"processes":[]}');
INSERT INTO events VALUES ('claude-s1', 1, 1798840483.8063712, 'open', '{"goal":"Session in /srv/shop","agent":"claude-code"}');
INSERT INTO events VALUES ('claude-s1', 2, 1798840483.8063712, 'prompt', '{"text":"Fix the build","turn":true}');
INSERT INTO events VALUES ('codex-s1', 1, 1798840483.826608, 'open', '{"goal":"Session in /srv/shop","agent":"codex"}');
INSERT INTO events VALUES ('codex-s1', 2, 1798840483.826608, 'prompt', '{"text":"Fix the build","turn":true}');
INSERT INTO events VALUES ('claude-s1.a1', 1, 1798840483.846608, 'open', '{"goal":"Subagent (Explore)","agent":"claude-code:subagent"}');
INSERT INTO hosts VALUES ('laptop', 300, 600, 1798839762.5229003, 0, 1798840481.2178829, NULL);
INSERT INTO memos VALUES ('pace webhook', '{"at":1798840482.3605137,"drained":1798840482.354285,"held_until":1798840482.3605137,"failures":2,"closed_until":0.0,"closed_for":""}');
INSERT INTO memos VALUES ('openclaw laptop', '{"runs":{"r1":{"id":"r1","kind":"subagent","owner":"agent:main:main","started_at":1798840476.961,"session":"agent:main:subagent:c1","task_id":"agent_main_subagent_c1","target":"","joined":false,"delegates":false,"replies":true,"turn":"","working":false,"queued":false,"yielded":false,"serves":false,"reply":"","replied_at":null,"ended_at":null,"announced":false,"nudged":false,"cancels":0,"process":null,"exited_at":null,"effort":null,"output_hash":"","words":"","agent_task":"","relayed":""}},"gateway":null,"settings":{},"env":{"HOME":"@HOME@"},"slots":8,"chats":{},"workspace":"","token":"","asked_at":0,"checked_at":null}');
INSERT INTO memos VALUES ('session:claude-s1', '{"task_id":"claude-s1","guest":false,"pid":0,"started":"","served":false,"one_shot":false,"forked":false,"turn":"open","turn_id":"","turn_at":1798840483.8063712,"dialog":null,"reported":[],"batches":null,"briefs":[],"answers":{},"cron_at":0,"cron_prompts":[],"earlier":null}');
INSERT INTO memos VALUES ('hooks:laptop:codex', '1798840483.826608');
INSERT INTO memos VALUES ('session:codex-s1', '{"task_id":"codex-s1","guest":false,"pid":0,"started":"","served":false,"one_shot":false,"forked":false,"turn":"open","turn_id":"","turn_at":1798840483.826608,"dialog":null,"reported":[],"batches":null,"briefs":[],"answers":{},"cron_at":0,"cron_prompts":[],"earlier":null}');
INSERT INTO memos VALUES ('hooks:laptop:claude-code', '1798840483.846608');
INSERT INTO migrations VALUES (1);
INSERT INTO migrations VALUES (2);
INSERT INTO outbox VALUES ('18f6c3e2e78facbf1c985ef9', 'signal', 'laptop', 'refused', 'failed', '', '{"type":"failed","task_id":"refused","goal":"Deploy the API","agent":"ops","at":1798840480.410798,"elapsed":0.141,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840600.5015242, 1798840480.4960904, 1798840480.5035439);
INSERT INTO outbox VALUES ('18f6c3e2e78ff122f0dc193b', 'people', NULL, 'refused', 'failed', '', '{"type":"failed","task_id":"refused","goal":"Deploy the API","agent":"ops","at":1798840480.410798,"elapsed":0.141,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 0, '', NULL, 1798840480.4960904, 1798840480.4960904, 1798840480.674775);
INSERT INTO outbox VALUES ('18f6c3e2f22fe0db87123c95', 'webhook', NULL, 'refused', 'failed', '', '{"alert":{"type":"failed","task_id":"refused","goal":"Deploy the API","agent":"ops","at":1798840480.410798,"elapsed":0.141,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false},"to":null,"origin":"18f6c3e2e78ff122f0dc193b","meant_for":"","folded":false,"minimal":false}', '18f6c3e2e78ff122f0dc193b', 'failed', 1, 'HTTP 404', NULL, 1798840600.7039547, 1798840480.674391, 1798840480.7738059);
INSERT INTO outbox VALUES ('18f6c3e3099e341412cea86b', 'signal', 'laptop', 'retried', 'failed', '', '{"type":"failed","task_id":"retried","goal":"Deploy the API","agent":"ops","at":1798840480.9794922,"elapsed":0.143,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840601.072986, 1798840481.067467, 1798840481.0746555);
INSERT INTO outbox VALUES ('18f6c3e3099e74f140992740', 'people', NULL, 'retried', 'failed', '', '{"type":"failed","task_id":"retried","goal":"Deploy the API","agent":"ops","at":1798840480.9794922,"elapsed":0.143,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 0, '', NULL, 1798840481.067467, 1798840481.067467, 1798840481.2438087);
INSERT INTO outbox VALUES ('18f6c3e36b1ce00f1ef67007', 'signal', 'laptop', 'untried', 'failed', '', '{"type":"failed","task_id":"untried","goal":"Deploy the API","agent":"ops","at":1798840482.6097004,"elapsed":0.171,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'sent', 1, '', NULL, 1798840602.7083945, 1798840482.70316, 1798840482.7103121);
INSERT INTO outbox VALUES ('18f6c3e3141b367665b8a276', 'webhook', NULL, 'retried', 'failed', '', '{"alert":{"type":"failed","task_id":"retried","goal":"Deploy the API","agent":"ops","at":1798840480.9794922,"elapsed":0.143,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false},"to":null,"origin":"18f6c3e3099e74f140992740","meant_for":"","folded":false,"minimal":false}', '18f6c3e3099e74f140992740', 'pending', 2, 'HTTP 503', NULL, 1798840484.3605447, 1798840481.2434297, NULL);
INSERT INTO outbox VALUES ('18f6c3e36b1d254e24a54d1e', 'people', NULL, 'untried', 'failed', '', '{"type":"failed","task_id":"untried","goal":"Deploy the API","agent":"ops","at":1798840482.6097004,"elapsed":0.171,"detail":"Error: disk full","last_step":"","last_tool":"","steps_done":0,"steps_total":0,"until":null,"notify_user":"","requester":"","default_user":"","wanted":[],"related":[],"extra":{},"quiet":false}', NULL, 'pending', 0, '', NULL, 1798840482.70316, 1798840482.70316, NULL);
INSERT INTO spooled VALUES ('laptop', 'claude-code.10007642-721.28');
INSERT INTO spooled VALUES ('laptop', 'codex.10007646-721.30');
INSERT INTO spooled VALUES ('laptop', 'claude-code.10007650-721.32');
INSERT INTO tasks VALUES ('done', 'laptop', '迁移订单表', 'coder', 'completed', NULL, NULL, 1798840479.6728847, 1798840479.9799705, 1798840480.1251354, NULL, 50, 0, 'dump', '40 rows moved', NULL, NULL, NULL, '{"host":"laptop","status":"completed","result":{"status":"completed","at":1798840480.1251354,"output":"40 rows moved","last_step":"dump","duration_ms":452,"steps_done":1,"steps_total":2,"last_tools":["Bash: psql -f orders.sql"],"advice":"Nothing to do.","exit_code":null,"signal":null},"steps":[["dump","done",""],["load","pending",""]],"last_step":"dump","last_done":"dump","last_note":"12 tables","last_tools":["Bash: psql -f orders.sql"],"records":4,"calls":1,"id":"done","goal":"迁移订单表","agent":"coder","created_at":1798840479.6728847,"active_at":1798840479.9799705,"quiet_since":1798840479.9799705}');
INSERT INTO tasks VALUES ('refused', 'laptop', 'Deploy the API', 'ops', 'failed', NULL, NULL, 1798840480.269476, 1798840480.269476, 1798840480.410798, NULL, 0, 0, '', 'Error: disk full', NULL, NULL, NULL, '{"host":"laptop","status":"failed","result":{"status":"failed","at":1798840480.410798,"output":"Error: disk full","last_step":"","duration_ms":141,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null},"records":2,"id":"refused","goal":"Deploy the API","agent":"ops","created_at":1798840480.269476,"active_at":1798840480.269476,"quiet_since":1798840480.269476}');
INSERT INTO tasks VALUES ('retried', 'laptop', 'Deploy the API', 'ops', 'failed', NULL, NULL, 1798840480.8369539, 1798840480.8369539, 1798840480.9794922, NULL, 0, 0, '', 'Error: disk full', NULL, NULL, NULL, '{"host":"laptop","status":"failed","result":{"status":"failed","at":1798840480.9794922,"output":"Error: disk full","last_step":"","duration_ms":143,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null},"records":2,"id":"retried","goal":"Deploy the API","agent":"ops","created_at":1798840480.8369539,"active_at":1798840480.8369539,"quiet_since":1798840480.8369539}');
INSERT INTO tasks VALUES ('untried', 'laptop', 'Deploy the API', 'ops', 'failed', NULL, NULL, 1798840482.4383075, 1798840482.4383075, 1798840482.6097004, NULL, 0, 0, '', 'Error: disk full', NULL, NULL, NULL, '{"host":"laptop","status":"failed","result":{"status":"failed","at":1798840482.6097004,"output":"Error: disk full","last_step":"","duration_ms":171,"steps_done":0,"steps_total":0,"last_tools":[],"advice":"Fix the cause, then run it again from where it stopped.","exit_code":null,"signal":null},"records":2,"id":"untried","goal":"Deploy the API","agent":"ops","created_at":1798840482.4383075,"active_at":1798840482.4383075,"quiet_since":1798840482.4383075}');
INSERT INTO tasks VALUES ('agent_main_subagent_c1', 'laptop', 'Read the logs', 'main', 'running', 'working', NULL, 1798840476.961, 1798840476.961, NULL, 1798840776.961, 0, 0, '', NULL, NULL, NULL, ' openclaw_child openclaw_run openclaw_untitled ', '{"host":"laptop","links":{"openclaw_child":"agent:main:subagent:c1","openclaw_run":"r1","openclaw_untitled":"1"},"requester":"agent:main:main","records":1,"id":"agent_main_subagent_c1","goal":"Read the logs","agent":"main","created_at":1798840476.961,"active_at":1798840476.961,"quiet_since":1798840476.961}');
INSERT INTO tasks VALUES ('child', 'laptop', 'Build the wheel', 'coder', 'running', 'working', 'parent', 1798840482.9290843, 1798840482.9290843, NULL, 1798840782.9290843, 0, 0, '', NULL, NULL, NULL, NULL, '{"host":"laptop","parent_id":"parent","records":1,"id":"child","goal":"Build the wheel","agent":"coder","created_at":1798840482.9290843,"active_at":1798840482.9290843,"quiet_since":1798840482.9290843}');
INSERT INTO tasks VALUES ('parent', 'laptop', 'Ship the release', 'lead', 'running', 'waiting', NULL, 1798840482.7684069, 1798840483.2358363, NULL, 1798847683.2358363, 0, 0, 'build', NULL, NULL, NULL, NULL, '{"host":"laptop","state":"waiting","reason":"to be woken","until":1798847683.2358363,"steps":[["build","in_progress",""],["publish","pending",""]],"last_step":"build","alarm":{"status":"waiting","wake_at":null,"idle_after":7200,"max_wake_at":null,"awaits":["child"],"processes":[],"awaited":["child"],"released":false,"message":"","via":"command:ring","recover":null,"interrupted":false,"exited":false,"hold_until":0,"trouble":"","recover_at":null,"recoveries":[],"phase":"","reason":"","detail":"","once_via":"","attempt":0,"sent_at":0,"check_at":null,"error":"","told":false,"number":0,"wakes":0},"notes":{"next_action":"publish it","subtasks":[{"id":"build","status":"in_progress"}]},"has_children":true,"records":5,"id":"parent","goal":"Ship the release","agent":"lead","created_at":1798840482.7684069,"active_at":1798840483.2358363,"quiet_since":1798840483.2358363}');
INSERT INTO tasks VALUES ('paused', 'laptop', 'Crawl the docs', 'crawler', 'running', 'paused', NULL, 1798840483.3842993, 1798840483.3842993, NULL, NULL, 0, 0, '', NULL, NULL, NULL, NULL, '{"host":"laptop","state":"paused","records":2,"id":"paused","goal":"Crawl the docs","agent":"crawler","created_at":1798840483.3842993,"active_at":1798840483.3842993,"quiet_since":1798840483.3842993}');
INSERT INTO tasks VALUES ('chat', 'laptop', 'chat', 'agent', 'running', 'working', NULL, 1798840483.684243, 1798840483.684243, NULL, 1798840783.684243, 0, 0, '', NULL, NULL, NULL, ' openclaw_session ', '{"host":"laptop","links":{"openclaw_session":"agent:main:main"},"requester":"agent:main:main","alarm":{"status":"working","wake_at":null,"idle_after":null,"max_wake_at":null,"awaits":[],"processes":[],"awaited":[],"released":false,"message":"","via":"","recover":null,"interrupted":false,"exited":false,"hold_until":0,"trouble":"","recover_at":null,"recoveries":[],"phase":"","reason":"","detail":"","once_via":"","attempt":0,"sent_at":0,"check_at":null,"error":"","told":false,"number":0,"wakes":0},"records":2,"id":"chat","goal":"chat","agent":"agent","created_at":1798840483.684243,"active_at":1798840483.684243,"quiet_since":1798840483.684243}');
INSERT INTO tasks VALUES ('claude-s1', 'laptop', 'Fix the build', 'claude-code', 'running', 'working', NULL, 1798840483.8063712, 1798840483.846608, NULL, 1798840783.846608, 0, 0, '', NULL, NULL, NULL, ' entrypoint program session_id cwd ', '{"host":"laptop","links":{"entrypoint":"cli","program":"claude-code","session_id":"s1","cwd":"/srv/shop"},"has_children":true,"records":2,"prompts":1,"id":"claude-s1","goal":"Fix the build","agent":"claude-code","created_at":1798840483.8063712,"active_at":1798840483.846608,"quiet_since":1798840483.846608}');
INSERT INTO tasks VALUES ('codex-s1', 'laptop', 'Fix the build', 'codex', 'running', 'working', NULL, 1798840483.826608, 1798840483.826608, NULL, 1798840783.826608, 0, 0, '', NULL, NULL, NULL, ' program session_id cwd ', '{"host":"laptop","links":{"program":"codex","session_id":"s1","cwd":"/srv/shop"},"records":2,"prompts":1,"id":"codex-s1","goal":"Fix the build","agent":"codex","created_at":1798840483.826608,"active_at":1798840483.826608,"quiet_since":1798840483.826608}');
INSERT INTO tasks VALUES ('claude-s1.a1', 'laptop', 'Subagent (Explore)', 'claude-code:subagent', 'running', 'working', 'claude-s1', 1798840483.846608, 1798840483.846608, NULL, 1798840783.846608, 0, 0, '', NULL, NULL, NULL, ' kind ', '{"host":"laptop","parent_id":"claude-s1","bound":true,"links":{"kind":"subagent"},"records":1,"id":"claude-s1.a1","goal":"Subagent (Explore)","agent":"claude-code:subagent","created_at":1798840483.846608,"active_at":1798840483.846608,"quiet_since":1798840483.846608}');
INSERT INTO totals VALUES ('laptop', 'completed', 0, 1, 0.452, 0);
INSERT INTO totals VALUES ('laptop', 'failed', 0, 3, 0.45499999999999996, 0);
INSERT INTO waits VALUES ('child', 'parent');
SELECT pg_catalog.setval('digests_n_seq', 16, true);
ALTER TABLE ONLY digests
    ADD CONSTRAINT digests_pkey PRIMARY KEY (n);
ALTER TABLE ONLY digests
    ADD CONSTRAINT digests_task_id_key UNIQUE (task_id);
ALTER TABLE ONLY events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY memos
    ADD CONSTRAINT memos_pkey PRIMARY KEY (key);
ALTER TABLE ONLY migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY spooled
    ADD CONSTRAINT spooled_pkey PRIMARY KEY (host, name);
ALTER TABLE ONLY tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (host, status, bucket);
ALTER TABLE ONLY waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (awaited, task_id);
CREATE INDEX digest_terms ON digests USING gin (string_to_array(terms, ' '::text));
CREATE INDEX digests_agent ON digests USING btree (agent, duration, ended_at);
CREATE INDEX digests_ended ON digests USING btree (ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX digests_failed ON digests USING btree (ended_at) WHERE (cause IS NOT NULL);
CREATE INDEX digests_newest ON digests USING btree (created_at);
CREATE INDEX outbox_due ON outbox USING btree (lane, due_at) WHERE (status = 'pending'::text);
CREATE INDEX outbox_held ON outbox USING btree (holder) WHERE (holder IS NOT NULL);
CREATE INDEX outbox_task ON outbox USING btree (task_id);
CREATE INDEX tasks_due ON tasks USING btree (host, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX tasks_ended ON tasks USING btree (ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX tasks_linked ON tasks USING btree (host, links) WHERE (links IS NOT NULL);
CREATE INDEX tasks_parent ON tasks USING btree (parent_id) WHERE (parent_id IS NOT NULL);
CREATE INDEX tasks_process ON tasks USING btree (host, pid, pid_started) WHERE (pid IS NOT NULL);
CREATE INDEX tasks_status ON tasks USING btree (status, created_at);
CREATE INDEX waits_task ON waits USING btree (task_id);
ALTER TABLE ONLY digests
    ADD CONSTRAINT digests_task_id_fkey FOREIGN KEY (task_id) REFERENCES tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY waits
    ADD CONSTRAINT waits_task_id_fkey FOREIGN KEY (task_id) REFERENCES tasks(id) ON DELETE CASCADE;
