import { AlarmObject } from "../../src/engine/wakeups/alarm/object.js";
import type { Scheduler } from "../../src/scheduler.js";
import { context, type Invocation } from "../../src/testing/invocations.js";
import { toRequest } from "../../src/testing/network.js";
import type { VirtualHost } from "../../src/testing/virtual-host.js";
import { namespaceOn, Occupancy } from "./sender-objects.js";

const RETRY_AFTER_MS = 2000;

/** One Durable Object as Cloudflare keeps it: its storage and alarm outlive the instance. */
export class HostedObject {
  readonly rows = new Map<string, unknown>();
  readonly time: Occupancy;
  rowsWritten = 0;
  private instance: AlarmObject | undefined;
  private readonly running = new Set<Invocation>();
  cancelAlarm = () => {};
  private lastAlarm: Promise<unknown> = Promise.resolve();
  /** Counts the settings of the alarm. One that was delayed on its way is dropped if another has been set since. */
  private setting = 0;

  constructor(
    readonly id: string,
    private readonly host: VirtualHost,
    private readonly deployed: () => Scheduler,
  ) {
    this.time = new Occupancy(host.time.now);
  }

  fetch(request: Request) {
    return this.run("clock", (instance) => instance.fetch(request));
  }

  /** Handlers never overlap, and one that dies is run again. */
  ring(setting: number) {
    this.lastAlarm = this.lastAlarm.then(() => {
      if (setting !== this.setting) return;
      const retry = () => setting === this.setting && this.setAlarm(this.host.time.now() + RETRY_AFTER_MS);
      const job = this.rows.get("job");
      return this.run(job ? "wake" : "clock", (instance) => {
        // The simulator reads which job an invocation had.
        Object.assign(context.getStore()?.invocation as Invocation, { job });
        return instance.alarm();
      }).catch(retry);
    });
    return this.lastAlarm.then(() => new Response());
  }

  /** Erases its memory. What it is doing goes on, as a deploy allows for a while. */
  hibernate() {
    this.instance = undefined;
  }

  /** As a failover does. */
  reset() {
    this.hibernate();
    for (const invocation of this.running) invocation.kill();
  }

  private run<T>(kind: Invocation["kind"], work: (instance: AlarmObject) => Promise<T>) {
    const { clock, invocations } = this.host;
    this.instance ??= new AlarmObject(this.storage(), () => this.deployed().invoke(), clock.now);
    const { instance } = this;
    let own: Invocation;
    const start = () => {
      own = context.getStore()?.invocation as Invocation;
      this.running.add(own);
      return work(instance);
    };
    return this.time.during(() => invocations.invoke(kind, start)).finally(() => this.running.delete(own));
  }

  private storage() {
    const write = async (change: () => unknown) => {
      if (context.getStore()?.invocation?.isDead) await new Promise(() => {});
      this.rowsWritten++;
      change();
    };
    return {
      get: async (key: string) => structuredClone(this.rows.get(key)),
      put: (key: string, value: unknown) => write(() => this.rows.set(key, structuredClone(value))),
      delete: (key: string) => write(() => this.rows.delete(key)),
      deleteAll: () => write(() => this.rows.clear()),
      // An object's alarm keeps the time of the object's own host.
      setAlarm: (at: number) => write(() => this.setAlarm(at - this.host.clock.now() + this.host.time.now())),
    };
  }

  /** The alarm crosses the network as a wake, so that a test can drop or delay it. */
  private setAlarm(at: number) {
    const { time, network, platform } = this.host;
    const setting = ++this.setting;
    this.cancelAlarm();
    this.cancelAlarm = time.after(Math.max(at - time.now(), 0), () => {
      const body = JSON.stringify({ setting, job: this.rows.get("job") });
      const url = `https://clock.objects.test/${this.id}/alarm`;
      context.run({ platform }, () => network.send(url, { method: "POST", body }, "wake").catch(() => {}));
    });
  }
}

/** The real code of `TicklessClock`, on the world's clock and network. */
export function addClockObjects(host: VirtualHost, deployed: () => Scheduler) {
  const objects = new Map<string, HostedObject>();
  host.network.addHost("https://clock.objects.test", {
    service: "clock",
    serve(call) {
      const [, id = "", name] = new URL(call.url).pathname.split("/");
      const object = objects.get(id) ?? new HostedObject(id, host, deployed);
      objects.set(id, object);
      if (name === "alarm") return object.ring(call.json.setting);
      return object.fetch(toRequest({ ...call, url: `https://object.invalid/${name}` }));
    },
  });
  return { namespace: namespaceOn(host, "clock"), objects };
}
