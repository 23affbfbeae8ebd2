// The alarm on real parts: workerd's own Durable Objects under six connections each, and PostgreSQL.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { bundle, startRuntime } from "../../scripts/rig/runtime.js";
import { freePort } from "../../scripts/servers.js";
import { CLOCK_CLASS, SENDER_CLASS } from "../../src/engine/durable-objects.js";
import { commandLine, folderWith } from "../cli/support.js";
import { createHeldConsumer } from "../e2e/start-support.js";
import { call, createConsumer, secondsAhead, until } from "../e2e/support.js";
import { addressOf, borrowDatabase, hasRealPostgres } from "../support/databases.js";
import { SECRETS, startServices } from "./services.js";

async function deploy(script: string, options = {}, env = {}) {
  const port = await freePort();
  const api = { url: `http://127.0.0.1:${port}`, apiKey: SECRETS.TICKLESS_API_KEY };
  const bindings = { ...SECRETS, ...env, TICKLESS_URL: api.url, TICKLESS_ALLOWED_PRIVATE_HOSTS: "127.0.0.1" };
  const log: string[] = [];
  const common = { script, bindings, port, objects: [CLOCK_CLASS, SENDER_CLASS], objectsFolder: folderWith() };
  async function start() {
    const runtime = await startRuntime({ ...common, ...options, onLine: (line) => log.push(line) });
    onTestFinished(() => runtime.close().catch(() => {}));
    return runtime;
  }
  const runtime = await start();
  const job = await createConsumer(api, "job");
  onTestFinished(job.close);
  return { api, log, job, runtime, start };
}

async function deployOnPostgres() {
  const database = await borrowDatabase({ migrated: true });
  onTestFinished(database.close);
  // Miniflare insists on a password, which this server does not ask for.
  const address = new URL(await addressOf(database));
  address.password ||= "unused";
  return deploy(await bundle(), { hyperdriveUrl: address.href });
}

describe.runIf(hasRealPostgres)("a Worker with TICKLESS_CLOCK and nothing but Postgres", () => {
  it("passes the doctor, and fires each second while forty webhooks await their answers", async () => {
    const { api, log, job } = await deployOnPostgres();
    expect((await fetch(`${api.url}/cdn-cgi/handler/scheduled`)).status).toBe(200);
    const env = { TICKLESS_URL: api.url, TICKLESS_API_KEY: api.apiKey };
    const { checks } = await commandLine(undefined, { env, fetch }).json("doctor");
    expect(checks.filter(({ status }) => status !== "ok")).toEqual([]);
    expect(checks.map(({ name }) => name)).toEqual(expect.arrayContaining(["clock", "senders", "wake"]));
    expect(await call(api, "GET", "/health")).toMatchObject({ status: "ok", wakeups: "alarm" });

    const held = await createHeldConsumer(api, "slow");
    const run_at = secondsAhead(3);
    await call(api, "POST", "/schedules/batch", { schedules: Array(40).fill({ workflow_id: "slow", run_at }) });
    await call(api, "POST", "/schedules", { workflow_id: "job", every: "1s", start_at: run_at, max_runs: 5 });
    await until(() => expect([held.length, job.arrivals.length]).toEqual([40, 5]));
    for (const { answer } of held) answer();
    await until(async () => expect((await call(api, "GET", "/executions?status=success")).total).toBe(45));
    for (const { lateMs } of job.verified()) expect(lateMs).toBeGreaterThanOrEqual(0);
    expect(log.filter((line) => !line.includes('"level":"info"'))).toEqual([]);
  });

  it("fires with no tick and no request after workerd has been killed and started again", async () => {
    // Miniflare's Hyperdrive throws in this process when workerd dies, so PostgreSQL is reached as Neon is.
    const services = await startServices();
    onTestFinished(services.close);
    const { api, job, runtime, start } = await deploy(await bundle(), {}, { DATABASE_URL: services.env.DATABASE_URL });
    await call(api, "POST", "/schedules", { workflow_id: "job", run_at: secondsAhead(6) });
    process.kill(runtime.pid, "SIGKILL");
    await runtime.close().catch(() => {});
    expect(job.arrivals).toEqual([]);
    await start();
    await until(() => expect(job.verified()).toMatchObject([{ attempt: 1 }]));
  });
});

it("the objects of an app that mounts Tickless use the options of its createTickless", async () => {
  const services = await startServices();
  onTestFinished(services.close);
  const entry = join(folderWith(), "app.mjs");
  const own = { DATABASE_URL: services.env.DATABASE_URL, ...SECRETS, TICKLESS_ALLOWED_PRIVATE_HOSTS: "127.0.0.1" };
  writeFileSync(
    entry,
    `import { createTickless } from ${JSON.stringify(resolve("src/hosts/workers.ts"))};
    export { TicklessClock, TicklessSender } from ${JSON.stringify(resolve("src/hosts/workers.ts"))};
    const env = { ...${JSON.stringify(own)}, TICKLESS_URL: "https://app.example.com" };
    export default { fetch: createTickless({ env, log: ({ event }) => console.log("mine", event) }).fetch };`,
  );
  const { api, log, job } = await deploy(await bundle({ entry }), { bindings: {} });
  await call(api, "POST", "/schedules", { workflow_id: "job", run_at: "1s" });
  await until(() => expect([job.arrivals.length, log]).toEqual([1, ["mine drain"]]));
});

it("release 2's one-line entry, which exports no class, still fires through QStash and is told what to add", async () => {
  const services = await startServices();
  onTestFinished(services.close);
  const entry = join(folderWith(), "worker.mjs");
  writeFileSync(entry, `export { default } from ${JSON.stringify(resolve("src/hosts/cloudflare.ts"))};`);
  const env = { ...services.env, TICKLESS_RELAY: "off" };
  const { api, job } = await deploy(await bundle({ entry }), { objects: [] }, env);
  await call(api, "POST", "/schedules/batch", { schedules: Array(12).fill({ workflow_id: "job", run_at: "1s" }) });
  await until(() => expect(job.verified()).toHaveLength(12));
  const { wakeups, checks } = await call(api, "GET", "/doctor");
  expect([wakeups, checks.at(-1)]).toMatchObject(["qstash", { name: "senders", status: "warning" }]);
});
