import { MastraClient } from "@mastra/client-js";
import pg from "pg";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { startPostgres } from "../../scripts/servers.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { createClient } from "../../src/sdk/client.js";
import { startLocalStack } from "../../stack/worker-runtime.js";

const services = {};
let sites = 0;

beforeAll(async () => {
  services.postgres = await startPostgres({ fsync: "off", max_connections: "600" });
  services.stack = await startLocalStack({ env: { LOCAL_POSTGRES_URL: services.postgres.url } });
});
afterAll(async () => {
  await services.stack?.close();
  await services.postgres?.stop();
});

export const until = (assertion) => vi.waitFor(assertion, { timeout: 300_000, interval: 200 });

/** A cron that is due once a year, first at this time. */
export function cronAt(time: number) {
  const date = new Date(time);
  const fields = [date.getUTCSeconds(), date.getUTCMinutes(), date.getUTCHours(), date.getUTCDate()];
  return [...fields, date.getUTCMonth() + 1, "*"].join(" ");
}

export const secondsAhead = (seconds: number) => (Math.ceil(Date.now() / 1000) + seconds) * 1000;

/**
 * The project, deployed with a database of its own. Each delivery gets a new process, which is killed as it answers.
 * Other requests share one, to save time.
 */
export async function deploySite(runtime, { onTestFinished, onTestFailed }) {
  const name = `app${++sites}`;
  const admin = new pg.Client(services.postgres.url);
  await admin.connect();
  await admin.query(`create database ${name}`).finally(() => admin.end());
  const [entrance, witness] = await Promise.all([listenForRequests(), listenForRequests()]);
  const variables = {
    APP_NAME: name,
    MASTRA_DATABASE_URL: new URL(name, services.postgres.url).href,
    MASTRA_TELEMETRY_DISABLED: "1",
    TICKLESS_URL: services.stack.url,
    TICKLESS_API_KEY: services.stack.apiKey,
    TICKLESS_WEBHOOK_SECRET: `whsec_${btoa("s".repeat(32))}`,
    TICKLESS_APP_URL: entrance.url,
    WITNESS_URL: witness.url,
  };
  const instances = [];
  const reached = [];
  const traps = new Set();
  const lostAnswers = new Set();
  let build = {};
  let shared: Promise<object> | undefined;
  let log = "";
  let isClosed = false;

  function start() {
    const env = { ...variables, ...build, INSTANCE: String(instances.length) };
    const keepOutput = (...streams) => streams.map((stream) => stream.on("data", (chunk) => (log += chunk)));
    instances.push(runtime(env, keepOutput));
    return instances.at(-1);
  }

  entrance.serve(async (request) => {
    if (isClosed) return new Response(null, { status: 410 });
    const { pathname, search } = new URL(request.url);
    const isAlone = request.headers.has("webhook-id") && !site.keepsWarm;
    if (!isAlone) shared ??= start();
    const instance = await (isAlone ? start() : shared);
    const body = request.method === "GET" ? undefined : await request.text();
    try {
      const { method, headers } = request;
      const answer = await fetch(`http://127.0.0.1:${instance.port}${pathname}${search}`, { method, headers, body });
      if (lostAnswers.delete(isAlone && JSON.parse(body).data.params.run_id?.replace(/^sched_|_\d+$/g, ""))) {
        throw new Error("Killed before it answered.");
      }
      const kept = [...answer.headers].filter(([header]) => /^(tickless-|retry-after|content-type)/.test(header));
      return new Response(await answer.text(), { status: answer.status, headers: kept });
    } catch {
      if (!isAlone) shared = undefined;
      return new Response("The instance died.", { status: 502 });
    } finally {
      if (isAlone) await instance.kill();
    }
  });

  witness.serve(async (request) => {
    const event = await request.json();
    reached.push(event);
    if (traps.delete(`${event.point}: ${event.subject}`)) await (await instances[event.instance]).kill();
    return new Response();
  });

  onTestFailed(() => console.log(log, reached));
  onTestFinished(async () => {
    isClosed = true;
    await Promise.all(instances.map(async (instance) => (await instance).kill()));
    await Promise.all([entrance.close(), witness.close()]);
  });

  const tickless = createClient({ url: services.stack.url, apiKey: services.stack.apiKey });
  const site = {
    url: entrance.url,
    client: new MastraClient({ baseUrl: entrance.url, retries: 0 }),
    /** Sends deliveries to the shared instance too. */
    keepsWarm: false,
    /** Deploys a build with these variables, and opens the handler once, as the manual says. */
    async deploy(buildVariables = {}) {
      await (await shared)?.kill();
      shared = undefined;
      build = { ...buildVariables, TICKLESS_DEPLOYED_AT: new Date().toISOString() };
      expect(await (await fetch(`${entrance.url}/api/tickless`)).text()).toContain('"sync":"synced"');
      // The tables are there now.
      build.MASTRA_DISABLE_STORAGE_INIT = "true";
    },
    /** Kills the first process that gets there. */
    killAt: (point, subject) => traps.add(`${point}: ${subject}`),
    /** Kills the process that has run this schedule's fire, before its answer is out. */
    killBeforeAnswer: (id) => lostAnswers.add(id),
    /** The run ids with which the app has got there. */
    reached: (point, subject) =>
      reached.filter((event) => event.point === point && event.subject === subject).map(({ runId }) => runId),
    triggers: async (id) => (await site.client.listScheduleTriggers(id)).triggers,
    /** The executions of a schedule's alarms, oldest first. */
    async executions(id) {
      const { schedules } = await tickless.listSchedules({ workflow_id: `mastra:${name}`, limit: 500 });
      const alarms = schedules.filter(({ params }) => params.schedule_id === id && params.run_id);
      const pages = await Promise.all(alarms.map((alarm) => tickless.listScheduleExecutions(alarm.id)));
      const all = pages
        .flatMap(({ executions }) => executions)
        .filter((each) => Date.parse(each.scheduled_for) < Date.now());
      return all.sort((a, b) => a.id.localeCompare(b.id));
    },
    /** Waits until a schedule's latest fire has this status in Tickless, and gives its execution. */
    async ended(id, status = "success") {
      return until(async () => {
        const execution = (await site.executions(id)).findLast((each) => each.status === status);
        expect(execution, JSON.stringify(await site.executions(id))).toBeDefined();
        return tickless.getExecution(execution.id);
      });
    },
  };
  return site;
}
