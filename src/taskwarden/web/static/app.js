// Keeps the page current, and sends its buttons to the API. The server renders all text.
"use strict";

const POLL_MS = 2000;
const SLOW_POLL_MS = 15000;
// After these refusals, what the page shows must go: the token is revoked, or the task deleted.
const LASTING = [401, 403, 404];
// A finger that is on its way cannot be called back at once.
const STEADY_MS = 1500;
// How long a row keeps its place after the pointer was last on it. A parked mouse must not freeze the page.
const HOLD_MS = 3000;
const root = document.documentElement;
const $ = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The link's token moves out of the address bar, into storage that only this origin can read.
const address = new URL(location);
if (address.searchParams.has("token")) {
  if ("signsIn" in root.dataset) localStorage.setItem("token", address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

const authorization = () => `Bearer ${localStorage.getItem("token")}`;
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// A navigation cannot carry the token, so the server has refused it, and the page is asked for again.
// The request blocks on purpose: a browser scrolls to an anchor, or back to where the reader was, only if
// the content is there when loading ends.
function unlock() {
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader("Authorization", authorization());
  request.send();
  const page = parse(request.responseText);
  $("main").replaceWith(page.querySelector("main") ?? $("main"));
  document.title = page.title;
}

if ("locked" in root.dataset) {
  try {
    if (localStorage.getItem("token")) unlock();
  } catch {
    $("#offline").hidden = false;
  }
  delete root.dataset.locked;
}

const keyOf = (node) => node.id || node.dataset?.key || "";
// What the reader or this script has set, and the server knows nothing of.
const OURS = ["open", "aria-busy"];

// Changes only what differs, so that focus, selection, scrolling and open details survive.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || keyOf(old) !== keyOf(fresh)) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of old.getAttributeNames()) {
    if (!OURS.includes(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!OURS.includes(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  const kept = new Set(wanted.map(keyOf));
  for (const child of [...old.children]) if (keyOf(child) && !kept.has(keyOf(child))) child.remove();
  const known = new Map([...old.children].map((child) => [keyOf(child), child]));
  wanted.forEach((node, index) => {
    let here = old.childNodes[index] ?? null;
    const twin = keyOf(node) ? known.get(keyOf(node)) : here && !keyOf(here) && here;
    // Moving an element would take its focus, so what stands before it goes instead.
    while (twin && here && twin !== here && !keyOf(here)) {
      here.remove();
      here = old.childNodes[index];
    }
    if (!twin) return old.insertBefore(node, here);
    if (twin !== here) old.insertBefore(twin, here);
    morph(twin, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

// Buttons are not `disabled`, which would take the focus from them.
function close(element) {
  element.classList.add("closed");
  for (const input of all("input", element)) input.disabled = true;
  for (const button of all("[data-post]", element)) button.ariaDisabled = "true";
}

// Adds to a fresh page what must not vanish from the old one: a draft, and a closed question whose going
// would pull an open one into its place.
function carryOver(page) {
  let next = all(".question", page).find(({ id }) => !document.getElementById(id)) ?? null;
  for (const card of all(".question").reverse()) {
    const box = card.querySelector("textarea");
    let twin = page.getElementById(card.id);
    if (!twin && (box?.value || (next && !document.hidden))) {
      twin = card.cloneNode(true);
      close(twin);
      page.getElementById("questions").insertBefore(twin, next);
    } else if (twin && box?.value && !page.getElementById(box.id)) {
      twin.append(box.cloneNode(true));
    }
    next = twin ?? next;
  }
}

const requestOf = ({ dataset }) => `${dataset.post} ${dataset.body}`;
const unsteadyAt = new WeakMap();
function unsteady(button) {
  unsteadyAt.set(button, Date.now());
  button.animate({ opacity: [0.4, 0.4] }, STEADY_MS);
}

// A button that `change` brings in, shifts or gives another meaning takes no press for a moment. If the
// focused one goes, the focus moves to its task's new row.
function rearrange(change) {
  const stand = (button) => ({ ...button.getBoundingClientRect().toJSON(), request: requestOf(button) });
  const before = new Map(all("[data-post]").map((button) => [button, stand(button)]));
  const focused = document.activeElement;
  const href = focused.closest(".row, .question")?.querySelector("a")?.href;
  change();
  for (const button of all("[data-post]")) {
    const [was, now] = [before.get(button), stand(button)];
    if (was?.request !== now.request || Math.hypot(was.x - now.x, was.y - now.y) >= 4) unsteady(button);
  }
  if (focused === document.activeElement) return;
  const heir = focused.isConnected ? focused : all("main a").find((link) => link.href === href);
  (heir ?? $("main")).focus({ preventScroll: true });
}

let pointer = { row: null, at: 0 };
for (const type of ["pointermove", "pointerdown"]) {
  document.addEventListener(type, ({ target }) => (pointer = { row: target.closest?.(".rows > [id]"), at: Date.now() }));
}

// An update that would move the row under the pointer waits, and changes only that row meanwhile.
function update(page) {
  const { row, at } = pointer;
  const above = (one) => {
    const ids = all("main [id]", one.ownerDocument).map(({ id }) => id);
    return String(ids.slice(0, ids.indexOf(one.id)));
  };
  if (row?.isConnected && Date.now() - at < HOLD_MS) {
    const twin = page.getElementById(row.id);
    if (!twin) return close(row);
    if (above(twin) !== above(row)) return morph(row, twin);
  }
  carryOver(page);
  morph($("main"), page.querySelector("main"));
}

const isLive = () => "live" in $("main").dataset;
let timer;
let latest = 0;
// A page that does not change still asks whether its token holds.
async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  try {
    const headers = { Authorization: authorization() };
    const reply = await fetch(isLive() ? location.href : "/api", { headers, signal: AbortSignal.timeout(10000) });
    if (!reply.ok && !LASTING.includes(reply.status)) throw new Error(reply.statusText);
    const text = await reply.text();
    if (mine !== latest) return;
    if (!reply.ok) return location.reload();
    if (isLive()) {
      const page = parse(text);
      rearrange(() => update(page));
      document.title = page.title;
    }
    $("#offline").hidden = true;
  } catch {
    if (mine !== latest) return;
    $("#offline").hidden = false;
  }
  schedule();
}

function schedule() {
  if ("refused" in $("main").dataset) return;
  timer = setTimeout(refresh, isLive() && !document.hidden ? POLL_MS : SLOW_POLL_MS);
}

let toastTimer;
function toast(text, { failed = false, ms = failed ? 10000 : 4000 } = {}) {
  Object.assign($("#toast"), { textContent: text, hidden: false, className: failed ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), ms);
}

function bodyOf(button) {
  const { body, sends } = button.dataset;
  const card = button.closest(".question");
  if (sends === "text") return JSON.stringify({ text: card.querySelector("textarea").value });
  if (sends === "chosen") return JSON.stringify({ chosen: all(":checked", card).map(({ value }) => value) });
  return body;
}

const underWay = new Set();
let actedAt = 0;
async function act(button) {
  const { post, sends, doing, done, confirm: question } = button.dataset;
  const card = button.closest(".answers")?.closest(".question");
  const request = requestOf(button);
  if (button.ariaDisabled || button.ariaBusy || underWay.has(request)) return;
  if (Date.now() - unsteadyAt.get(button) < STEADY_MS) {
    // The second half of a double press must not hide how the first went.
    if (Date.now() - actedAt >= STEADY_MS) toast($("main").dataset.moved, { failed: true });
    return;
  }
  if (sends === "chosen" && !all("input", card).every((input) => input.reportValidity())) return;
  if (question && !confirm(question)) return;
  underWay.add(request);
  button.ariaBusy = "true";
  if (doing) toast(doing, { ms: 120000 });
  try {
    const options = { method: "POST", headers: { Authorization: authorization() }, body: bodyOf(button) };
    const answer = await (await fetch(`${post}?exact=1&lang=${root.lang}`, options)).json();
    if (answer.ok && card) card.querySelector("textarea").value = "";
    toast(answer.ok ? done : answer.error, { failed: !answer.ok });
  } catch {
    toast($("main").dataset.unanswered, { failed: true });
  }
  await refresh();
  underWay.delete(request);
  button.ariaBusy = null;
  actedAt = Date.now();
  unsteady(button);
}

// What a mouse would show by hovering.
function tooltipOf(element) {
  if (!element || element.matches("a, button, summary, body")) return "";
  const own = element.getAttribute("title") ?? element.querySelector(":scope > title")?.textContent;
  return own ?? tooltipOf(element.parentElement);
}

function remember(name, value) {
  document.cookie = `taskwarden_${name}=${value}; Max-Age=31536000; Path=/; SameSite=Lax`;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.post) act(button);
  if (!button && tooltipOf(target)) toast(tooltipOf(target));
  if (button?.matches("[data-dismiss]")) rearrange(() => button.closest(".question").remove());
  if (button?.id === "language") {
    remember("language", button.value);
    address.searchParams.delete("lang");
    history.replaceState(null, "", address);
    location.reload();
  }
  if (button?.id === "theme") {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    remember("theme", (root.dataset.theme = dark ? "light" : "dark"));
  }
});

// A choice takes effect at once, except by keyboard, where each arrow key would load a page.
let byKeyboard = false;
document.addEventListener("keydown", () => (byKeyboard = true));
document.addEventListener("pointerdown", () => (byKeyboard = false));
document.addEventListener("change", ({ target }) => target.matches("select") && !byKeyboard && target.form.submit());
// After Back, a browser puts into a form what was last entered, which is not what the list shows.
addEventListener("pageshow", () => all("form").forEach((form) => form.reset()));
document.addEventListener("visibilitychange", () => !document.hidden && !("refused" in $("main").dataset) && refresh());
schedule();
