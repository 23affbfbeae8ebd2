// Schedules that no request can write today, and calendar work that takes time.
import { STEPS_PER_MS, stepsTaken } from "../../src/calendar/steps.js";
import type { World } from "../support/open-world.js";
import { occurrencesOf, toInstant } from "./calendars.js";
import type { PlannedSchedule } from "./plan.js";
import type { Stage } from "./stage.js";

export type Damage = keyof typeof DAMAGES;

/** The host computes this much slower than the steps' prices say, so that a few costly rules stand for many. */
const SLOW_HOST = 4;
const EVERY_COUNTED_DAY = Array.from({ length: 7 * 53 }, (_, index) => ({ weekday: index % 7, nth: 1 + (index % 53) }));
const REFUSED_RULE = JSON.stringify({ freq: "YEARLY", weekdays: EVERY_COUNTED_DAY, positions: [1, 2] });

const setCalendar = (value: string) => () => `update tickless.schedules set calendar = ${value} where key = $1`;

const DAMAGES = {
  "unknown-kind": setCalendar(`'{"kind": "later"}'`),
  "no-timing": setCalendar("'null'"),
  "too-costly": setCalendar(`jsonb_set(calendar, '{rule}', calendar -> 'rule' || '${REFUSED_RULE}')`),
  // Postgres then refuses the advance, and with it the whole batch of outcomes that the advance is in.
  "next-is-taken": ({ calendar }: PlannedSchedule) => `insert into tickless.executions
      (schedule_id, workflow_id, trigger, priority, scheduled_for, ready_at, status, finished_at)
    select id, workflow_id, 'schedule', 0, at, at, 'success', at
    from tickless.schedules, cast('${toInstant(occurrencesOf(calendar)[1])}' as timestamptz) at where key = $1`,
};

export async function damageRows(world: World, schedules: PlannedSchedule[]) {
  for (const schedule of schedules)
    if (schedule.damage) await world.sql(DAMAGES[schedule.damage](schedule), [schedule.key]);
}

/**
 * The virtual clock stands still while code computes. So an outside call is held up here by the calendar work that its
 * invocation did between its last answer and that call. Work that is done while it waits on a timer holds up nothing.
 */
export function chargeForCalendarWork({ world, now }: Stage) {
  let last = { at: 0, steps: 0 };
  const busyUntil = new Map<number, number>();
  for (const service of ["postgres", "redis", "qstash", "webhook"] as const) {
    world.intercept(service, async ({ invocation }, proceed) => {
      const workMs = last.at === now() ? Math.floor((SLOW_HOST * (stepsTaken() - last.steps)) / STEPS_PER_MS) : 0;
      const freeAt = Math.max(busyUntil.get(invocation?.id) ?? 0, now()) + workMs;
      busyUntil.set(invocation?.id, freeAt);
      last = { at: now(), steps: stepsTaken() };
      if (freeAt > now()) await world.sleep(freeAt - now());
      const response = await proceed();
      last = { at: now(), steps: stepsTaken() };
      return response;
    });
  }
}
