import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { type ConsumerHandler, type ConsumerRequest, createWorld, type WorldOptions } from "./world.js";

export const START = Date.parse("2027-03-01T00:00:00.000Z");
export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;

export const isoAt = (offsetMs: number) => new Date(START + offsetMs).toISOString();
export const answer =
  (status: number, headers = {}, body = "") =>
  () =>
    new Response(body || null, { status, headers });
export const verify = (secret: string, request: ConsumerRequest) =>
  new Webhook(secret).verify(request.text, request.headers);

interface ScenarioOptions extends WorldOptions {
  workflow?: object;
  handler?: ConsumerHandler;
}

/** A world with one workflow, `job`, and shorthands for the calls that most tests make. */
export async function scenario({ workflow, handler, ...options }: ScenarioOptions = {}) {
  const world = await createWorld(options);

  /** An API call that must succeed. Answers its body. */
  async function ok(...args: Parameters<typeof world.api>) {
    const { status, body } = await world.api(...args);
    expect(status, JSON.stringify(body)).toBeLessThan(300);
    return body;
  }

  async function addWorkflow(id: string, fields: object = {}, respond?: ConsumerHandler) {
    const consumer = world.consumer(respond);
    const { secret } = await ok("PUT", `/workflows/${id}`, { url: consumer.url, ...fields });
    /** Seconds after the start at which requests arrived. */
    const arrivals = () => consumer.requests.map(({ at }) => (at - START) / 1000);
    return { ...consumer, secret, arrivals };
  }

  const body = (fields: object) => ({ workflow_id: "job", timezone: "UTC", ...fields });
  const history = async (id: number | string) =>
    (await ok("GET", `/schedules/${id}/executions?limit=500`)).executions.reverse();

  return {
    world,
    ok,
    addWorkflow,
    job: await addWorkflow("job", workflow, handler),
    create: (fields: object) => ok("POST", "/schedules", body(fields)),
    async createMany(count: number, fields: object | ((index: number) => object)) {
      const all = Array.from({ length: count }, (_, index) =>
        body(typeof fields === "function" ? fields(index) : fields),
      );
      const created = [];
      while (all.length > 0) {
        created.push(...(await ok("POST", "/schedules/batch", { schedules: all.splice(0, 1000) })).schedules);
      }
      return created;
    },
    read: (id: number | string) => ok("GET", `/schedules/${id}`),
    /** Oldest first. */
    history,
    statuses: async (id: number | string) => (await history(id)).map(({ status }) => status),
    until: (offsetMs: number) => world.advanceTo(START + offsetMs),
    callBack: (request: ConsumerRequest, report: object) =>
      world.api("POST", request.json.data.callback_url, report, { key: null }),
    /** Nothing can fire until the function that this returns is called. */
    outage() {
      const restore = [world.down("postgres"), world.intercept("wake", async () => new Response())];
      return () => {
        for (const each of restore) each();
      };
    },
  };
}

/** SQL that leaves a schedule as a host with newer zone rules might have stored it. */
export const moveToUnknownZone = (id: number | string) =>
  `update tickless.schedules set calendar = calendar || '{"timezone": "Mars/Olympus"}',
    timing = timing || '{"timezone": "Mars/Olympus"}' where id = ${id}`;
