import { load } from "./load.js";
import { patch } from "./patch.js";
import { madeAt } from "./times.js";

const REFRESH_MS = 5000;
/** A run can fail that no page knew of, so a page that says "Live" is never much older than this. */
const LONGEST_WAIT_MS = 30_000;
const IDLE_PER_BUSY = 10;
const UNTOUCHED_MS = 5 * 60_000;
/** Lets a quick run end before the page looks. */
const GRACE_MS = 1000;
const SIGNS_OF_LIFE = ["pointerdown", "pointermove", "keydown", "wheel", "visibilitychange"];

let touchedAt = Date.now();
let loadedAt = Date.now();
let timer: ReturnType<typeof setTimeout> | undefined;
/** A page that is slow to make is asked for less often. */
let leastWait = REFRESH_MS;
let isLoading = false;
let hasFailed = false;

export function startRefreshing(): void {
  if (!document.querySelector("[data-refresh]")) return;
  const touch = (): void => {
    touchedAt = Date.now();
    plan();
  };
  for (const name of SIGNS_OF_LIFE) document.addEventListener(name, touch, { passive: true });
  plan();
}

/** An open tab must not keep the database awake. */
function isWatched(): boolean {
  return !document.hidden && Date.now() - touchedAt < UNTOUCHED_MS;
}

/** How long the page may wait: briefly while it shows an open execution, and never past a fire time that it shows. */
function lifetime(): number {
  if (document.querySelector("main[data-live=true]")) return leastWait;
  const fires = [...document.querySelectorAll<HTMLElement>("[data-fires]")].map(({ dataset }) => Number(dataset.fires));
  return Math.max(Math.min(Math.min(...fires) - madeAt() + GRACE_MS, LONGEST_WAIT_MS), leastWait);
}

function plan(): void {
  if (timer !== undefined || isLoading) return;
  const wait = loadedAt + lifetime() - Date.now();
  // A page that someone has just come back to is not live until it has refreshed.
  showState(hasFailed ? "Not updating" : isWatched() && wait > -REFRESH_MS ? "Live" : "Idle");
  if (!isWatched()) return;
  timer = setTimeout(
    async () => {
      timer = undefined;
      if (isWatched()) await refresh();
      plan();
    },
    Math.max(wait, GRACE_MS),
  );
}

function showState(state: string): void {
  const label = document.querySelector<HTMLElement>("[data-refresh]");
  if (!label || label.dataset.refresh === state) return;
  label.hidden = false;
  label.textContent = state;
  label.dataset.refresh = state;
}

async function refresh(): Promise<void> {
  const began = Date.now();
  isLoading = true;
  const loaded = await load(location.href);
  isLoading = false;
  // The session has ended, or the thing is gone: the page that says so replaces this one.
  if (loaded?.isSignedOut || loaded?.response.status === 404) return location.reload();
  const [main, fresh] = [document.querySelector("main"), loaded?.response.ok && loaded.page.querySelector("main")];
  hasFailed = !fresh;
  // A question stays as it was asked until it is answered.
  if (main && fresh && !document.querySelector("dialog[open]")) {
    patch(main, fresh);
    loadedAt = Date.now();
    leastWait = Math.max(REFRESH_MS, (loadedAt - began) * IDLE_PER_BUSY);
  } else {
    loadedAt = Date.now() + REFRESH_MS - lifetime();
  }
}
