// Stands in for the gateway: loads the plugin and plays it the records on stdin, each at its own time.
// Usage: node host.mjs PLUGIN_INDEX_JS OPTIONS_JSON. Prints what the hooks returned and what was logged.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { settings = {}, ledger = {}, linger = 0, speed = 1 } = JSON.parse(process.argv[3] ?? "{}");
const hooks = {};
const listeners = new Set();
const report = { returned: [], warnings: [], lookups: 0, events: [] };
const resolve = async (runId) => (report.lookups++, ledger[runId]?.shift());
const api = {
  pluginConfig: settings,
  logger: { warn: (text) => report.warnings.push(text) },
  on: (name, handler) => (hooks[name] = handler),
  registerService: (service) => service.start(),
  runtime: {
    events: { onAgentEvent: (listener) => (listeners.add(listener), () => listeners.delete(listener)) },
    system: { enqueueSystemEvent: (text, to) => report.events.push({ text, ...to }), requestHeartbeat() {} },
    tasks: { async: { runs: { bindSession: () => ({ resolve }) } } },
  },
};
const later = setTimeout;
globalThis.setTimeout = (act, ms) => later(act, ms / speed);
const plugin = (await import(pathToFileURL(process.argv[2]))).default;
plugin.register(api);
plugin.register(api);

const circular = (key, value) => (value === "<circular>" ? ((value = {}), (value.self = value)) : value);
for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const { at, hook, event, ctx } = JSON.parse(line, circular);
  Date.now = () => at;
  if (hook === "wait") await new Promise((done) => later(done, event));
  else if (hook === "onAgentEvent") listeners.forEach((listener) => listener(event));
  else report.returned.push((await hooks[hook]?.(event, ctx)) ?? null);
}
await new Promise((done) => later(done, linger));
process.on("exit", () => console.log(JSON.stringify(report)));
