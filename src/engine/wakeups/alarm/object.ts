// This file is what an object of the class does with a call or an alarm. protocol.ts explains the clock and its runners.
import { ping } from "../../../store/executions/claim.js";
import type { Invocation } from "../../invocation.js";
import { describeError } from "../../log.js";
import { serveSlot } from "../serve-slot.js";
import { ClockObject } from "./clock-object.js";
import { AlarmWakeups } from "./index.js";
import type { Argument, ClockCalls, Job, ObjectStorage } from "./protocol.js";

/** Cloudflare ends an alarm's handler after 15 minutes. A job that is still stored well after that has lost its alarm. */
const JOB_LOST_AFTER_MS = 20 * 60_000;

/** An object that has been given a job is a runner, and one that gets any other call is the clock. */
export class AlarmObject {
  private opened: Promise<ClockObject> | undefined;

  constructor(
    private readonly storage: ObjectStorage,
    private readonly invoke: () => Invocation,
    private readonly now: () => number,
  ) {}

  async fetch(call: Request): Promise<Response> {
    const name = new URL(call.url).pathname.slice(1) as keyof ClockCalls | "take";
    const argument: unknown = await call.json();
    if (name === "take") return Response.json(await this.take(argument as Job));
    return Response.json(await (await this.asClock()).answer(name, argument as Argument<typeof name>));
  }

  async alarm(): Promise<void> {
    const job = await this.readJob();
    if (!job) return (await this.asClock()).ring();
    // The job stays stored until it is done. If the object is reset, Cloudflare rings the alarm again and it goes on.
    await run(this.invoke(), job);
    await (job.isLast ? this.storage.deleteAll() : this.storage.delete("job"));
  }

  private asClock(): Promise<ClockObject> {
    this.opened ??= ClockObject.open(this.storage, this.invoke());
    return this.opened;
  }

  private async readJob(): Promise<Job | undefined> {
    return (await this.storage.get("job")) as Job | undefined;
  }

  /** The handlers of one object's alarms never overlap, so a second job would wait behind the first one's consumers. */
  private async take(job: Job): Promise<boolean> {
    const held = await this.readJob();
    if (held && this.now() < held.notBefore + JOB_LOST_AFTER_MS) return false;
    await Promise.all([this.storage.put("job", job), this.storage.setAlarm(this.now())]);
    return true;
  }
}

/** A job that fails is left to the next tick. Cloudflare's retries would pile up on a database that is already in trouble. */
async function run(invocation: Invocation, { cause, notBefore, touchedAt, probe }: Job): Promise<void> {
  const { database, log, wakeups } = invocation;
  // After a change to QStash, the slots that the clock still has are served all the same.
  const own = wakeups instanceof AlarmWakeups ? wakeups : undefined;
  if (cause !== "probe") {
    if (touchedAt) own?.noteTouch(touchedAt);
    // The drain logs its own failure.
    return serveSlot(invocation, cause, notBefore).catch(() => {});
  }
  try {
    await ping(database);
    await own?.ask("markProbed", probe as string);
  } catch (error) {
    log({ level: "warn", event: "probe_failed", error: describeError(error) });
  }
}
