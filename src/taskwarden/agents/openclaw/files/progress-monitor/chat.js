// Takes chat messages that start with "tw" away from OpenClaw's agent, and leaves them in taskwarden's inbox.
// Whether the sender is paired, and what the words mean, is for the daemon to judge.
import { constants } from "node:fs";
import { mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";

const TEXT_LIMIT = 20000;
const INBOX_LIMIT = 1000;
const ARRIVAL_LIMIT = 100;
const NOT_RUNNING = "taskwarden is not running, so nothing has been done yet.\ntaskwarden 未运行，消息尚未处理。";
const NOT_STORED = "taskwarden could not take this message.\ntaskwarden 未能接收这条消息。";
const TOO_LONG = "taskwarden takes at most 20,000 characters.\ntaskwarden 最多接收 20,000 个字符。";

const OURS = /^[/／]?[tｔ][wｗ]\s+\S/i;
const MENTION = /^(@\S+|<@[^\s>]+>)\s+/;
// Greedy, so that nothing in the quoted text can pass for the end of the quote.
const QUOTE = /^\[(Replying to|Quot|引用).*\][ \t]*\n\s*/is;
// OpenClaw turns a press on a button into a message from the presser, whose text an agent may have chosen.
// Only the id tells it from one that was typed.
const TYPED_ID = { feishu: /^om_[\w-]+$/, telegram: /^\d{1,10}$/ };
const KINDS = {
  feishu: ["user:", "chat:"],
  slack: ["user:", "channel:"],
  discord: ["user:", "channel:"],
  mattermost: ["user:", "channel:"],
  dingtalk: ["", "group:"],
  wecom: ["", "group:"],
};

// OpenClaw may load this module more than once.
const shared = (globalThis[Symbol.for("taskwarden.chat")] ??= { arrivals: new Map(), stored: 0 });

const string = (value) => (["string", "number"].includes(typeof value) ? String(value) : "");
const serviceOf = (channel) => string(channel).toLowerCase().replace(/^lark$/, "feishu");
const arrivalKey = (event, ctx) => JSON.stringify([ctx.channelId, ctx.accountId, event.senderId, event.messageId]);

/** What the person typed, if it is for us. */
function ourText(content) {
  const text = string(content).trim().replace(QUOTE, "").replace(MENTION, "");
  return OURS.test(text) ? text : "";
}

/** `message_received` comes first, and alone tells the sender's name and the way by which a message came in. */
export function noteArrival(event, ctx) {
  if (!ourText(event.content)) return;
  const { provider, senderName } = event.metadata ?? {};
  shared.arrivals.set(arrivalKey(event, ctx), { provider, name: senderName });
  if (shared.arrivals.size > ARRIVAL_LIMIT) shared.arrivals.delete(shared.arrivals.keys().next().value);
}

/** The fields of taskwarden's `Heard`, if a person typed this in a chat and it is for us. */
function heard(event, ctx) {
  const text = ourText(event.content);
  if (!text) return null;
  const [service, sender, messageId] = [serviceOf(event.channel), string(event.senderId), string(event.messageId)];
  if (!service || service === "webchat" || !sender || !(TYPED_ID[service] ?? /./).test(messageId)) return null;
  // A client of the gateway, such as an agent's command, can name any channel as its message's origin.
  const { provider = service, name } = shared.arrivals.get(arrivalKey(event, ctx)) ?? {};
  if (serviceOf(provider) !== service) return null;
  const [person, group] = KINDS[service] ?? ["", ""];
  const room = string(ctx.conversationId).replace(/^(chat|channel|group):|:(topic|thread|sender):.*/g, "");
  // Telegram numbers the messages of each chat separately.
  const whole = (id) => (id && service === "telegram" ? `${room}:${id}` : id);
  return {
    service,
    id: whole(messageId),
    sender: person + sender,
    at: Number.isFinite(event.timestamp) ? event.timestamp / 1000 : 0,
    name: string(name).slice(0, 200),
    chat: event.isGroup ? group + room : "",
    text,
    pressed: "",
    quoted: whole(string(event.replyToId)),
    account: string(ctx.accountId),
  };
}

async function withFile(path, flags, use) {
  const file = await open(path, flags, 0o600);
  try {
    await use(file);
  } finally {
    await file.close();
  }
}

async function store(inbox, message) {
  const name = `chat.${Date.now()}-${String(shared.stored++).padStart(9, "0")}-${process.pid}`;
  await mkdir(inbox, { recursive: true, mode: 0o700 });
  if ((await readdir(inbox)).length >= INBOX_LIMIT) throw new Error(`nothing empties ${inbox}`);
  const draft = join(inbox, `.${name}`);
  try {
    await withFile(draft, "wx", (file) => file.writeFile(JSON.stringify(message)).then(() => file.sync()));
    await rename(draft, join(inbox, name));
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  // The daemon may have it by now, so a folder that cannot be synced is no failure.
  await withFile(inbox, "r", (folder) => folder.sync()).catch(() => {});
}

/** Whether a daemon runs: the pipe opens only while one reads it. */
async function wakeDaemon(home) {
  const flags = constants.O_WRONLY | constants.O_NONBLOCK;
  try {
    await withFile(join(home, "daemon.pipe"), flags, (pipe) => pipe.write("."));
    return true;
  } catch (error) {
    return error.code === "EAGAIN"; // a full pipe will wake it just as well
  }
}

/** The answer to `before_dispatch`. A message for us stays claimed whatever fails, or the agent would get it. */
export function claim(event, ctx, home, warn) {
  const message = heard(event, ctx);
  if (!message) return undefined;
  if ([...message.text].length > TEXT_LIMIT) return { handled: true, text: TOO_LONG };
  return store(join(home, "inbox"), message).then(
    async () => ((await wakeDaemon(home)) ? { handled: true } : { handled: true, text: NOT_RUNNING }),
    (error) => {
      warn(`progress-monitor could not store a chat message: ${error.message}`);
      return { handled: true, text: NOT_STORED };
    },
  );
}
