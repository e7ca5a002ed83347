// Filtering, paging, the task drawer, keys and the theme. It moves nodes that the page already
// has and sets text; it never parses a string as HTML.

const MORE_AT_ONCE = 50;
const PRESSED = "aria-pressed";
const TASK_ADDRESS = /^#t-\w+$/i;

const all = (/** @type {string} */ selector, /** @type {ParentNode} */ within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
const one = (/** @type {string} */ selector, /** @type {ParentNode} */ within = document) =>
  /** @type {HTMLElement} */ (within.querySelector(selector));
const element = (/** @type {string} */ tag, /** @type {object} */ properties) =>
  Object.assign(document.createElement(tag), properties);
const number = (/** @type {number} */ count) => count.toLocaleString("en");

const drawer = /** @type {HTMLDialogElement} */ (one("#drawer"));
const query = /** @type {HTMLInputElement | null} */ (one("#query"));
const owner = /** @type {HTMLSelectElement | null} */ (one("#owner"));
const tasks = new Map(all("[data-task]").map((task) => [task.dataset.task ?? "", task]));
const details = (/** @type {HTMLElement} */ task) =>
  /** @type {HTMLTemplateElement} */ (one("template", task)).content;

/** `t-1` is `T-0001`, as on the command line. */
const asId = (/** @type {string} */ word) =>
  word.replace(/^t-0*(\d+)$/i, (_, digits) => `T-${digits.padStart(4, "0")}`);

/** The task with this id, or with a shared id that begins so. */
function taskNamed(/** @type {string} */ word) {
  const start = `T${word.slice(1).toLowerCase()}`;
  const shared = [...tasks.values()].filter((task) => task.dataset.shared?.startsWith(start));
  return tasks.get(asId(word)) ?? (shared.length === 1 ? shared[0] : undefined);
}

// Paging

/** A list that shows its first few matching items, and more when asked. */
class Pager {
  constructor(/** @type {HTMLElement} */ list) {
    this.list = list;
    this.items = all(":scope > li", list);
    /** @type {HTMLElement[]} */
    this.matching = this.items;
    this.shown = 0;
    this.button = element("button", { className: "more", type: "button" });
    this.button.addEventListener("click", () => this.focus(this.shown));
    list.after(this.button);
    this.show(Number(list.dataset.shown));
  }

  keep(/** @type {(item: HTMLElement) => boolean} */ matches) {
    this.matching = this.items.filter(matches);
    this.show(Number(this.list.dataset.shown));
  }

  show(/** @type {number} */ count) {
    this.shown = count;
    const visible = new Set(this.matching.slice(0, count));
    for (const item of this.items) item.hidden = !visible.has(item);
    const rest = this.matching.length - visible.size;
    this.button.hidden = rest === 0;
    this.button.textContent =
      rest > MORE_AT_ONCE ? `Show ${MORE_AT_ONCE} of ${number(rest)} more` : `Show ${rest} more`;
    this.list.classList.add("paged");
    this.list.classList.toggle("none", visible.size === 0);
  }

  /** Moves to a matching item, showing more if it lies past those shown. */
  focus(/** @type {number} */ position) {
    const item = this.matching[position];
    if (!item) return;
    if (position >= this.shown) this.show(position + MORE_AT_ONCE);
    const control = one(":scope > a.card, :scope > button", item);
    if (!control) item.tabIndex = -1;
    (control ?? item).focus();
  }
}

/** Pages the lists in a part of the page, and sets what stands in backticks as code. */
function enliven(/** @type {ParentNode} */ part) {
  for (const sentence of all(".sentence", part)) {
    const pieces = (sentence.textContent ?? "").split(/`([^`\n]+)`/);
    const isCode = (/** @type {number} */ position) => position % 2 === 1;
    sentence.replaceChildren(
      ...pieces.map((text, at) => (isCode(at) ? element("code", { textContent: text }) : text)),
    );
  }
  return all("[data-shown]", part).map((list) => new Pager(list));
}

const columns = enliven(document).filter((pager) => pager.list.closest(".column"));

// Filtering

/** Lower case without accents, so that `İstanbul` and `résumé` are found however they are typed. */
const fold = (/** @type {string} */ text) =>
  text
    .normalize("NFKD")
    .toUpperCase()
    .toLowerCase()
    .replace(/[\u0300-\u036f]|[\u064b-\u065f]/g, "")
    .replaceAll("ς", "σ");

/** A path as people paste one: quoted, from `./`, with backslashes, or with a line after it. */
const asPath = (/** @type {string} */ word) =>
  word
    .replaceAll("\\", "/")
    .replace(/^["'`(]+|["'`),.;:]+$/g, "")
    .replace(/(:\d+)+$/, "")
    .replace(/^(\.{1,2}\/)+/, "");

const looksLikePath = (/** @type {string} */ word) => /\/|.\.[a-z]/.test(word);

/**
 * @typedef {object} Searched
 * @property {string} text
 * @property {string[]} paths
 */
/** @type {Map<HTMLElement, Searched>} */
const searched = new Map();

/** A task's words, and its files with those that its words name. Each path begins with `/`. */
function searchedOf(/** @type {HTMLElement} */ task) {
  let found = searched.get(task);
  if (!found) {
    const textsOf = (/** @type {HTMLElement[]} */ parts) =>
      parts.map((part) => fold(part.textContent ?? ""));
    const own = all(".line, .title, .badge:not(.after)", task);
    const words = textsOf([...own, ...all(".searched", details(task))]).join(" ");
    const files = textsOf(all(".path", details(task)));
    const named = words.split(/\s+/).map(asPath).filter(looksLikePath);
    const paths = [...files, ...named].map((path) => `/${path}`.replace("//", "/"));
    found = { text: `${words} ${files.join(" ")}`, paths };
    searched.set(task, found);
  }
  return found;
}

/** @returns {(task: HTMLElement) => boolean} */
function testFor(/** @type {string} */ word) {
  const named = /^t-(\d+|[a-z]{4,})$/.test(word) ? taskNamed(word) : undefined;
  if (named) return (task) => task === named;
  const path = asPath(word);
  if (!looksLikePath(path)) return (task) => searchedOf(task).text.includes(path || word);

  // A path matches from the start of a name, so `tax.py` is not in `syntax.py`.
  const isAbsolute = /^(\/|[a-z]:\/)/.test(path);
  const wanted = `/${path}`.replace("//", "/");
  const isFile = (/** @type {string} */ file) =>
    file.endsWith(wanted) || (isAbsolute && wanted.endsWith(file));
  const hasFile = (/** @type {HTMLElement} */ task) => searchedOf(task).paths.some(isFile);
  if ([...tasks.values()].some(hasFile)) return hasFile;
  // It may be a folder, or half typed.
  return (task) => searchedOf(task).paths.some((file) => file.includes(wanted));
}

function filter() {
  const words = fold(query?.value ?? "").split(/\s+/);
  const tests = words.filter(Boolean).map(testFor);
  const goal = one(`.goal[${PRESSED}=true]`)?.getAttribute("value");
  if (goal) tests.unshift((task) => task.dataset.goal === goal);
  if (owner?.value) tests.unshift((task) => task.dataset.owner === owner.value);

  let total = 0;
  for (const column of columns) {
    column.keep((task) => tests.every((test) => test(task)));
    const count = column.matching.length;
    one(".count", column.list.parentElement ?? document).textContent = number(count);
    total += count;
  }
  const isFiltered = total < tasks.size;
  one("#tasks").classList.toggle("filtered", isFiltered);
  one("#matches").textContent = number(total) + (isFiltered ? ` of ${number(tasks.size)}` : "");
  Object.assign(one("#chosen-goal"), { hidden: !goal, textContent: `${goal} ×` });
}

function chooseGoal(/** @type {HTMLElement | null} */ chosen) {
  for (const goal of all(".goal")) goal.setAttribute(PRESSED, `${goal === chosen}`);
  filter();
  if (chosen) one("#tasks .heading").scrollIntoView({ block: "nearest" });
}

// The drawer

/** Shows the task that the address names, so that Back and shared links work. */
function followAddress() {
  if (!TASK_ADDRESS.test(location.hash)) return drawer.close();
  const id = asId(location.hash.slice(1));
  const task = taskNamed(id);
  const title = element("h2", { id: "drawer-title", dir: "auto" });
  if (task) {
    title.textContent = one(".title", task).textContent;
    one("#drawer-head").replaceChildren(one(".line", task).cloneNode(true));
    one("#drawer-body").replaceChildren(title, details(task).cloneNode(true));
  } else {
    title.textContent = `There is no task ${id} here`;
    const textContent = "It may be newer than this page. Run `pcl render` to bring it up to date.";
    one("#drawer-head").replaceChildren();
    one("#drawer-body").replaceChildren(
      title,
      element("p", { className: "sentence", textContent }),
    );
  }
  for (const link of all(".links a", drawer)) {
    const other = tasks.get(link.textContent ?? "");
    if (other)
      link.append(" · ", element("bdi", { textContent: one(".title", other).textContent }));
  }
  enliven(drawer);
  if (!drawer.open) drawer.showModal();
  drawer.scrollTop = 0;
  drawer.focus();
}

drawer.addEventListener("close", () => {
  if (!drawer.open && TASK_ADDRESS.test(location.hash)) history.pushState(null, "", "#");
});

/** Whether the first press of this click, or of this run of clicks, was in the open drawer. */
let beganInDrawer = false;
let beganOnBackdrop = false;

const isOnBackdrop = (/** @type {MouseEvent} */ event) =>
  event.target === drawer && event.clientX < drawer.getBoundingClientRect().left;

/** The second half of a double click on a card lands on the drawer that the first half opened. */
const isStray = (/** @type {MouseEvent} */ event) =>
  drawer.open && event.detail > 1 && !beganInDrawer;

addEventListener("mousedown", (event) => {
  if (event.detail <= 1) beganInDrawer = drawer.open;
  beganOnBackdrop = isOnBackdrop(event);
  if (isStray(event)) event.preventDefault();
});

// Keys and clicks

function moveFocus(/** @type {HTMLElement} */ card, /** @type {number[]} */ [across, down]) {
  const filled = columns.filter((column) => column.matching.length > 0);
  const from = filled.findIndex((column) => column.list.contains(card));
  const row = filled[from].matching.findIndex((item) => item.contains(card)) + down;
  const to = filled[from + across];
  if (row < 0) query?.focus();
  else if (across === 0) to.focus(row);
  else to?.focus(Math.min(row, to.shown - 1, to.matching.length - 1));
}

async function copy(/** @type {HTMLElement} */ command) {
  try {
    await navigator.clipboard.writeText(command.textContent ?? "");
    command.classList.add("copied");
    setTimeout(() => command.classList.remove("copied"), 1500);
  } catch {
    // Some browsers keep the clipboard from local files. Selected, it is one key away.
    getSelection()?.selectAllChildren(command);
  }
}

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing || drawer.open) return;
  if (event.key === "/" && target !== query) query?.focus();
  else if (event.key === "ArrowDown" && target === query) one("li:not([hidden]) > .card")?.focus();
  else if (event.key in ARROWS && target.matches(".card")) moveFocus(target, ARROWS[event.key]);
  else return;
  event.preventDefault();
});

addEventListener("click", (event) => {
  if (isStray(event)) return event.preventDefault();
  const button = /** @type {HTMLElement} */ (event.target).closest("button");
  if ((beganOnBackdrop && isOnBackdrop(event)) || button?.matches(".close")) drawer.close();
  else if (button?.matches(".command")) copy(button);
  else if (button?.matches(`#chosen-goal, .goal[${PRESSED}=true]`)) chooseGoal(null);
  else if (button?.matches(".goal")) chooseGoal(button);
});

addEventListener("input", filter);
addEventListener("hashchange", followAddress);
followAddress();

// The theme

const theme = document.documentElement.style;
one("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  theme.colorScheme = (theme.colorScheme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("pcl-theme", theme.colorScheme);
});
theme.colorScheme = localStorage.getItem("pcl-theme") ?? "";
