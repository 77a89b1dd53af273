// Keeps the page current, and sends its buttons to the API. The server renders all text.
"use strict";

const POLL_MS = 2000;
const HIDDEN_POLL_MS = 15000;
// A finger that is on its way cannot be called back at once.
const STEADY_MS = 1500;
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

// Changes only what differs, so that focus, selection, scrolling and open details survive.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  const kept = new Set(wanted.map((node) => node.id));
  for (const child of [...old.children]) if (child.id && !kept.has(child.id)) child.remove();
  const known = new Map([...old.children].map((child) => [child.id, child]));
  wanted.forEach((node, index) => {
    let here = old.childNodes[index] ?? null;
    const twin = node.id ? known.get(node.id) : here && !here.id && here;
    // Moving an element would take its focus, so what stands before it goes instead.
    while (twin && here && twin !== here && !here.id) {
      here.remove();
      here = old.childNodes[index];
    }
    if (!twin) return old.insertBefore(node, here);
    if (twin !== here) old.insertBefore(twin, here);
    morph(twin, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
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
      twin.classList.add("closed");
      for (const control of all("input, [data-post]", twin)) control.disabled = true;
      page.getElementById("questions").insertBefore(twin, next);
    } else if (twin && box?.value && !page.getElementById(box.id)) {
      twin.append(box.cloneNode(true));
    }
    next = twin ?? next;
  }
}

// A button of a question that `change` brings in or shifts takes no press for a moment.
const movedAt = new WeakMap();
function noteMoves(change) {
  const places = () => new Map(all(".answers button").map((one) => [one, one.getBoundingClientRect()]));
  const before = places();
  change();
  for (const [button, { x, y }] of places()) {
    const was = before.get(button);
    if (was && Math.hypot(was.x - x, was.y - y) < 4) continue;
    movedAt.set(button, Date.now());
    button.animate({ opacity: [0.3, 0.3, 1], offset: [0, 0.9, 1] }, STEADY_MS);
  }
}

let timer;
let latest = 0;
async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  try {
    const headers = { Authorization: authorization() };
    const reply = await fetch(location.href, { headers, signal: AbortSignal.timeout(10000) });
    if (!reply.ok) throw new Error(reply.statusText);
    const page = parse(await reply.text());
    if (mine !== latest) return;
    carryOver(page);
    noteMoves(() => morph($("main"), page.querySelector("main")));
    document.title = page.title;
    $("#offline").hidden = true;
  } catch {
    if (mine !== latest) return;
    $("#offline").hidden = false;
  }
  schedule();
}

function schedule() {
  if ("live" in $("main").dataset) timer = setTimeout(refresh, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
}

let toastTimer;
function toast(text, failed) {
  Object.assign($("#toast"), { textContent: text, hidden: false, className: failed ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), failed ? 10000 : 3000);
}

function bodyOf(button) {
  const { body, sends } = button.dataset;
  const card = button.closest(".question");
  if (sends === "text") return JSON.stringify({ text: card.querySelector("textarea").value });
  if (sends === "chosen") return JSON.stringify({ chosen: all(":checked", card).map(({ value }) => value) });
  return body;
}

async function act(button) {
  const { post, sends, done, confirm: question } = button.dataset;
  const card = button.closest(".answers")?.closest(".question");
  if (Date.now() - movedAt.get(button) < STEADY_MS) return toast($("#questions").dataset.moved, true);
  if (sends === "chosen" && !all("input", card).every((input) => input.reportValidity())) return;
  if (question && !confirm(question)) return;
  button.disabled = true;
  try {
    const headers = { Authorization: authorization() };
    const answer = await (await fetch(post, { method: "POST", headers, body: bodyOf(button) })).json();
    if (answer.ok && card) card.querySelector("textarea").value = "";
    toast(answer.ok ? done : answer.error, !answer.ok);
  } catch {
    toast($("#offline").textContent, true);
  }
  await refresh();
  button.disabled = Boolean(button.closest(".closed"));
}

function remember(name, value) {
  document.cookie = `taskwarden_${name}=${value}; Max-Age=31536000; Path=/; SameSite=Lax`;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.post) act(button);
  if (button?.matches("[data-dismiss]")) noteMoves(() => button.closest(".question").remove());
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
document.addEventListener("change", ({ target }) => target.matches("select") && target.form.submit());
document.addEventListener("visibilitychange", () => !document.hidden && "live" in $("main").dataset && refresh());
schedule();
