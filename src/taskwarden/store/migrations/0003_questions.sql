-- For lists, which read no bodies: the task's project, branch, pane, label and latest request, as JSON.
ALTER TABLE tasks ADD COLUMN place TEXT;

-- Not tied to tasks: a team's question is about a card.
CREATE TABLE questions (
    id TEXT PRIMARY KEY,
    task_id TEXT NOT NULL,
    host TEXT NOT NULL,
    fate TEXT NOT NULL,
    asked_at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION,  -- while it is open: its next reminder, or its expiry
    body TEXT NOT NULL
);
CREATE INDEX questions_due ON questions (host, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX questions_task ON questions (task_id);

-- Messages in a chat, to which a person may answer.
CREATE TABLE chat_messages (
    token TEXT PRIMARY KEY,  -- random; its buttons carry it
    batch TEXT NOT NULL,  -- the key under which it was sent
    channel TEXT NOT NULL,
    service TEXT NOT NULL,
    address TEXT NOT NULL,
    account TEXT NOT NULL,
    task_id TEXT NOT NULL,
    question_id TEXT NOT NULL,
    whole INTEGER NOT NULL,  -- it showed all of the question
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    message_id TEXT,  -- null until the service has accepted it
    used TEXT NOT NULL,  -- the buttons that have been pressed, each between spaces
    created_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX chat_messages_task ON chat_messages (task_id);
CREATE INDEX chat_messages_id ON chat_messages (message_id);
