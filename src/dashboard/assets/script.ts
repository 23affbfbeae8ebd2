/** Runs in the browser. Every page works without it: it adds the viewer's zone, the refresh and the live preview. */

const TIMES = `
const viewerZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const formatter = (options) => new Intl.DateTimeFormat("en-US", { hourCycle: "h23", ...options });
const hourAndMinute = formatter({ hour: "2-digit", minute: "2-digit" });
const clock = formatter({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
const weekday = formatter({ weekday: "short" });
const day = formatter({ month: "short", day: "numeric" });

function showLocalTimes(root) {
  const thisYear = new Date(document.querySelector(".freshness time")?.dateTime).getFullYear();
  for (const element of root.querySelectorAll("time")) {
    const at = new Date(element.dateTime);
    const { format } = element.dataset;
    const parts = [
      format === "day" && weekday.format(at),
      format !== "clock" && day.format(at),
      format !== "clock" && at.getFullYear() !== thisYear && at.getFullYear(),
      clock.format(at),
    ];
    element.textContent = parts.filter(Boolean).join(", ");
    element.title = element.dateTime;
  }
  for (const element of root.querySelectorAll("[data-hour]")) {
    element.textContent = hourAndMinute.format(new Date(element.dataset.hour));
  }
  for (const element of root.querySelectorAll(".zone")) {
    element.hidden = -new Date(Number(element.dataset.at)).getTimezoneOffset() === Number(element.dataset.offset);
  }
  for (const element of root.querySelectorAll("[data-viewer-zone]")) element.textContent = viewerZone;
}
showLocalTimes(document);
`;

const REFRESH = `
const REFRESH_MS = 5000;
const UNTOUCHED_MS = 5 * 60000;
const main = document.querySelector("main");
let touchedAt = Date.now();
let timer = null;
let isFetching = false;

// Changes only what differs, so that focus, selection, scrolling and typed text survive a refresh.
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const children = [...old.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, index) => (children[index] ? patch(children[index], child) : old.append(child)));
  for (const child of children.slice(freshChildren.length)) child.remove();
}

// An open tab must not keep the database awake.
function isWatched() {
  return !document.hidden && Date.now() - touchedAt < UNTOUCHED_MS;
}

function planRefresh() {
  const isLive = main.dataset.live === "true";
  const label = main.querySelector("[data-refresh]");
  if (!label) return;
  const state = isWatched() ? "Live" : "Idle";
  label.hidden = !isLive;
  if (label.textContent !== state) label.textContent = label.dataset.refresh = state;
  if (isLive && isWatched() && timer === null && !isFetching) timer = setTimeout(refresh, REFRESH_MS);
}

async function refresh() {
  timer = null;
  isFetching = true;
  try {
    if (!isWatched()) return;
    const response = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
    // The session has ended, or the thing is gone: the page that says so replaces this one.
    if (response.redirected || response.status === 404) return location.reload();
    if (!response.ok) return;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
    showLocalTimes(fresh);
    patch(main, fresh);
  } catch {
    // Offline for now. The top bar still tells how old the page is.
  } finally {
    isFetching = false;
    planRefresh();
  }
}

for (const name of ["pointerdown", "pointermove", "keydown", "wheel", "visibilitychange"]) {
  document.addEventListener(name, () => {
    touchedAt = Date.now();
    planRefresh();
  }, { passive: true });
}
planRefresh();
`;

const FORMS = `
const address = new URL(location.href);
const keyInLink = address.hash.startsWith("#key=") && decodeURIComponent(address.hash.slice("#key=".length));
if (keyInLink || address.searchParams.has("done")) {
  for (const name of ["done", "count"]) address.searchParams.delete(name);
  history.replaceState(null, "", address.pathname + address.search);
}

// A sign-in link carries its key in the fragment, which no server or log sees.
const signIn = document.querySelector(".sign-in");
if (signIn && keyInLink) {
  signIn.elements.key.value = keyInLink;
  signIn.submit();
}
if (signIn) addEventListener("hashchange", () => location.reload());

// On a phone the chosen tab may lie beyond the edge.
const tab = document.querySelector(".tabs [aria-current=true]");
if (tab) tab.parentElement.scrollLeft = tab.getBoundingClientRect().right - tab.parentElement.clientWidth;

// A double click must not run or create twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => form.removeAttribute("aria-busy"), 5000);
});

const editor = document.querySelector(".editor");
if (editor) {
  const PREVIEW_DELAY_MS = 200;
  const panel = document.getElementById("preview");
  const zones = Intl.supportedValuesOf("timeZone").map((zone) => new Option("", zone));
  document.getElementById("zones").append(...zones);
  if ("guessZone" in editor.dataset && editor.elements.timezone.value === "UTC") {
    editor.elements.timezone.value = viewerZone;
  }
  let waiting;
  let latest = 0;

  async function preview() {
    const turn = ++latest;
    const body = new URLSearchParams([...new FormData(editor), ["intent", "peek"]]);
    const response = await fetch(editor.action, { method: "POST", body }).catch(() => null);
    const markup = response?.ok && !response.redirected && (await response.text());
    if (turn !== latest) return;
    panel.innerHTML = markup || '<p class="note">The preview is not available just now.</p>';
    showLocalTimes(panel);
  }

  editor.addEventListener("input", ({ target }) => {
    if (target.ariaInvalid === "true") target.ariaInvalid = "false";
    target.closest(".field")?.querySelector(".error")?.remove();
    if (!target.closest("[aria-label=When]") && target.name !== "max_runs") return;
    clearTimeout(waiting);
    waiting = setTimeout(preview, PREVIEW_DELAY_MS);
  });
}
`;

export const SCRIPT: string = TIMES + REFRESH + FORMS;
