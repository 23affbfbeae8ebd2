import { type Calendar, MINUTE, SECOND } from "./calendars.js";
import { type Chance, chanceOf } from "./chance.js";
import { firesOf, planCalendar, planRapid, planWorkingTime } from "./plan-calendars.js";
import { type PlannedCall, planCalls, planPuttingOff, planTimerCalls } from "./plan-calls.js";
import { FIRST_CALL_AT, planSpells } from "./spells.js";
import { planWorkflows } from "./workflows.js";

export interface Policy {
  priority: number;
  /** Null means automatic. */
  max_retries: number | null;
  retry_delay_secs: number;
  overlap: "allow" | "skip" | "queue";
  catch_up: "latest" | "all";
  expires_after_secs: number | null;
  jitter_secs: number;
  max_runs: number | null;
}

export interface PlannedSchedule {
  key: string;
  workflow: string;
  tenant: string | null;
  /** Null for a timer: a one-off that its calls set and move. */
  calendar: Calendar | null;
  policy: Policy;
  /** Made one after another. A schedule with a calendar and no `create` exists from the start. */
  calls: PlannedCall[];
}

/** Shares of a run's schedules. Each seed draws its own, so that rare features meet in some runs. */
interface Mix {
  withCalls: number;
  withPolicies: number;
  unhealthy: number;
  tenants: number;
}

export type Plan = ReturnType<typeof planRun>;

const SHAPES = ["dense", "dense", "dense", "sparse", "burst", "burst", "limited", "wide"] as const;
const PLAIN_POLICY = {
  priority: 0,
  overlap: "allow",
  expires_after_secs: null,
  jitter_secs: 0,
  max_runs: null,
} as const;

/** All that a seed decides before the run starts. */
export function planRun(seed: number) {
  const chance = chanceOf(seed, "plan");
  const shape = chance.pick(SHAPES);
  const span = (shape === "sparse" ? 16 : 5) * MINUTE;
  const host = chance.pick(["workers-paid", "workers-paid", "workers-free", "vercel"] as const);
  const isFree = host === "workers-free";
  const workflows = planWorkflows(chance, shape === "wide" ? chance.between(100, isFree ? 100 : 300) : 0);
  const schedules: PlannedSchedule[] = [];
  const share = () => chance.pick([0.05, 0.1, 0.2, 0.5]);
  const tenants = chance.pick([1, 3, 3, 50]);
  const isFew = shape === "dense" || shape === "sparse";
  const mix: Mix = {
    withCalls: share() / (isFew ? 1.5 : 8),
    withPolicies: share(),
    unhealthy: share() / (isFew ? 1 : 3),
    tenants,
  };
  const add = (calendar: Calendar | null, own: Partial<Mix> = {}, fields: Partial<PlannedSchedule> = {}) =>
    schedules.push({
      ...planSchedule(chance, `s${schedules.length + 1}`, calendar, span, { ...mix, ...own }),
      ...fields,
    });
  const together: Calendar = { kind: "hourly", minutes: [1, 2, 3, 4], seconds: [0] };

  if (shape === "sparse") {
    for (const calendar of chance.times(1, 3, () => planCalendar(chance, span))) {
      chance.times(1, 8, () => add(calendar, { withCalls: 0.4 }));
    }
  } else if (shape === "dense") {
    chance.times(24, 40, () => add(planCalendar(chance, span)));
    chance.times(0, 4, () => add(planWorkingTime(chance), { withCalls: 0.3 }));
    chance.times(0, 3, () => add(null, { unhealthy: 0.6 }));
    if (chance.happens(0.25)) add(planRapid(chance), { withCalls: 0.7 });
  } else if (shape === "burst") {
    chance.times(50, isFree ? 90 : 300, () => add(together));
  } else if (shape === "wide") {
    for (const { id } of workflows) add(together, { withCalls: 0 }, { workflow: id });
  } else {
    // One tenant has most of the work, and the others come a second later.
    const workflow = chance.pick(["limited", "limited", "capped"]);
    const at = (second: number): Calendar => ({ kind: "hourly", minutes: [1, 3], seconds: [second] });
    chance.times(15, 30, () => add(at(0), { withPolicies: 0.05 }, { workflow, tenant: "large" }));
    chance.times(3, 8, () => add(at(chance.between(0, 1)), { withPolicies: 0.05 }, { workflow }));
  }

  const moments = schedules.flatMap(({ calendar, calls }) => [
    ...(calendar ? firesOf(calendar) : []),
    ...calls.map(({ at }) => at),
  ]);
  const heldAt = chance.happens(0.2) ? Math.max(chance.pick(moments) - 50, FIRST_CALL_AT) : null;
  return {
    /** The schedules whose first request fails, whatever the faults. Only the checker's own tests name any. */
    failingFirst: [] as string[],
    seed,
    shape,
    span,
    host,
    /** How long a consumer takes when no fault strikes it. Five connections have no capacity for slower ones. */
    answerMs: !isFree && chance.happens(0.4) ? ([200, 2000] as const) : ([5, 25] as const),
    workflows,
    schedules,
    spells: planSpells(chance, moments),
    /** A pause of the workflow `capped`. */
    hold: heldAt === null ? null : { from: heldAt, until: heldAt + chance.between(100, 150 * SECOND) },
  };
}

function planSchedule(chance: Chance, key: string, calendar: Calendar | null, span: number, mix: Mix): PlannedSchedule {
  const rarely = <T>(choices: T[], otherwise: T) =>
    chance.happens(mix.withPolicies / 2) ? chance.pick(choices) : otherwise;
  const policy: Policy = {
    priority: rarely([-1, 5], 0),
    max_retries: chance.pick([0, 1, 2, null, null]),
    retry_delay_secs: chance.pick([0, 10, 30]),
    overlap: chance.happens(mix.withPolicies + 0.1) ? chance.pick(["skip", "queue"]) : "allow",
    catch_up: chance.pick(["latest", "all"]),
    expires_after_secs: rarely([5, 20, 45], null),
    jitter_secs: chance.happens(0.02) && !calendar?.hours && !calendar?.dayOff ? chance.pick([3, 45]) : 0,
    max_runs: calendar?.kind === "once" ? null : rarely([1, 2, 3], null),
  };
  const workflow = chance.happens(mix.unhealthy)
    ? chance.pick(["troubled", "troubled", "capped", "limited"])
    : "healthy";
  const tenant = chance.between(0, mix.tenants - 1);
  const schedule = { key, workflow, tenant: tenant === 0 ? null : `t${tenant}`, calendar, policy };
  if (!calendar) return { ...schedule, policy: { ...policy, ...PLAIN_POLICY }, calls: planTimerCalls(chance) };
  if (!chance.happens(mix.withCalls) || firesOf(calendar).length === 0) return { ...schedule, calls: [] };
  const putsOff = !policy.max_runs && calendar.kind !== "once" && chance.happens(0.25);
  return {
    ...schedule,
    calls: putsOff ? planPuttingOff(chance, calendar) : planCalls(chance, calendar, policy.max_runs !== null, span),
  };
}
