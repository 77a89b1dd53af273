// Written by `taskwarden setup opencode`. `taskwarden setup opencode --remove` takes it away.
//
// It forwards what OpenCode does to taskwarden's hook script, and passes answers and prompts back. It judges
// nothing. Its hooks only queue their news, so OpenCode waits for none of this, and sees none of its errors.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";

const SCRIPT = "$TASKWARDEN_SCRIPT";
const QUEUE_LIMIT = 5000;
const SCRIPT_MS = 10000;
const EXIT_MS = 3000;
// A terminal notes the time of its last key only every 8 seconds.
const KEY_MS = 9000;
const DAY_MS = 86400000;
const NO_INSTALL = '{"name":"taskwarden-offline","packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}';

const words = process.argv.slice(2);
const onScreen = /\btui\b/.test(process.argv[1] ?? "");
const oneShot = words.includes("run") && !words.includes("-i") && !words.includes("--interactive");
const entrypoint = onScreen ? "cli" : oneShot ? "run" : "server";
const ignore = () => {};

/** Ctrl-C, SIGTERM and a closed terminal all end OpenCode alike. Only a person has just pressed a key. */
function closedByHand() {
  return onScreen && isatty(0) && Date.now() - fs.fstatSync(0).atimeMs < KEY_MS;
}

/**
 * OpenCode loads a plugin only once npm has filled its folder or failed to. If that has just failed, as it does
 * offline, a stand-in for npm's files spares it that wait for a day.
 */
function spareTheWait() {
  const folder = fileURLToPath(new URL("..", import.meta.url));
  const [lock, modules] = [join(folder, "package-lock.json"), join(folder, "node_modules")];
  if (![lock, modules, join(folder, "package.json")].some((path) => fs.existsSync(path))) {
    fs.writeFileSync(lock, NO_INSTALL);
    fs.mkdirSync(modules);
  } else if (Date.now() - fs.statSync(lock).mtimeMs > DAY_MS && fs.readFileSync(lock, "utf8") === NO_INSTALL) {
    fs.rmSync(lock);
    fs.rmdirSync(modules);
  }
}

/** Run the script on a payload. `printed` is what it said, as JSON, or null; it never fails. */
function call(payload, word) {
  const options = { stdio: ["pipe", "pipe", "ignore"], detached: true, cwd: "/", env: process.env };
  const child = spawn("/bin/sh", [SCRIPT, "opencode", String(process.pid), word], options);
  const printed = new Promise((resolve) => {
    const pieces = [];
    child.stdout.on("data", (piece) => pieces.push(piece));
    child.on("error", () => resolve("null"));
    child.on("close", () => resolve(Buffer.concat(pieces).toString() || "null"));
  });
  child.stdin.on("error", ignore);
  child.stdin.end(JSON.stringify(payload));
  return { child, printed: printed.then(JSON.parse).catch(() => null) };
}

/** OpenCode goes on changing what it has shown us. Texts are shared, so this costs next to nothing. */
function copied(value, depth = 3) {
  if (!depth || !value || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copied(item, depth - 1)]));
}

function within(ms, promise) {
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, ms)));
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

export const Taskwarden = async ({ client, directory }) => {
  const sessions = new Map();
  const requests = new Map(); // by the id of an open dialog: its payload, and the process that waits there
  let queue = Promise.resolve();
  let queued = 0;
  let inbox = null;
  let closing = false;

  function later(job) {
    if (queued >= QUEUE_LIMIT) return;
    queued += 1;
    queue = queue.then(job).catch(ignore).finally(() => (queued -= 1));
  }

  /** What we know of a session. A subagent's reports to its root. */
  async function known(id, info) {
    if (!sessions.has(id)) {
      info ??= (await within(SCRIPT_MS, client.session.get({ path: { id } })))?.data;
      const root = info?.parentID ? (await known(info.parentID)).root : id;
      sessions.set(id, { id, root, cwd: info?.directory ?? directory, calls: new Map(), texts: new Map() });
    }
    return sessions.get(id);
  }

  async function send(session, name, fields = {}) {
    if (!fs.existsSync(SCRIPT)) return null;
    const payload = {
      session_id: session.root,
      hook_event_name: name,
      ...(session.root === session.id ? {} : { agent_id: session.id, agent_type: session.agent ?? "subagent" }),
      ...fields,
      cwd: session.cwd,
      entrypoint,
      auto: words.includes("--auto"),
      inline: ["OPENCODE_PERMISSION", "OPENCODE_CONFIG_CONTENT"].find((key) => process.env[key]),
      socket: inbox?.path,
    };
    session.reported = true;
    const order = await within(SCRIPT_MS, call(payload, "").printed);
    if (order?.continue === false && name !== "Stop") {
      client.session.abort({ path: { id: session.root } }).catch(ignore);
      client.tui.showToast({ body: { message: order.stopReason, variant: "warning" } }).catch(ignore);
    }
    return payload;
  }

  /** A prompt counts once the model is at work on it: some only add to the history. */
  async function begin(session) {
    const prompt = session.prompt;
    if (!prompt) return;
    Object.assign(session, { prompt: null, working: true, error: null, message: null });
    session.texts.clear();
    if (session.root !== session.id) return send(session, "SubagentStart");
    if (!oneShot) listen();
    await send(session, "UserPromptSubmit", prompt);
  }

  async function end(session) {
    if (session.error) await begin(session);
    if (!session.working) return;
    session.working = false;
    const { error, message, texts } = session;
    session.error = null;
    const reply = [...texts.values()].join("\n");
    await send(session, "Stop", { error, finish: message?.finish ?? "", last_assistant_message: reply });
  }

  async function ask(session, id, fields, answerable, answer) {
    const payload = await send(session, "PermissionRequest", { ...fields, request_id: id });
    if (!payload) return;
    const waiter = answerable && !closing ? call(payload, "answer") : null;
    requests.set(id, { fields: { ...fields, request_id: id }, child: waiter?.child });
    waiter?.printed.then((said) => said && answer(said)).catch(ignore);
  }

  async function closed(session, { requestID, reply }) {
    const request = requests.get(requestID);
    requests.delete(requestID);
    if (request) await send(session, "PermissionReplied", { ...request.fields, reply });
    request?.child?.kill();
  }

  // The client that a plugin gets has no methods for these two.
  const post = (url, body) => client._client.post({ url, body, headers: { "Content-Type": "application/json" } });

  const events = {
    "session.deleted": (session) => session.root === session.id && send(session, "SessionEnd", { reason: "clear" }),
    "session.compacted": (session) => send(session, "PreCompact", { trigger: session.working ? "auto" : "manual" }),
    "session.error"(session, { error }) {
      session.error = error;
      if (!session.busy) return end(session);
    },
    async "session.status"(session, { status }) {
      session.busy = status.type !== "idle";
      if (!session.busy) return end(session);
      await begin(session);
      if (status.type !== "retry") return;
      session.retried = true;
      await send(session, "Retry", status);
    },
    "message.updated"(session, { info }) {
      if (info.role !== "assistant") return;
      if (info.id !== session.message?.id && info.time?.completed) return; // an older one
      if (info.id !== session.message?.id) session.texts.clear();
      session.message = { id: info.id, finish: info.finish, summary: info.summary };
    },
    async "message.part.updated"(session, { part }) {
      const current = session.busy && part.messageID === session.message?.id;
      if (current && part.type === "step-start") {
        session.error = null; // it has got over that
        session.working ||= !session.message.summary;
        if (session.retried) await send(session, "Retry", { type: "over" });
        session.retried = false;
      }
      if (current && part.type === "text") session.texts.set(part.id, part.text);
      if (part.type !== "tool" || !session.working) return;
      if (part.state.status === "pending") session.calls.set(part.callID, session.calls.get(part.callID));
      if (["completed", "error"].includes(part.state.status) && session.calls.delete(part.callID)) {
        const { status, input, output, error, metadata } = part.state;
        const state = { status, input, output, error, metadata: { exit: metadata?.exit } };
        await send(session, "PostToolUse", { tool_name: part.tool, tool_use_id: part.callID, state });
      }
    },
    "permission.asked"(session, { id, permission, patterns, metadata, tool }) {
      const { tool_name = permission, tool_input = metadata } = session.calls.get(tool?.callID) ?? {};
      const plain = permission === tool_name || permission === "edit";
      const more = plain ? {} : { permission: `${permission} ${patterns.join(" ")}` };
      // With nobody at a screen, OpenCode answers these itself at once.
      return ask(session, id, { tool_name, tool_input: { ...tool_input, ...more } }, !oneShot, (said) =>
        post(`/permission/${id}/reply`, said),
      );
    },
    "question.asked"(session, { id, questions }) {
      return ask(session, id, { tool_name: "question", tool_input: { questions } }, true, (said) =>
        post(`/question/${id}/reply`, said),
      );
    },
    "permission.replied": closed,
    "question.replied": closed,
    "question.rejected": closed,
  };

  /** A socket that only this user can reach. It takes one line, {session, text}, and says how that went. */
  function listen() {
    if (inbox || closing) return;
    try {
      const folder = fs.mkdtempSync(join(tmpdir(), "taskwarden-"));
      const server = createServer((line) => {
        let heard = "";
        line.setEncoding("utf8").on("error", ignore);
        line.on("data", (piece) => {
          heard += piece;
          if (heard.endsWith("\n")) prompt(heard).then(() => line.end("ok"), (error) => line.end(String(error)));
        });
      });
      inbox = { folder, server, path: join(folder, "inbox") };
      server.on("error", ignore).listen(inbox.path).unref();
    } catch {
      // It is still watched, but cannot be woken.
    }
  }

  async function prompt(line) {
    const { session: id, text } = JSON.parse(line);
    // Left out, these would be the defaults, which may allow more.
    const { agent, model } = sessions.get(id);
    const body = { agent, model, variant: model?.variant, parts: [{ type: "text", text }] };
    const { error } = await client.session.promptAsync({ path: { id }, body });
    if (error) throw new Error(JSON.stringify(error));
  }

  /** A throw in a hook would fail the user's prompt or tool. */
  const safely = (hook) => async (input, output) => {
    try {
      return await hook(input, output);
    } catch {
      return undefined;
    }
  };

  await safely(spareTheWait)();
  return {
    event: safely(({ event: { type, properties } }) => {
      const id = properties.sessionID ?? properties.info?.sessionID ?? properties.part?.sessionID;
      if (type === "session.created") later(() => known(properties.info.id, properties.info));
      if (!id || !Object.hasOwn(events, type)) return;
      const facts = copied(properties);
      later(async () => events[type](await known(id), facts));
    }),
    "chat.message": safely(({ sessionID }, { message: { agent, model }, parts }) => {
      const texts = parts.filter((part) => part.type === "text");
      const typed = texts.filter((part) => !part.synthetic);
      const text = (typed.length ? typed : texts).map((part) => part.text).join("\n");
      const prompt = { prompt: text, automatic: texts.length > 0 && !typed.length, agent, model };
      later(async () => Object.assign(await known(sessionID), { prompt, agent, model }));
    }),
    "tool.execute.before": safely(({ tool, sessionID, callID }, { args }) => {
      later(async () => {
        const session = await known(sessionID);
        session.calls.set(callID, { tool_name: tool, tool_input: args });
        await send(session, "PreToolUse", { tool_name: tool, tool_use_id: callID, tool_input: args });
      });
    }),
    "shell.env": safely(({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessions.get(sessionID)?.root ?? sessionID;
    }),
    dispose: safely(async () => {
      closing = true;
      const reason = closedByHand() ? "prompt_input_exit" : "other";
      later(async () => {
        for (const { child } of requests.values()) child?.kill();
        const roots = [...sessions.values()].filter((one) => one.reported && one.root === one.id);
        for (const session of roots) if (session.error) await end(session);
        await Promise.all(roots.map((session) => send(session, "SessionEnd", { reason })));
      });
      await within(EXIT_MS, queue);
      inbox?.server.close();
      if (inbox) fs.rmSync(inbox.folder, { recursive: true, force: true });
    }),
  };
};
