// Stands in for `osascript -l JavaScript FILE ARG...`. It runs the real script, and asks the test for
// whatever that wants of Safari: one JSON line on stdout, answered by one on stdin.
const fs = require("fs");
const [file, ...argv] = process.argv.slice(4);

function ask(question) {
  fs.writeFileSync(1, JSON.stringify(question) + "\n");
  const bytes = [], byte = Buffer.alloc(1);
  while (fs.readSync(0, byte) && byte[0] !== 10) bytes.push(byte[0]);
  return JSON.parse(Buffer.from(bytes));
}

const tab = ({ id, title, url }) => ({ id, name: () => title, url: () => url });
const safari = {
  running: () => true,
  windows: () => [{ tabs: () => null }, { tabs: () => ask({ tabs: true }).map(tab) }],
  doJavaScript: (script, where) => ask({ script, tab: where.in.id }),
};
const delay = (seconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, seconds * 200);
const globals = { Application: (name) => ({ Safari: safari })[name], delay, argv };
const result = require("vm").runInNewContext(`${fs.readFileSync(file)}\nrun(argv)`, globals);
fs.writeFileSync(1, JSON.stringify({ result }) + "\n");
