import type { Damage } from "./bad-rows.js";
import { type Calendar, dateOf, MINUTE, SECOND } from "./calendars.js";
import { type Chance, chanceOf } from "./chance.js";
import { faultsOf, type Wakeups } from "./fault-kinds.js";
import { planBatches } from "./plan-batches.js";
import { firesOf, planCalendar, planRapid, planWorkingTime } from "./plan-calendars.js";
import { type PlannedCall, planCalls, planDayEdits, planPuttingOff, planTimerCalls } from "./plan-calls.js";
import { FIRST_CALL_AT, planSlowSpells, planSpells } from "./spells.js";
import { planTransactions } from "./transactions.js";
import { planLimitEdits, planWorkflows } from "./workflows.js";
import { planWriteLoad } from "./write-load.js";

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
  /** Different tenants have workspaces and users of the same names. */
  workspace: string | null;
  user: string | null;
  /** What is done to its row once it is stored. */
  damage?: Damage;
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

const SHAPES = [
  "dense",
  "dense",
  "dense",
  "sparse",
  "burst",
  "burst",
  "limited",
  "overloaded",
  "hanging",
  "wide",
] as const;
const HOSTS = {
  qstash: ["workers-paid", "workers-paid", "workers-free", "vercel"],
  alarm: ["workers-paid", "workers-paid", "workers-free"],
} as const;
const PLAIN_POLICY = {
  priority: 0,
  overlap: "allow",
  expires_after_secs: null,
  jitter_secs: 0,
  max_runs: null,
} as const;

const BAD_ROW_POLICY: Policy = { ...PLAIN_POLICY, max_retries: 0, retry_delay_secs: 0, catch_up: "all" };

/** All that a seed decides before the run starts. */
export function planRun(seed: number, wakeups: Wakeups = "qstash") {
  const chance = chanceOf(seed, "plan");
  const shape = chance.pick(SHAPES);
  const span = (shape === "sparse" ? 16 : 5) * MINUTE;
  const host = wakeups === "timer" ? "node" : chance.pick(HOSTS[wakeups]);
  const isFree = host === "workers-free";
  const plain = shape === "wide" ? chance.between(100, isFree ? 100 : 300) : shape === "hanging" ? 4 : 0;
  const workflows = planWorkflows(chance, plain, shape);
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
    chance.times(0, 2, () => {
      const date = dateOf(chance.pick([1, 4]) * MINUTE);
      const dayOff = {
        id: `days-${schedules.length}`,
        date,
        policy: chance.pick(["skip", "previous", "next"] as const),
      };
      const calendar: Calendar = { kind: "hourly", minutes: [1, 2, 3, 4], seconds: [0, 30], dayOff };
      add(calendar, { withPolicies: 0 }, { calls: planDayEdits(chance, calendar) });
    });
    chance.times(0, 3, () => add(null, { unhealthy: 0.6 }));
    if (chance.happens(0.25)) add(planRapid(chance), { withCalls: 0.7 });
  } else if (shape === "burst") {
    chance.times(50, isFree ? 90 : 300, () => add(together));
  } else if (shape === "wide") {
    for (const { id } of workflows) add(together, { withCalls: 0 }, { workflow: id });
  } else if (shape === "hanging") {
    // Some of an app's workflows hang with a backlog, while its others have work in that second and the next ones.
    const unlimited = workflows.filter(({ cap, limits }) => cap === null && limits.length === 0);
    const addTo = (isHealthy: boolean, at: number) => {
      const workflow = chance.pick(unlimited.filter((each) => each.isHealthy === isHealthy)).id;
      add({ kind: "once", at }, { withCalls: 0 }, { workflow });
    };
    chance.times(30, { "workers-free": 60, vercel: 150, "workers-paid": 300, node: 300 }[host], () =>
      addTo(false, MINUTE),
    );
    chance.times(10, 30, () => addTo(true, MINUTE + chance.pick([0, 1, 3, 8, 12]) * SECOND));
  } else if (shape === "overloaded") {
    const frequent: Calendar = { kind: "every", first: MINUTE, step: 30 * SECOND, last: span };
    chance.times(3, 5, () => add(chance.pick([frequent, frequent, together]), { tenants: 2 }, { workflow: "limited" }));
  } else {
    // One tenant has most of the work, and the others come a second later.
    const workflow = chance.pick(["limited", "limited", "capped"]);
    const at = (second: number): Calendar => ({ kind: "hourly", minutes: [1, 3], seconds: [second] });
    chance.times(15, 30, () => add(at(0), { withPolicies: 0.05 }, { workflow, tenant: "large" }));
    chance.times(3, 8, () => add(at(chance.between(0, 1)), { withPolicies: 0.05 }, { workflow }));
  }

  const fires = schedules.flatMap(({ workflow, calendar }) =>
    (calendar ? firesOf(calendar) : []).map((at) => ({ workflow, at })),
  );
  const moments = schedules.flatMap(({ calendar, calls }) => [
    ...(calendar ? firesOf(calendar) : []),
    ...calls.map(({ at }) => at),
  ]);
  if (chance.happens(0.25)) {
    // They fall due with other work, so that they are claimed and settled in its batches.
    const { workflow, at } = chance.pick(fires);
    const addBad = (calendar: Calendar, damage?: Damage) =>
      add(calendar, {}, { workflow, tenant: "bad", damage, calls: [], policy: BAD_ROW_POLICY });
    const costly: Calendar = { kind: "once", at, isCostly: true };
    const twice: Calendar = { kind: "every", first: at, step: MINUTE, last: at + MINUTE };
    if (chance.happens(0.3)) chance.times(25, 30, () => addBad(costly));
    chance.times(0, 1, () => addBad(costly, "too-costly"));
    chance.times(1, 3, () => addBad(twice, chance.pick(["unknown-kind", "no-timing", "next-is-taken"] as const)));
  }
  const heldAt = chance.happens(0.2) ? Math.max(chance.pick(moments) - 50, FIRST_CALL_AT) : null;
  return {
    /** The schedules whose first request fails, whatever the faults. Only the checker's own tests name any. */
    failingFirst: [] as string[],
    seed,
    shape,
    span,
    host,
    wakeups,
    /** How long a consumer takes when no fault strikes it. Five connections have no capacity for slower ones. */
    answerMs: !isFree && chance.happens(0.4) ? ([200, 2000] as const) : ([5, 25] as const),
    ...planBatches(seed, workflows, schedules),
    schedules,
    spells: shape === "hanging" ? planSlowSpells(chance) : planSpells(chance, moments, faultsOf(wakeups)),
    limitEdits: chance.happens(0.3) ? planLimitEdits(chance, moments) : [],
    writeLoad: chance.happens(0.25) ? planWriteLoad(chance, fires) : null,
    transactions: planTransactions(seed, moments),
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
  const narrower = { workspace: chance.pick([null, null, "a", "b"]), user: chance.pick([null, "1", "1", "2"]) };
  const schedule = { key, workflow, tenant: tenant === 0 ? null : `t${tenant}`, ...narrower, calendar, policy };
  if (!calendar) return { ...schedule, policy: { ...policy, ...PLAIN_POLICY }, calls: planTimerCalls(chance) };
  if (!chance.happens(mix.withCalls) || firesOf(calendar).length === 0) return { ...schedule, calls: [] };
  const putsOff = !policy.max_runs && calendar.kind !== "once" && chance.happens(0.25);
  return {
    ...schedule,
    calls: putsOff ? planPuttingOff(chance, calendar) : planCalls(chance, calendar, policy.max_runs !== null, span),
  };
}
