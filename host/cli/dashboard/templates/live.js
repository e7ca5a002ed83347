// Only in a page that `render --watch` wrote. It loads the watcher's pulse, and when that names
// another version it reloads, and puts the reader back where they were.

export {};

const POLL_MS = 500;
/** The watcher gives a pulse every two seconds, unless it is busy with a very large project. */
const SILENCE_MS = 10_000;
/** A reload would swallow the next key or click. */
const PAUSE_AFTER_INPUT_MS = 1000;
const SAVED = `pcl-place ${location.pathname}`;

const every = (/** @type {string} */ selector) =>
  /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
const fields = () => /** @type {HTMLInputElement[]} */ (every("#query, #owner"));
const shownIn = (/** @type {HTMLElement} */ list) =>
  list.querySelectorAll(":scope > li:not([hidden])").length;

let lastTick = -1;
let lastPulse = Date.now();
let lastInput = 0;

function say(/** @type {string} */ text, /** @type {string} */ tone) {
  const [badge] = every("#live");
  if (badge.textContent !== text) {
    Object.assign(badge, { textContent: text, className: `badge ${tone}` });
  }
}

function poll() {
  if (Date.now() - lastPulse > SILENCE_MS) say("Not updating", "warn");
  const script = document.createElement("script");
  script.src = `dashboard-pulse.js?${Date.now()}`;
  script.onload = script.onerror = () => {
    script.remove();
    setTimeout(poll, POLL_MS);
  };
  document.head.append(script);
}

addEventListener("pulse", (event) => {
  const { version, tick, isWatching } = /** @type {CustomEvent} */ (event).detail;
  // A pulse that a killed watcher left behind never changes.
  const isNew = lastTick !== -1 && tick !== lastTick;
  lastTick = tick;
  if (!isWatching) say("Not updating", "warn");
  else if (isNew) say("Live", "good");
  if (isNew) lastPulse = Date.now();

  // The page on disk is not always the watcher's, so each version is tried only once.
  const tried = sessionStorage.getItem(`${SAVED} tried`);
  if (version === document.documentElement.dataset.version) {
    sessionStorage.removeItem(`${SAVED} tried`);
  } else if (tried !== `${version} ${tick}`) {
    const isBusy = Date.now() - lastInput < PAUSE_AFTER_INPUT_MS;
    if (getSelection()?.toString()) return say("Paused while text is selected", "idle");
    if (isBusy) return;
    sessionStorage.setItem(`${SAVED} tried`, `${version} ${tick}`);
    sessionStorage.setItem(SAVED, JSON.stringify(place()));
    location.reload();
  }
});

function place() {
  const focused = document.activeElement;
  const link = focused?.matches(".card") ? focused.getAttribute("href") : null;
  return {
    values: fields().map((field) => field.value),
    goal: every(".goal[aria-pressed=true]")[0]?.getAttribute("value"),
    expanded: every("[data-shown]").map((it) =>
      shownIn(it) > Number(it.dataset.shown) ? shownIn(it) : 0,
    ),
    focus: link ? `.card[href="${link}"]` : focused?.id && `#${focused.id}`,
    scroll: [scrollY, every("#drawer")[0].scrollTop],
  };
}

function returnTo(/** @type {ReturnType<typeof place>} */ saved) {
  for (const [position, field] of fields().entries()) field.value = saved.values[position] ?? "";
  if (saved.goal) every(`.goal[value="${saved.goal}"]`)[0]?.setAttribute("aria-pressed", "true");
  dispatchEvent(new Event("input"));
  for (const [position, list] of every("[data-shown]").entries()) {
    const more = /** @type {HTMLElement} */ (list.nextElementSibling);
    while (!more.hidden && shownIn(list) < saved.expanded[position]) more.click();
  }
  if (saved.focus) every(saved.focus)[0]?.focus();
  scrollTo(0, saved.scroll[0]);
  every("#drawer")[0].scrollTop = saved.scroll[1];
}

for (const type of ["keydown", "pointerdown", "wheel", "touchmove"]) {
  addEventListener(type, () => {
    lastInput = Date.now();
  });
}

// By now the page's own script has run.
addEventListener("DOMContentLoaded", () => {
  const saved = sessionStorage.getItem(SAVED);
  sessionStorage.removeItem(SAVED);
  if (saved) {
    returnTo(JSON.parse(saved));
    say("Live", "good");
  }
  poll();
});
