// Forwards what OpenClaw says about subagents and background commands to taskwarden's spool.
// It judges nothing. A hook only queues a reference; copying and writing happen after the hook has returned.
import { createHash } from "node:crypto";
import { readlinkSync } from "node:fs";
import { mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { claim, noteArrival } from "./chat.js";

const BOUND_HOME = ""; // written in by `taskwarden setup openclaw`
const LANGUAGE = "en"; // likewise
const TEXT_LIMIT = 8000;
const LIST_LIMIT = 100;
const DEPTH_LIMIT = 8;
const QUEUE_LIMIT = 5000;
const SPOOL_LIMIT = 50000;
const FLUSH_MS = 25;
const RETRY_MS = 5000;
const PULSE_MS = 1000;
const POLL_MS = 1000;
const UNREAD_MS = 300000;
const LEAST_UNREAD_MS = 60000;
const DEFAULT_SLOTS = 8;
const UNWATCHED = {
  en:
    "[taskwarden] Its daemon is not running, so nobody will notice if the work that you started stalls or fails. " +
    "Check on that work yourself, and ask the user to run `taskwarden setup service`.",
  zh:
    "[taskwarden] 守护进程没有运行，你发起的工作即使停滞或失败也不会有人发现。" +
    "请自己留意这些工作，并请用户运行 `taskwarden setup service`。",
}[LANGUAGE];
const STREAMS = new Set(["assistant", "thinking", "tool", "command_output", "compaction", "acp"]);

// OpenClaw registers a plugin several times in one process, and again when its settings change.
const shared = (globalThis[Symbol.for("taskwarden.progress-monitor")] ??= {
  api: null,
  startedAt: Date.now(),
  serving: false, // this process is the gateway, not some other `openclaw` command
  queue: [],
  writing: Promise.resolve(),
  written: 0,
  warned: false,
  lastChat: "",
  flushTimer: null,
  pollTimer: null,
  unwatched: false, // a session has been told that nothing reads the spool
  unsubscribe: null,
  children: new Set(), // session keys of running children
  pulses: new Map(), // session key -> time of its last forwarded pulse
  commands: new Map(), // run id of a background command -> the session that owns it
});

const settings = () => shared.api.pluginConfig ?? {};
const home = () => BOUND_HOME || process.env.TASKWARDEN_HOME || join(homedir(), ".taskwarden");
const isChild = (key) => shared.children.has(key) || /:(subagent|acp):/.test(key ?? "");

/** A throw in `before_tool_call` would block the user's tool. */
const safely = (handler) => (event, ctx) => {
  try {
    return handler(event ?? {}, ctx ?? {});
  } catch {
    return undefined;
  }
};

/** A bounded copy. A cut text ends in a hash of the whole, so that different outputs stay different. */
function trim(value, depth = 0) {
  if (typeof value === "string" && value.length > TEXT_LIMIT) {
    const hash = createHash("sha1").update(value).digest("hex");
    return `${value.slice(0, TEXT_LIMIT)} [${value.length} chars, ${hash}]`;
  }
  if (typeof value === "bigint") return String(value);
  if (value === null || typeof value !== "object") return value;
  if (depth >= DEPTH_LIMIT) return null;
  if (Array.isArray(value)) return value.slice(0, LIST_LIMIT).map((item) => trim(item, depth + 1));
  const entries = Object.entries(value).slice(0, LIST_LIMIT);
  return Object.fromEntries(entries.map(([key, item]) => [key, trim(item, depth + 1)]));
}

function serialise(record) {
  try {
    return [JSON.stringify(trim(record))];
  } catch {
    return [];
  }
}

function forward(hook, event, ctx = {}) {
  const { sessionKey, requesterSessionKey, workspaceDir } = ctx;
  if (shared.queue.length < QUEUE_LIMIT) {
    shared.queue.push({ at: Date.now(), hook, event, ctx: { sessionKey, requesterSessionKey, workspaceDir } });
  }
  shared.flushTimer ??= setTimeout(flush, FLUSH_MS);
}

function flush() {
  clearTimeout(shared.flushTimer);
  shared.flushTimer = null;
  shared.writing = shared.writing.then(write).catch(
    safely((error) => {
      shared.flushTimer ??= setTimeout(flush, RETRY_MS).unref();
      if (!shared.warned) shared.api.logger.warn(`progress-monitor cannot reach taskwarden: ${error.message}`);
      shared.warned = true;
    }),
  );
  return shared.writing;
}

/** One spool file: a line about the gateway, then a line per event. Events stay queued until it is in place. */
async function write() {
  const count = shared.queue.length;
  if (!count) return;
  const spool = join(home(), "spool");
  await mkdir(spool, { recursive: true, mode: 0o700 });
  if (shared.written % 100 === 0 && (await readdir(spool)).length >= SPOOL_LIMIT) {
    throw new Error(`nothing empties ${spool}; run "taskwarden doctor"`);
  }
  // In a container, process ids mean nothing to a daemon outside it.
  const pidNamespace = safely(() => readlinkSync("/proc/self/ns/pid"))();
  const gateway = { pid: process.pid, pidNamespace, startedAt: shared.startedAt, serving: shared.serving };
  const { DEFAULT_NOTIFY_USER, SIGNAL_DIR, TASK_TRACE_DIR, HOME } = process.env;
  const env = { DEFAULT_NOTIFY_USER, SIGNAL_DIR, TASK_TRACE_DIR, HOME };
  const config = safely(() => shared.api.runtime.config.current())() ?? shared.api.config;
  const slots = config?.agents?.defaults?.subagents?.maxConcurrent ?? DEFAULT_SLOTS;
  const lines = [{ gateway, env, slots, settings: settings() }, ...shared.queue.slice(0, count)].flatMap(serialise);
  const name = `openclaw.${Date.now()}-${String(shared.written).padStart(9, "0")}-${process.pid}`;
  await writeFile(join(spool, `.${name}`), `${lines.join("\n")}\n`, { mode: 0o600 });
  await rename(join(spool, `.${name}`), join(spool, name));
  shared.queue.splice(0, count);
  shared.written += 1;
  shared.warned = false;
}

/** We cannot start the daemon, as after a reboot. If work begins and none reads of it, say so, once. */
function expectReader(sessionKey) {
  if (!sessionKey || isChild(sessionKey)) return;
  const patience = Math.max(settings().staleTimeoutMs ?? UNREAD_MS, LEAST_UNREAD_MS);
  setTimeout(() => checkReader(sessionKey, patience).catch(() => {}), patience).unref();
}

async function checkReader(sessionKey, patience) {
  const names = await readdir(join(home(), "spool")).catch(() => []);
  const times = [...names.map((name) => /^openclaw\.(\d+)/.exec(name)?.[1]), shared.queue[0]?.at];
  const told = shared.unwatched;
  shared.unwatched = times.some((at) => Date.now() - at > patience / 2);
  if (told || !shared.unwatched) return;
  const { logger, runtime } = shared.api;
  logger.warn(UNWATCHED);
  runtime.system.enqueueSystemEvent(UNWATCHED, { sessionKey });
  runtime.system.requestHeartbeat({ source: "hook", intent: "immediate", reason: "hook:taskwarden", sessionKey });
}

/** Streams only show that a child is alive, so one event in a while is enough, and none of its text. */
function pulse(sessionKey) {
  if (!isChild(sessionKey)) return;
  const { staleTimeoutMs = Infinity, claudeStaleTimeoutMs = Infinity } = settings();
  const gap = Math.min(PULSE_MS, staleTimeoutMs / 5, claudeStaleTimeoutMs / 5);
  if (Date.now() - (shared.pulses.get(sessionKey) ?? 0) < gap) return;
  shared.pulses.set(sessionKey, Date.now());
  forward("pulse", {}, { sessionKey });
}

function onBusEvent({ runId, sessionKey, stream, data }) {
  const phase = stream === "lifecycle" && data.phase;
  if (!isChild(sessionKey)) {
    if (phase === "start") forward("turn", {}, { sessionKey });
  } else if (["start", "end", "error"].includes(phase) || (stream === "acp" && data.eventType === "tool_call")) {
    forward("onAgentEvent", { runId, stream, data }, { sessionKey });
  } else if (STREAMS.has(stream) && !data?.isError && data?.status !== "failed") {
    pulse(sessionKey);
  }
}

function listen(api) {
  shared.unsubscribe?.();
  shared.api = api;
  shared.unsubscribe = api.runtime?.events?.onAgentEvent?.(safely(onBusEvent));
}

/** No event marks the end of a background command, so ask OpenClaw's ledger while one runs. */
async function poll() {
  for (const [runId, sessionKey] of shared.commands) {
    try {
      const row = await shared.api.runtime.tasks.async.runs.bindSession({ sessionKey }).resolve(runId);
      if (row?.status === "running" || row?.status === "queued") continue;
      if (row) forward("ledger", row);
    } catch {
      // taskwarden reads the ledger as well, only less often.
    }
    shared.commands.delete(runId);
  }
  shared.pollTimer = shared.commands.size ? setTimeout(poll, POLL_MS).unref() : null;
}

function beforeTool(event, ctx) {
  // A deferred tool fires twice: as `tool_call`, then under its own name.
  if (event.toolName !== "tool_call" && isChild(ctx.sessionKey)) forward("before_tool_call", event, ctx);
}

function afterTool(event, ctx) {
  const { toolName, result } = event;
  const background = toolName === "exec" && result?.details?.status === "running";
  if (background) {
    shared.commands.set(`exec:${result.details.sessionId}`, ctx.sessionKey);
    shared.pollTimer ??= setTimeout(poll, POLL_MS).unref();
  }
  if (background || toolName === "sessions_spawn") expectReader(ctx.sessionKey);
  const concernsTask = background || toolName === "sessions_spawn" || toolName === "process";
  if (concernsTask || (toolName !== "tool_call" && isChild(ctx.sessionKey))) forward("after_tool_call", event, ctx);
}

const hooks = {
  before_tool_call: beforeTool,
  after_tool_call: afterTool,
  model_call_started: (event, ctx) => pulse(ctx.sessionKey ?? event.sessionKey),
  model_call_ended(event, ctx) {
    if (event.outcome === "completed") pulse(ctx.sessionKey ?? event.sessionKey);
  },
  subagent_progress(event, ctx) {
    if (event.phase === "started") shared.children.add(event.childSessionKey);
    forward("subagent_progress", event, ctx);
  },
  subagent_spawned(event, ctx) {
    shared.children.add(event.childSessionKey);
    forward("subagent_spawned", event, ctx);
  },
  subagent_ended(event, ctx) {
    shared.children.delete(event.targetSessionKey);
    shared.pulses.delete(event.targetSessionKey);
    forward("subagent_ended", event, ctx);
  },
  message_received: noteArrival,
  before_dispatch: (event, ctx) => claim(event, ctx, home(), safely((text) => shared.api.logger.warn(text))),
  gateway_start(event, ctx) {
    shared.serving = true;
    forward("gateway_start", event, ctx);
  },
  gateway_stop(event) {
    forward("gateway_stop", event);
    return flush();
  },
  // An agent's own `taskwarden init` then knows who asked, and writes to the same store.
  resolve_exec_env({ sessionKey, host }, { messageProvider, channelId }) {
    if (!sessionKey) return undefined;
    const chat = `${sessionKey} ${messageProvider} ${channelId}`;
    if (channelId && chat !== shared.lastChat && !isChild(sessionKey)) {
      shared.lastChat = chat;
      forward("origin", { channel: messageProvider, to: channelId }, { sessionKey });
    }
    return { TASKWARDEN_REQUESTER: sessionKey, ...(host === "gateway" && { TASKWARDEN_HOME: home() }) };
  },
};

export default {
  id: "progress-monitor",
  register(api) {
    if (!shared.api) safely(listen)(api);
    for (const [name, handler] of Object.entries(hooks)) api.on(name, safely(handler));
    api.registerService?.({
      id: "progress-monitor",
      start: () => safely(listen)(api),
      stop: flush,
    });
    // `taskwarden doctor` sends a token through here and looks for it at the other end.
    api.registerGatewayMethod?.(
      "progress-monitor.ping",
      async ({ params, respond }) => {
        forward("ping", { token: params?.token });
        await flush();
        respond(true, { home: home() });
      },
      { scope: "operator.read" },
    );
  },
};
