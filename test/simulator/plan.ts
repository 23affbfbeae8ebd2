import { type Calendar, HOUR, MINUTE, occurrencesOf, SECOND } from "./calendars.js";
import { type Chance, chanceOf } from "./chance.js";
import { FIRST_CALL_AT, planSpells } from "./spells.js";
import { planWorkflows } from "./workflows.js";

export interface Policy {
  priority: number;
  max_retries: number;
  retry_delay_secs: number;
  overlap: "allow" | "skip" | "queue";
  catch_up: "latest" | "all";
  expires_after_secs: number | null;
  jitter_secs: number;
  max_runs: number | null;
}

export type Action =
  | { action: "create" | "retime"; calendar: Calendar }
  | { action: "move"; workflow: string }
  | { action: "backfill"; from: number; to: number }
  | { action: "relabel" | "pause" | "resume" | "cancel" | "delete" | "trigger" | "cancel-run" | "retry-run" };

/** When a call is sent: at a time, or as soon after it as a drain has claimed a row of its schedule. */
interface Cue {
  at: number;
  onClaim?: boolean;
}

/** Shares of a run's schedules. Each seed draws its own, so that rare features meet in some runs. */
interface Mix {
  withCalls: number;
  withLimits: number;
  unhealthy: number;
}

export interface PlannedSchedule {
  key: string;
  workflow: string;
  calendar: Calendar;
  policy: Policy;
  /** Made one after another. Without a `create` among them, the schedule exists from the start. */
  calls: (Action & Cue)[];
}

export type Plan = ReturnType<typeof planRun>;

/** Around the wake's arrival, the claim, the request and the settle. */
const NEAR_A_FIRE = [-2100, -1000, -300, -100, -40, -20, 0, 20, 60, 300, 1500, 12_000];

/** All that a seed decides before the run starts. */
export function planRun(seed: number) {
  const chance = chanceOf(seed, "plan");
  const shape = chance.pick(["dense", "dense", "sparse", "burst"] as const);
  const span = (shape === "sparse" ? 16 : 5) * MINUTE;
  const schedules: PlannedSchedule[] = [];
  const share = () => chance.pick([0.05, 0.1, 0.2, 0.5]);
  const mix: Mix = { withCalls: share() / (shape === "burst" ? 4 : 1.5), withLimits: share(), unhealthy: share() };
  const add = (calendar: Calendar, own: Partial<Mix> = {}) =>
    schedules.push(planSchedule(chance, `s${schedules.length + 1}`, calendar, span, { ...mix, ...own }));

  if (shape === "sparse") {
    for (const calendar of chance.times(1, 3, () => planCalendar(chance, span))) {
      chance.times(1, 8, () => add(calendar, { withCalls: 0.4 }));
    }
  } else if (shape === "dense") {
    chance.times(24, 40, () => add(planCalendar(chance, span)));
    if (chance.happens(0.25)) add(planRapid(chance), { withCalls: 0.7 });
  } else {
    const calendar: Calendar = { kind: "hourly", minutes: [1, 2, 4], seconds: [0] };
    chance.times(50, 90, () => add(calendar));
  }

  const moments = schedules.flatMap(({ calendar, calls }) => [...firesOf(calendar), ...calls.map(({ at }) => at)]);
  const heldAt = chance.happens(0.2) ? Math.max(chance.pick(moments) - 50, FIRST_CALL_AT) : null;
  return {
    seed,
    shape,
    span,
    host: chance.pick(["workers-paid", "workers-paid", "workers-free", "vercel"] as const),
    workflows: planWorkflows(chance),
    schedules,
    spells: planSpells(chance, moments),
    /** A pause of the workflow `capped`. */
    hold: heldAt === null ? null : { from: heldAt, until: heldAt + chance.between(100, 150 * SECOND) },
  };
}

const firesOf = (calendar: Calendar) => occurrencesOf(calendar).filter((time) => time < HOUR);

/** On a coarse grid, so that many occurrences share a second. */
function planCalendar(chance: Chance, span: number): Calendar {
  const grid = span > 5 * MINUTE ? 4 * MINUTE : MINUTE;
  const second = chance.pick([0, 30, 30]);
  const first = chance.between(1, span / grid - 1) * grid + second * SECOND;
  if (chance.happens(0.15)) return { kind: "once", at: first };
  if (chance.happens(0.4)) return { kind: "every", first, step: chance.pick([grid / 2, grid]), last: span };
  const minutes = Array.from({ length: span / grid - 1 }, (_, index) => ((index + 1) * grid) / MINUTE);
  return { kind: "hourly", minutes, seconds: grid === MINUTE && chance.happens(0.3) ? [0, 30] : [second] };
}

function planRapid(chance: Chance): Calendar {
  const step = chance.pick([1, 1, 2, 5]) * SECOND;
  const first = chance.between(1, 3) * MINUTE - 2 * step;
  return { kind: "every", first, step, last: first + 6 * step };
}

function planSchedule(chance: Chance, key: string, calendar: Calendar, span: number, mix: Mix): PlannedSchedule {
  const rarely = <T>(choices: T[], otherwise: T) =>
    chance.happens(mix.withLimits / 2) ? chance.pick(choices) : otherwise;
  const expires_after_secs = rarely([5, 20, 45], null);
  const policy: Policy = {
    priority: rarely([-1, 5], 0),
    max_retries: chance.pick([0, 1, 2]),
    retry_delay_secs: chance.pick([0, 10, 30]),
    overlap: chance.pick(["allow", "allow", "allow", "skip", "queue"]),
    catch_up: chance.pick(["latest", "all"]),
    expires_after_secs,
    jitter_secs: chance.happens(0.02) ? chance.pick([3, 45]) : 0,
    max_runs: calendar.kind === "once" ? null : rarely([1, 2, 3], null),
  };
  const workflow = chance.happens(mix.unhealthy) ? chance.pick(["troubled", "capped"] as const) : "healthy";
  const calls = chance.happens(mix.withCalls) ? planCalls(chance, calendar, policy, span) : [];
  return { key, workflow, calendar, policy, calls };
}

function planCalls(chance: Chance, calendar: Calendar, policy: Policy, span: number): PlannedSchedule["calls"] {
  const fires = firesOf(calendar);
  const near = (time: number) => time + chance.pick(NEAR_A_FIRE) + chance.between(-15, 15);
  const times = chance.times(1, 3, () => near(chance.pick(fires))).sort((a, b) => a - b);
  // The checker counts max_runs, and splits a missed row, only on a calendar that stays as it is.
  if (policy.max_runs) return times.map((at) => ({ at, action: chance.pick(["relabel", "trigger"] as const) }));
  const reshaping = chance.happens(0.7) ? "retime" : "backfill";

  const calls: PlannedSchedule["calls"] = [];
  if (chance.happens(0.4)) {
    const at = fires[0] - chance.pick([100, 400, 1500, 20 * SECOND, 130 * SECOND, 200 * SECOND]);
    calls.push({ at: Math.max(at, FIRST_CALL_AT), action: "create", calendar });
  }
  for (const at of times) {
    const action = chance.pick([
      ...([reshaping, reshaping, reshaping, "pause", "pause", "pause", "trigger", "trigger"] as const),
      ...(["relabel", "move", "cancel", "delete", "cancel-run", "retry-run"] as const),
    ]);
    const cue = { at, onClaim: chance.happens(0.3) };
    if (action === "retime") calls.push({ ...cue, action, calendar: planCalendar(chance, span) });
    else if (action === "move")
      calls.push({ ...cue, action, workflow: chance.pick(["healthy", "troubled", "capped"]) });
    else if (action === "backfill") calls.push({ ...cue, action, from: chance.between(0, at), to: at });
    else calls.push({ ...cue, action });
    if (action === "pause" && chance.happens(0.8)) {
      calls.push({ at: at + chance.pick([0, 500, 29_990, 70 * SECOND]), action: "resume" });
    }
  }
  return calls;
}
