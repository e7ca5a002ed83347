// Filtering, paging, the task drawer, keys and the theme. It moves nodes that the page already
// has and sets text; it never parses a string as HTML.

const MORE_AT_ONCE = 50;
const PRESSED = "aria-pressed";

const all = (/** @type {string} */ selector, /** @type {ParentNode} */ within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
const one = (/** @type {string} */ selector, /** @type {ParentNode} */ within = document) =>
  /** @type {HTMLElement} */ (within.querySelector(selector));

const drawer = /** @type {HTMLDialogElement} */ (one("#drawer"));
const query = /** @type {HTMLInputElement | null} */ (one("#query"));
const owner = /** @type {HTMLSelectElement | null} */ (one("#owner"));
const tasks = new Map(all("[data-task]").map((task) => [task.dataset.task ?? "", task]));
const details = (/** @type {HTMLElement} */ task) =>
  /** @type {HTMLTemplateElement} */ (one("template", task)).content;

/** A list that shows its first few matching items, and more when asked. */
class Pager {
  constructor(/** @type {HTMLElement} */ list) {
    this.list = list;
    this.items = all(":scope > li", list);
    /** @type {HTMLElement[]} */
    this.matching = this.items;
    this.shown = 0;
    this.button = Object.assign(document.createElement("button"), { className: "more" });
    this.button.addEventListener("click", () => {
      const next = this.matching[this.shown];
      this.show(this.shown + MORE_AT_ONCE);
      one("a, button", next)?.focus();
    });
    list.after(this.button);
    this.keep(() => true);
  }

  keep(/** @type {(item: HTMLElement) => boolean} */ matches) {
    this.matching = this.items.filter(matches);
    this.show(Number(this.list.dataset.shown));
    return this.matching.length;
  }

  show(/** @type {number} */ count) {
    this.shown = count;
    const visible = new Set(this.matching.slice(0, count));
    for (const item of this.items) item.hidden = !visible.has(item);
    const rest = this.matching.length - visible.size;
    this.button.hidden = rest === 0;
    this.button.textContent =
      rest > MORE_AT_ONCE ? `Show ${MORE_AT_ONCE} of ${rest} more` : `Show ${rest} more`;
    this.list.classList.toggle("none", visible.size === 0);
  }
}

const pagers = all("[data-shown]").map((list) => new Pager(list));
const columns = pagers.filter((pager) => pager.list.closest(".column"));

/** `t-1` is `T-0001`, as on the command line. */
const asId = (/** @type {string} */ word) =>
  word.replace(/^([a-z]+)-(\d+)$/i, (_, kind, number) => `${kind}-${number.padStart(4, "0")}`);

/** @type {Map<HTMLElement, string>} */
const texts = new Map();

/** A task's card, description and files. Other tasks' ids are left out, so an id finds one task. */
function textOf(/** @type {HTMLElement} */ task) {
  if (!texts.has(task)) {
    const own = all(".line, .title, .badge:not(.after)", task);
    const parts = [...own, ...all(".prose, .files code", details(task))];
    texts.set(
      task,
      parts
        .map((part) => part.textContent)
        .join(" ")
        .toLowerCase(),
    );
  }
  return texts.get(task) ?? "";
}

function filter() {
  const words = query?.value.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  const goal = one(`.goal[${PRESSED}=true]`)?.getAttribute("value");
  const matches = (/** @type {HTMLElement} */ task) =>
    (!goal || task.dataset.goal === goal) &&
    (!owner?.value || task.dataset.owner === owner.value) &&
    words.every((word) => textOf(task).includes(word) || textOf(task).includes(asId(word)));
  let total = 0;
  for (const column of columns) {
    const count = column.keep(matches);
    one(".count", column.list.parentElement ?? document).textContent = `${count}`;
    total += count;
  }
  const isFiltered = total < tasks.size;
  one("#tasks").classList.toggle("filtered", isFiltered);
  one("#matches").textContent = isFiltered ? `${total} of ${tasks.size}` : `${total}`;
}

/** Shows the task that the address names, so that Back and shared links work. */
function followAddress() {
  const task = tasks.get(asId(location.hash.slice(1)).toUpperCase());
  if (!task) return drawer.close();
  const title = Object.assign(document.createElement("h2"), { id: "drawer-title" });
  title.textContent = one(".title", task).textContent;
  const parts = [one(".line", task).cloneNode(true), title, details(task).cloneNode(true)];
  one("#drawer-body").replaceChildren(...parts);
  for (const link of all(".links a", drawer)) {
    const other = tasks.get(link.textContent ?? "");
    if (other) link.append(` · ${one(".title", other).textContent}`);
  }
  if (drawer.open) one(".close").focus();
  else drawer.showModal();
}

function moveFocus(/** @type {HTMLElement} */ card, /** @type {number[]} */ [across, down]) {
  const grid = columns
    .map((column) => all("li:not([hidden]) > .card", column.list))
    .filter((cards) => cards.length);
  const column = grid.findIndex((cards) => cards.includes(card));
  const row = grid[column].indexOf(card) + down;
  const cards = grid[column + across];
  cards?.[Math.min(row, cards.length - 1)]?.focus();
}

async function copy(/** @type {HTMLElement} */ command) {
  // Selected as well, for browsers that keep the clipboard from local files.
  getSelection()?.selectAllChildren(command);
  await navigator.clipboard?.writeText(command.textContent ?? "").then(
    () => command.classList.add("copied"),
    () => {},
  );
  setTimeout(() => command.classList.remove("copied"), 1500);
}

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "/" && target !== query) query?.focus();
  else if (event.key === "ArrowDown" && target === query) one("li:not([hidden]) > .card")?.focus();
  else if (event.key in ARROWS && target.matches(".card")) moveFocus(target, ARROWS[event.key]);
  else return;
  event.preventDefault();
});

addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const button = target.closest("button");
  if (target === drawer || button?.matches(".close")) drawer.close();
  if (button?.matches(".command")) copy(button);
  if (button?.matches(".goal")) {
    const wasPressed = button.getAttribute(PRESSED) === "true";
    for (const goal of all(".goal"))
      goal.setAttribute(PRESSED, `${goal === button && !wasPressed}`);
    filter();
  }
});

drawer.addEventListener("close", () => {
  if (!drawer.open && /^#t-\d+$/i.test(location.hash)) history.pushState(null, "", "#");
});
addEventListener("input", filter);
addEventListener("hashchange", followAddress);
followAddress();

const theme = document.documentElement.style;
one("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  theme.colorScheme = (theme.colorScheme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("pcl-theme", theme.colorScheme);
});
theme.colorScheme = localStorage.getItem("pcl-theme") ?? "";
