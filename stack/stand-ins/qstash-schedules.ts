import { CronExpressionParser } from "cron-parser";
import type { Clock } from "../../src/engine/clock.js";
import { type Message, Refusal, readableContent } from "./qstash-message.js";
import { callAt } from "./qstash-queue.js";

const MAX_SCHEDULES = 1000;

interface Schedule {
  scheduleId: string;
  cron: string;
  destination: string;
  method: string;
  body: string;
  header: object;
  retries: number;
  createdAt: number;
  isPaused: false;
}

/** QStash's cron schedules. Each firing hands a copy of the schedule's message to `fire`. */
export class Schedules {
  readonly #entries = new Map<string, { schedule: Schedule; stop: () => void }>();
  #created = 0;

  constructor(
    private readonly clock: Clock,
    private readonly fire: (message: Message) => void,
  ) {}

  put(cron: string, message: Message, scheduleId = `scd_${++this.#created}`): string {
    if (!/^[\w.-]+$/.test(scheduleId)) throw new Refusal(400, "invalid schedule id");
    const createdAt = this.clock.now();
    const first = nextFiring(cron, createdAt);
    this.delete(scheduleId);
    if (this.#entries.size >= MAX_SCHEDULES) throw new Refusal(412, "quota maxSchedules exceeded");
    const delayMs = Math.max(message.notBefore - createdAt, 0);
    const arm = (instant: number): (() => void) =>
      callAt(this.clock, instant, () => {
        this.fire({ ...message, scheduleId, notBefore: instant + delayMs });
        entry.stop = arm(nextFiring(cron, this.clock.now()));
      });
    const { url: destination, method, maxRetries: retries } = message;
    const content = readableContent(message);
    const schedule: Schedule = {
      scheduleId,
      cron,
      destination,
      method,
      ...content,
      retries,
      createdAt,
      isPaused: false,
    };
    const entry = { schedule, stop: arm(first) };
    this.#entries.set(scheduleId, entry);
    return scheduleId;
  }

  list(): Schedule[] {
    return [...this.#entries.values()].map((entry) => entry.schedule);
  }

  get(scheduleId: string): Schedule | undefined {
    return this.#entries.get(scheduleId)?.schedule;
  }

  delete(scheduleId: string): void {
    this.#entries.get(scheduleId)?.stop();
    this.#entries.delete(scheduleId);
  }
}

function nextFiring(cron: string, after: number): number {
  const [, tz = "UTC", fields] = /^(?:CRON_TZ=(\S+) +)?((?:\S+ +){4}\S+)$/.exec(cron) ?? [];
  if (!fields) throw new Refusal(400, "invalid cron: expected five fields");
  try {
    return CronExpressionParser.parse(fields, { tz, currentDate: new Date(after) })
      .next()
      .getTime();
  } catch (error) {
    throw new Refusal(400, `invalid cron: ${(error as Error).message}`);
  }
}
