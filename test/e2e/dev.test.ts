import { exec } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { isPortFree, listenForRequests } from "../../src/local/loopback.js";
import { call, createConsumer, runDev, until } from "./support.js";

const scratch = mkdtempSync(join(tmpdir(), "tickless-e2e-"));
const started = [];

const COMMANDS = {
  "tickless dev": [process.execPath, "dist/cli/main.js", "dev"],
  "npm start": JSON.parse(readFileSync("package.json", "utf8")).scripts.start.split(" "),
};

function start(name, env) {
  const dev = runDev({ TICKLESS_DATA_DIR: join(scratch, "other"), ...env }, { command: COMMANDS[name] });
  started.push(dev);
  return dev;
}

async function refusal(name, env) {
  const dev = start(name, env);
  expect(await dev.exitCode).toBe(1);
  expect(dev.output).not.toMatch(/^\s+at /m);
  await until(() => expect(dev.processes()).toEqual([]));
  return dev.output;
}

afterAll(async () => {
  for (const dev of started) dev.signalGroup("SIGKILL");
  await Promise.all(started.map((dev) => dev.exitCode));
  rmSync(scratch, { recursive: true });
});

// One database serves these tests in turn, because creating it takes seconds.
describe.each(Object.keys(COMMANDS))("a running %s", (name) => {
  // No second tick comes in time to make up for a first one that armed nothing.
  const env = { TICKLESS_DATA_DIR: join(scratch, `data of ${name}`), TICKLESS_TICK_INTERVAL_SECS: "240" };
  let dev: ReturnType<typeof runDev>;
  let api: { url: string; apiKey: string };
  const port = () => new URL(api.url).port;

  const strayCalls = [];

  beforeAll(async () => {
    // Stands for the services of a deployment whose variables were left in the shell.
    const production = await listenForRequests();
    production.serve(async (request) => {
      strayCalls.push(request.url);
      return new Response(null, { status: 500 });
    });
    Object.assign(env, {
      DATABASE_URL: `postgres://app:secret@127.0.0.1:${production.port}/app`,
      UPSTASH_REDIS_REST_URL: production.url,
      UPSTASH_REDIS_REST_TOKEN: "production",
    });
    dev = start(name, env);
    api = await dev.ready();
    return production.close;
  });

  test("the printed curl works as pasted", async () => {
    const [curl] = /curl .*?\n\n/s.exec(dev.output);
    const { stdout } = await promisify(exec)(curl, { env: { PATH: process.env.PATH } });
    const { id } = JSON.parse(stdout);
    await until(() => expect(dev.output).toContain("Webhook received"));
    expect(dev.output.split("Ctrl-C stops it.")[1].trim()).toMatch(
      new RegExp(`^\\S+ +Webhook received, signature verified, \\d+ ms late: schedule ${id}, .*"hello":"world"}$`),
    );
  });

  test("a database and a Redis that were left in the shell are never called", () => {
    expect(dev.output).toContain("Ignoring  DATABASE_URL, UPSTASH_REDIS_REST_URL");
    expect(strayCalls).toEqual([]);
  });

  test("only npm start runs workerd and QStash", async () => {
    const isWorker = name === "npm start";
    expect(dev.processes().includes("workerd")).toBe(isWorker);
    expect((await call(api, "GET", "/health")).wakeups).toBe(isWorker ? "qstash" : "timer");
  });

  test("the demo receiver refuses a webhook that is not signed", async () => {
    const { workflows } = await call(api, "GET", "/workflows");
    const data = { workflow_id: workflows[0].id, scheduled_for: new Date().toISOString() };
    const response = await fetch(workflows[0].url, { method: "POST", body: JSON.stringify({ data }) });
    expect(response.status).toBe(400);
    await until(() => expect(dev.output).toContain("refused a request: Missing required headers"));
  });

  test("a second stack is refused its port", async () => {
    expect(await refusal(name, { PORT: port() })).toContain(`Port ${port()} is already in use`);
  });

  test("a second stack is refused its data folder", async () => {
    expect(await refusal(name, env)).toContain(`${env.TICKLESS_DATA_DIR} is in use by the Tickless at ${api.url}`);
  });

  test("after kill -9 nothing is left, and a restart has the same key, secrets, receiver and schedules", async () => {
    const consumer = await createConsumer(api, "survivor");
    onTestFinished(consumer.close);
    const { id } = await call(api, "POST", "/schedules", { workflow_id: "survivor", run_at: "10s" });
    expect(await (await fetch(`${api.url}/cdn-cgi/handler/scheduled`)).text()).toBe("ok");
    const [curl] = /curl .*?\n\n/s.exec(dev.output);

    process.kill(dev.pid, "SIGKILL");
    await until(() => expect(dev.processes()).toEqual([]));
    dev = start(name, { ...env, PORT: port() });

    expect(await dev.ready()).toEqual(api);
    expect(dev.output).toContain(curl);
    await until(async () => expect((await call(api, "GET", `/schedules/${id}`)).status).toBe("completed"));
    expect(consumer.verified()).toMatchObject([{ schedule_id: id }]);
  });

  test("Ctrl-C leaves no process, port or lock", async () => {
    dev.signalGroup("SIGINT");
    expect(await dev.exitCode).toBe(0);
    await until(() => expect(dev.processes()).toEqual([]));
    expect(await isPortFree(Number(port()))).toBe(true);
    expect(readdirSync(env.TICKLESS_DATA_DIR).filter((name) => name.startsWith("lock"))).toEqual([]);
  });
});

test.each([
  ["PORT", "eighty"],
  ["TICKLESS_TICK_INTERVAL_SECS", "soon"],
  ["TICKLESS_DATA_DIR", "package.json"],
  ["LOCAL_POSTGRES_URL", "my-database"],
])("a wrong %s stops the start, by name", async (name, value) => {
  expect(await refusal("tickless dev", { [name]: value })).toContain(name);
});

test.each(Object.keys(COMMANDS))("a server that hangs up stops %s, by name", async (name) => {
  const notPostgres = await listenForRequests();
  onTestFinished(notPostgres.close);
  const output = await refusal(name, {
    LOCAL_POSTGRES_URL: `postgres://tickless@127.0.0.1:${notPostgres.port}/tickless`,
  });
  expect(output).toContain("Cannot connect to LOCAL_POSTGRES_URL");
});
