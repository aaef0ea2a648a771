"use strict";

const ROW_PX = 60;
const SPARE_ROWS = 10;
const PREVIEW_CHARS = 160;
const DOTS = 8;

const $ = (selector) => document.querySelector(selector);
const log = JSON.parse($("#data").textContent);

// Strings become text nodes. Nothing on this page is ever parsed as HTML.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const count = new Intl.NumberFormat("en").format;
const share = (part, whole) => (whole ? `${Math.floor((100 * part) / whole)}%` : "0%");
const slug = (words) => words.replace(" ", "-");
const badge = (words) => make("span", `badge ${slug(words)}`, words);

function time(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 120e3) return `${(ms / 1e3).toFixed(1)} s`;
  return ms < 7200e3 ? `${(ms / 60e3).toFixed(1)} min` : `${(ms / 3600e3).toFixed(1)} h`;
}

function cost({ usage: { input, cached, output, thinking }, elapsed_ms }) {
  const thought = thinking ? ` (${count(thinking)} thinking)` : "";
  return `${count(input)} in · ${share(cached, input)} cached · ${count(output)} out${thought} · ${time(elapsed_ms)}`;
}

// The index: each call with its reviews and compaction, which count as part of it.

function withNested(call) {
  const nested = [call.compaction ?? [], call.attempts.flatMap((attempt) => attempt.reviews)].flat();
  return [call, ...nested.flatMap(withNested)];
}

const TAGS = {
  "prefix changed": ({ parts }) => parts.some((part) => part.changed_from),
  failed: ({ call }) => call.error !== null,
  rejected: ({ attempts }) => attempts.some((attempt) => attempt.mark === "rejected"),
  redone: ({ attempts }) => attempts.some((attempt) => attempt.redos.length),
  repaired: ({ attempts }) => attempts.some((attempt) => attempt.repairs.length),
  tools: ({ attempts }) => attempts.some((attempt) => attempt.mark === "tool work"),
  reviewed: ({ attempts }) => attempts.some((attempt) => attempt.reviews.length),
  compacted: ({ call }) => call.compaction?.error === null,
  replayed: ({ attempts }) => attempts.some((attempt) => attempt.replayed),
};

const entries = log.calls.map((call) => {
  const parts = withNested(call);
  const entry = { call, parts, attempts: parts.flatMap((part) => part.attempts) };
  return { ...entry, tags: Object.keys(TAGS).filter((tag) => TAGS[tag](entry)) };
});

function searchable({ parts, attempts }) {
  const texts = [
    parts.map((part) => [part.agent, part.key, part.model, part.prefix, part.input, part.error]),
    attempts.map(({ text, issues, repairs, redos, calls, results }) => [
      [text, issues, repairs],
      redos.map((redo) => [redo.path, redo.rejected, redo.issues]),
      calls.map((call) => [call.name, call.arguments]),
      results.map((result) => result.content),
    ]),
  ];
  return texts.flat(Infinity).join("\n").toLowerCase();
}

// One call in full.

function field(label, text, tone = "") {
  return text && make("div", `field ${tone}`, make("div", "label", label), make("pre", "", text));
}

const title = (call) => [
  make("bdi", call.agent === null ? "agent unnamed" : "agent", call.agent ?? "unnamed"),
  make("bdi", "key", call.key),
];

function prefixNotice({ changed_from: earlier, prefix }) {
  if (!earlier) return null;
  const link = make("button", "link", `call ${earlier.number}`);
  link.onclick = () => reveal(entries[earlier.number - 1]);
  return make("p", "notice", make("b", "", "The prefix changed"), " since ", link,
    `, from ${earlier.prefix.slice(0, 8)} to ${prefix.slice(0, 8)}. `,
    "The model, prompt, tools, schema or thinking differ, so the cached history was lost.");
}

function redoView({ path, rejected, issues, silent }) {
  const withoutPath = (issue) => (issue.startsWith(`${path}: `) ? issue.slice(path.length + 2) : issue);
  return make("div", "field redo", make("div", "label", "Redone"), make("div", "",
    make("div", "heading", make("bdi", "path", path || "the whole value"),
      make("span", "label", silent ? "in silence" : "after a correction")),
    rejected ? make("pre", "", make("del", "", rejected)) : make("pre", "unnamed", "was missing"),
    make("pre", "why", issues.map(withoutPath).join("\n"))));
}

function attemptView(attempt, index) {
  const redone = new Set(attempt.redos.map((redo) => redo.path)).size;
  return make("section", `attempt ${slug(attempt.mark)}`,
    make("div", "heading", make("h3", "", `Attempt ${index + 1}`), badge(attempt.mark),
      redone && make("span", "badge redone", `${count(redone)} value${redone === 1 ? "" : "s"} redone`),
      attempt.replayed && badge("replayed"), attempt.last_turn && badge("last turn"),
      attempt.afresh && badge("asked afresh"),
      make("span", "cost", cost(attempt))),
    attempt.redos.map(redoView),
    field("Reply", attempt.text, "reply"),
    attempt.calls.map((call) => field("Tool call", `${call.name} ${call.arguments}`, "tool")),
    attempt.results.map(({ name, content, failed }) =>
      field(failed ? "Tool error" : "Result", `${name}: ${content}`, failed ? "result fault" : "result")),
    field("Stop", attempt.stop, "stop fault"),
    field("Repairs", attempt.repairs.join("\n"), "repairs"),
    attempt.reviews.map((review) => nestedView("Review", review)),
    field("Issues", attempt.issues.join("\n"), "issues"),
    field("Correction", attempt.correction, "correction"));
}

// The style draws the labels, so that copying the input leaves them out.
function highlighted({ input, highlights }) {
  const pieces = highlights.map(({ start, end, paths }, index) => {
    const mark = make("mark", "", input.slice(start, end));
    mark.dataset.paths = paths.map((path) => path || "value").join(", ");
    return [input.slice(highlights[index - 1]?.end ?? 0, start), mark];
  });
  return [pieces, input.slice(highlights.at(-1)?.end ?? 0)];
}

function callView(call) {
  return [
    prefixNotice(call),
    call.compaction && nestedView("Compaction", call.compaction),
    field("Input", call.input && highlighted(call), "input"),
    field("Images", call.images.join(", ")),
    field("Fallbacks", call.fallbacks.join("\n")),
    call.attempts.map(attemptView),
    field("Error", call.error, "error fault"),
  ];
}

function nestedView(role, call) {
  const summary = make("summary", "heading", make("h3", "", role), "by", title(call),
    call.error !== null && badge("failed"), make("span", "cost", cost(call)));
  const details = make("details", `nested ${role.toLowerCase()}`, summary, callView(call));
  details.open = call.error !== null || call.changed_from !== null;
  return details;
}

function detailView({ call }) {
  const started = new Date(call.started_ms).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
  return make("div", "",
    make("div", "heading", make("h2", "", title(call)), make("span", "cost", cost(call))),
    make("p", "meta", `Call ${call.number} · `, make("bdi", "", call.model),
      ` · prefix ${call.prefix.slice(0, 8)} · ${started}`),
    callView(call));
}

// The list. Only the rows in view exist, so its cost does not grow with the log.

let shown = entries;
let selected;

function rowView(entry, index) {
  const { call, tags } = entry;
  const dots = call.attempts.slice(-DOTS).map(({ mark }) =>
    Object.assign(make("i", `dot ${slug(mark)}`), { title: mark }));
  const flags = tags.filter((tag) => ["prefix changed", "failed", "compacted", "replayed"].includes(tag));
  const { input, cached, output } = call.usage;
  const row = make("div", "row",
    make("span", "number", `${call.number}`),
    make("span", "title", title(call)),
    make("span", "marks", flags.map(badge), dots),
    make("bdi", "preview", call.input.slice(0, PREVIEW_CHARS)),
    make("span", "cost", `${count(input + output)} tok · ${share(cached, input)} · ${time(call.elapsed_ms)}`));
  row.style.top = `${index * ROW_PX}px`;
  return Object.assign(row, {
    id: `call-${call.number}`,
    role: "option",
    ariaSelected: entry === selected,
    ariaPosInSet: index + 1,
    ariaSetSize: shown.length,
    onclick: () => select(entry),
  });
}

function drawRows() {
  $("#rows").style.height = `${shown.length * ROW_PX}px`;
  const { scrollTop, clientHeight } = $("#list");
  const first = Math.max(0, Math.floor(scrollTop / ROW_PX) - SPARE_ROWS);
  const inView = shown.slice(first, first + Math.ceil(clientHeight / ROW_PX) + 2 * SPARE_ROWS);
  $("#rows").replaceChildren(...inView.map((entry, index) => rowView(entry, first + index)));
}

function select(entry) {
  selected = entry;
  const nothing = entries.length ? "No call matches." : "This log has no calls.";
  $("#detail").replaceChildren(entry ? detailView(entry) : make("p", "empty", nothing));
  $("#detail").scrollTop = 0;
  const [list, top] = [$("#list"), shown.indexOf(entry) * ROW_PX];
  list.setAttribute("aria-activedescendant", entry ? `call-${entry.call.number}` : "");
  drawRows();
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_PX - list.clientHeight));
  drawRows();
}

// The totals and the filter.

function drawTotals() {
  const attempts = shown.flatMap((entry) => entry.attempts);
  const tokens = (kind) => sum(attempts, (attempt) => attempt.usage[kind]);
  const replayed = sum(attempts, ({ replayed, usage }) => (replayed ? usage.input + usage.output : 0));
  const outOf = shown.length < entries.length ? ` of ${count(entries.length)}` : "";
  const totals = {
    Calls: count(shown.length) + outOf,
    Attempts: count(attempts.length),
    "Tokens in": count(tokens("input")),
    Cached: share(tokens("cached"), tokens("input")),
    "Tokens out": count(tokens("output")),
    ...(replayed && { "Tokens replayed": count(replayed) }),
    "Model time": time(sum(attempts, (attempt) => attempt.elapsed_ms)),
  };
  $("#totals").replaceChildren(...Object.entries(totals).map(([label, value]) =>
    make("div", "", make("dt", "label", label), make("dd", "", value))));
}

const agents = [...new Set(entries.flatMap(({ parts }) => parts.map((part) => part.agent)))].sort();
for (const agent of agents) $("#agent").append(make("option", "", agent ?? "(unnamed)"));

const toggles = Object.keys(TAGS).map((tag) => {
  const button = make("button", `tag ${slug(tag)}`, `${tag} `, make("b", ""));
  button.onclick = () => {
    button.ariaPressed = button.ariaPressed !== "true";
    filter();
  };
  $("#tags").append(Object.assign(button, { ariaPressed: false }));
  return { tag, button };
});

function filter() {
  const words = $("#query").value.toLowerCase().split(/\s+/).filter(Boolean);
  const agent = agents[$("#agent").selectedIndex - 1];
  const wanted = toggles.filter(({ button }) => button.ariaPressed === "true").map(({ tag }) => tag);
  shown = entries.filter((entry) =>
    wanted.every((tag) => entry.tags.includes(tag)) &&
    (agent === undefined || entry.parts.some((part) => part.agent === agent)) &&
    words.every((word) => (entry.text ??= searchable(entry)).includes(word)));
  for (const { tag, button } of toggles) {
    const matches = sum(shown, (entry) => entry.tags.includes(tag));
    button.lastChild.textContent = count(matches);
    button.disabled = !matches && !wanted.includes(tag);
  }
  drawTotals();
  select(shown.includes(selected) ? selected : shown[0]);
}

// Selects a call even if the filter hides it.
function reveal(entry) {
  if (!shown.includes(entry)) {
    $("#query").value = "";
    $("#agent").selectedIndex = 0;
    for (const { button } of toggles) button.ariaPressed = false;
  }
  selected = entry;
  filter();
}

$("#query").oninput = $("#agent").onchange = filter;
$("#list").onscroll = window.onresize = drawRows;
$("#list").onkeydown = (event) => {
  const at = shown.indexOf(selected);
  const next = shown[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: shown.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  select(next);
};

document.title = `${log.name} · inspector`;
document.body.style.setProperty("--row", `${ROW_PX}px`);
$("#name").textContent = log.name;
$("#bad").hidden = !log.bad_lines.length;
$("#bad summary").textContent =
  `${count(log.bad_lines.length)} bad line${log.bad_lines.length === 1 ? "" : "s"} in this log`;
$("#bad pre").textContent = log.bad_lines.join("\n");
filter();
