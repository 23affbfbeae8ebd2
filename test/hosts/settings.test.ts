import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import worker from "../../src/hosts/cloudflare.js";
import { createTickless } from "../../src/hosts/workers.js";
import { readSettings } from "../../src/settings.js";
import { SERVICE_ENV } from "../support/services.js";
import { SECRETS } from "./services.js";

const ENV = { ...SERVICE_ENV, ...SECRETS, TICKLESS_URL: "https://cron.example.com" };
const request = () => new Request(`${ENV.TICKLESS_URL}/schedules`);

const HOSTS = {
  cloudflare: (env) => worker.fetch(request(), env, { waitUntil() {} }),
  async vercel(env) {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    return (await import("../../src/index.js")).createTickless().fetch(request());
  },
};

beforeEach(() => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  vi.stubGlobal("fetch", () => Promise.reject(new Error("no service is reached in these tests")));
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

describe.each(Object.entries(HOSTS))("on %s", (_host, send) => {
  test("right settings get as far as the key check", async () => {
    expect((await send(ENV)).status).toBe(401);
  });

  test.each([
    ...Object.keys(ENV).flatMap((name) => (name === "CRON_SECRET" ? [] : [[name, undefined]])),
    ["TICKLESS_URL", "cron.example.com"],
    ["TICKLESS_URL", "https://user:hunter2@cron.example.com"],
    ["TICKLESS_SECRET", "hunter2"],
    ["DATABASE_URL", "psql 'postgresql://user:hunter2@host/db'"],
    ["UPSTASH_REDIS_REST_URL", "rediss://default:hunter2@redis.example.com:6379"],
    ["QSTASH_URL", "https://qstash.upstash.io/v2/publish/"],
    ["QSTASH_TOKEN", "Bearer hunter2"],
    ["VERCEL_AUTOMATION_BYPASS_SECRET", "hunter2\nmore"],
    ["TICKLESS_PLAN", "hobby"],
    ["TICKLESS_TICK_INTERVAL_SECS", "5m"],
    ["TICKLESS_WARM_WINDOW_SECS", "100"],
    ["TICKLESS_DEFAULT_TIMEZONE", "Mars/Olympus"],
  ])("%s=%j gives a problem that names it, and is logged", async (name, value) => {
    const response = await send({ ...ENV, [name]: value });
    const problem = await response.json();
    expect(response.headers.get("content-type")).toBe("application/problem+json");
    expect(problem).toMatchObject({ status: 500, code: "misconfigured" });
    expect(problem.detail).toMatch(new RegExp(`^${name} [^\\n]+$`));
    expect(problem.detail).not.toContain("hunter2");
    expect(console.error).toHaveBeenCalledWith(expect.stringContaining(name));
  });
});

test.each([
  [60, 300, 3600],
  [600, 660, 3600],
  [3600, 3660, 3660],
])("a tick of %i seconds needs no other setting", (tick, warmWindowSecs, idleSweepSecs) => {
  const settings = readSettings({ ...ENV, TICKLESS_TICK_INTERVAL_SECS: tick }, "vercel");
  expect(settings).toMatchObject({ warmWindowSecs, idleSweepSecs });
});

describe("a Worker's database", () => {
  const HYPERDRIVE = { database: "app", connectionString: "postgres://u:p@a1.hyperdrive.local/app", connect() {} };
  const OTHER = "postgres://user:hunter2@db.example.com/app";
  const read = (env) => readSettings({ ...ENV, ...env }, "cloudflare");

  test.each([undefined, OTHER, "postgres://user@localhost/app"])("is the binding beside DATABASE_URL=%s", (url) => {
    expect(read({ DATABASE_URL: url, HYPERDRIVE }).hyperdrive).toBe(HYPERDRIVE);
  });

  test.each(["ep-cool-1-pooler.us-east-2.aws.neon.tech", "ep-cool-1.us-east-1.postgres.vercel-storage.com"])(
    "stays at %s, though the app has a HYPERDRIVE of its own",
    (host) => {
      const { databaseUrl, hyperdrive } = read({ DATABASE_URL: `postgres://user:p@${host}/app`, HYPERDRIVE });
      expect([new URL(databaseUrl).host, hyperdrive]).toEqual([host, undefined]);
    },
  );

  test.each([
    [{ DATABASE_URL: undefined }, /^DATABASE_URL is not set.*HYPERDRIVE\.$/],
    [{ DATABASE_URL: OTHER }, /^DATABASE_URL is not a Neon address.*HYPERDRIVE\.$/],
    [{ DATABASE_URL: undefined, HYPERDRIVE: OTHER }, /^HYPERDRIVE is not a Hyperdrive binding/],
  ])("is asked for by name, given %j", (env, message) => {
    expect(() => read(env)).toThrow(message);
  });
});

test("a cron trigger with a wrong setting fails by name", async () => {
  await expect(worker.scheduled({}, { ...ENV, QSTASH_TOKEN: "" })).rejects.toThrow("QSTASH_TOKEN is not set");
});

test("a Worker that forgets to pass its bindings is told so", async () => {
  const problem = await (await createTickless().fetch(request())).json();
  expect(problem.detail).toContain("Pass the Worker's env");
});

test("a Worker's answer is finished even if the caller hangs up", async () => {
  const waitUntil = vi.fn();
  const response = await worker.fetch(request(), ENV, { waitUntil });
  expect(await waitUntil.mock.calls[0][0]).toBe(response);
});

test("values pasted with quotes, spaces or a final slash read as clean ones", () => {
  const pasted = Object.entries(ENV).map(([name, value]) => [name, ` "${value}${/^http/.test(value) ? "/" : ""}"\r\n`]);
  expect(readSettings(Object.fromEntries(pasted), "vercel")).toEqual(readSettings(ENV, "vercel"));
});

test("Vercel's drains fit the file descriptors of one instance", () => {
  const { maxDrains, budget } = readSettings(ENV, "vercel");
  expect(maxDrains * (budget.width + 1)).toBeLessThan(1024);
});
