import { describe, expect, it } from "vitest";
import { checkCron } from "../../src/calendar/index.js";
import { fromCloudflareCron } from "../../src/cli/import/cloudflare-cron.js";
import { DAY, HOUR, scenario, verify } from "../support/scenario.js";
import { commandLine } from "./support.js";

const TO = ["--to", "https://app.example.com"];
const crons = async (ok) => (await ok("GET", "/schedules")).schedules.map(({ cron }) => cron).reverse();

describe("import of vercel.json", () => {
  const vercel = {
    crons: [
      { path: "/api/cron?job=a", schedule: "0 1 * * 1" },
      { path: "/api/cron?job=a", schedule: "0 2 * * *" },
    ],
    schedules: { digest: { schedule: "0 12 * * *", path: "/api/digest", timezone: "Asia/Tokyo" } },
  };

  it("makes paused schedules once, which call the routes as Vercel did", async () => {
    const { world, ok, until } = await scenario();
    const app = world.consumer();
    const { origin } = new URL(app.url);
    const run = (env, ...args) =>
      commandLine(world, { files: { "vercel.json": vercel }, env })("import", "vercel.json", "--to", origin, ...args);

    expect((await run({}, "--dry-run")).out).toContain("It would create 3 schedules");
    expect([await crons(ok), (await ok("GET", "/workflows")).total]).toEqual([[], 1]);
    expect((await run({})).out).toContain("CRON_SECRET is not set");
    const { schedules } = await ok("GET", "/schedules");
    expect(schedules.map(({ status }) => status)).toEqual(["paused", "paused", "paused"]);

    for (const { key } of schedules) await ok("POST", `/schedules/${key}/resume`);
    expect((await run({ CRON_SECRET: "ticks" })).out).toContain("If the app has another");
    expect(await run({ CRON_SECRET: "ticks" }, "--cron-secret", "s3cret")).toMatchObject({
      code: 0,
      out: expect.stringContaining("Created 0 schedules; 3 already there"),
    });
    await until(3 * HOUR + 1000);
    expect(app.requests.map(({ method, url, headers }) => [method, url, headers["x-vercel-cron-schedule"]])).toEqual([
      ["GET", `${origin}/api/cron?job=a`, "0 1 * * 1"],
      ["GET", `${origin}/api/cron?job=a`, "0 2 * * *"],
      ["POST", `${origin}/api/digest`, "0 12 * * *"],
    ]);
    for (const { headers } of app.requests) {
      expect(headers).toMatchObject({ authorization: "Bearer s3cret", "user-agent": "vercel-cron/1.0" });
    }
  });

  it("imports what it can, and names the rest", async () => {
    const { world, ok } = await scenario();
    const given = ["0 1 * * *", "0 1 * * *", "61 * * * *", "0 0 1 * * *"].map((schedule) => ({ path: "/a", schedule }));
    const file = { crons: given, schedules: { hidden: { schedule: "0 * * * *", function: "api/hidden" } } };
    const { code, out } = await commandLine(world, { files: { "vercel.json": file } })("import", "vercel.json", ...TO);
    expect(code).toBe(1);
    for (const words of ["bad minute field", "five fields", "private function"]) expect(out).toContain(words);
    expect(await crons(ok)).toEqual(["0 1 * * *"]);
    expect((await ok("GET", "/workflows")).total).toBe(2);
  });
});

describe("import of a wrangler configuration", () => {
  const toml = `name = "jobs"
[triggers]
crons = [
  "0 9 * * 2-6", # working days
  # "0 0 * * *",
]
[env.staging.triggers]
crons = ['30 4 * * 1']
[env.copy]
[env.quiet]
triggers = { crons = [] }`;
  const jsonc = `// Ours\n{"name": "jobs", "triggers": {"crons": ["0 9 * * 2-6", /* "0 0 * * *" */],},}`;

  it("fires on Cloudflare's weekdays, and tells the Worker which cron it was", async () => {
    const { world, ok, until } = await scenario({
      start: "2027-03-05T08:00:00Z",
      env: { TICKLESS_TICK_INTERVAL_SECS: "3600", TICKLESS_WARM_WINDOW_SECS: "7200", TICKLESS_IDLE_SWEEP_SECS: "7200" },
    });
    const route = world.consumer();
    const cli = commandLine(world, { files: { "wrangler.toml": toml } });
    const { entries, notes } = await cli.json("import", "wrangler.toml", "--to", route.url);
    expect(notes.at(-1)).toContain("staging");
    await cli("resume", entries[1].name);
    await until(7 * DAY + 9 * HOUR + 1000);
    expect(route.requests.map(({ at }) => new Date(at).toUTCString().slice(0, 3))).toEqual(["Fri", "Mon"]);
    const { secret } = await ok("GET", `/workflows/${entries[0].name}/secret`);
    expect(verify(secret, route.requests[1]).data.params).toEqual({ cron: "0 9 * * 2-6" });
  });

  it("reads every format, as editors save them, and each environment", async () => {
    const { world, ok } = await scenario();
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const files = { "wrangler.toml": toml, "a.toml": windows(toml), "wrangler.jsonc": jsonc, "b.json": windows(jsonc) };
    Object.assign(files, {
      "wrangler.toml.example": `\n# Copy me\n${toml}`,
      config: windows(toml),
      "c.jsonc.dist": jsonc,
    });
    const cli = commandLine(world, { files });
    for (const file of Object.keys(files)) expect((await cli("import", file, ...TO)).code).toBe(0);
    expect(await crons(ok)).toEqual(["0 9 * * MON-FRI"]);
    for (const name of ["staging", "copy"]) await cli("import", "wrangler.toml", "--env", name, ...TO);
    expect(await crons(ok)).toEqual(["0 9 * * MON-FRI", "30 4 * * SUN", "0 9 * * MON-FRI"]);
    expect((await cli("import", "wrangler.toml", "--env", "quiet", ...TO)).err).toContain('no crons for "quiet"');
    expect((await cli("import", "wrangler.toml", "--env", "prod", ...TO)).err).toContain("staging, copy, quiet");
  });

  it.each([
    ["*", "*"],
    ["1", "SUN"],
    ["7", "SAT"],
    ["L", "SAT"],
    ["1, 4,7", "SUN,WED,SAT"],
    ["1-7", "SUN-SAT"],
    ["mon-6", "MON-FRI"],
    ["6-2", "FRI,SAT,SUN,MON"],
    ["*/2", "SUN,TUE,THU,SAT"],
    ["2/2", "MON,WED,FRI"],
    ["MON/3", "MON,THU"],
    ["2-6/3", "MON,THU"],
    ["6L", "FRIL"],
    ["7L", "SATL"],
    ["friL", "FRIL"],
    ["1#2", "SUN#2"],
    ["7#1", "SAT#1"],
  ])("converts the weekday %s to %s", (given, converted) => {
    expect(fromCloudflareCron(`1 2 * 3 ${given}`)).toBe(`1 2 * 3 ${converted}`);
    checkCron(`1 2 * 3 ${converted}`, "cron");
  });

  it.each(["0", "8", "0-5", "1,,2", "2#6"])("refuses the weekday %s, as Cloudflare does", (given) => {
    expect(() => fromCloudflareCron(`0 0 * * ${given}`)).toThrow("1 is Sunday");
  });
});

it.each([
  ["vercel.json", "", "is empty"],
  ["vercel.json", '{\n"crons": [\n{"path": "/a" "schedule": ""}]}', "line 3: not valid JSON (comma expected)"],
  ["vercel.json", '{"crons": [', "cut short"],
  ["vercel.json", "[]", "one JSON object"],
  ["vercel.json", '{"rewrites": []}', "declares no crons"],
  ["vercel.json", '{"crons": [{"path": "api", "schedule": ""}]}', "crons[0].path: must start with /"],
  ["vercel.json", '{"crons": [{"path": "/api"}]}', "crons[0].schedule: is required"],
  ["vercel.json", '{"crons": [{"path": "/a", "schedule": "0 1 * * *"}]}', "--to https://"],
  ["vercel.json", Buffer.from('\ufeff{"crons": []}', "utf16le"), "Save it as UTF-8"],
  ["vercel.ts", "export const config = {}", "is code"],
  ["wrangler.toml", 'name = "a"\n[triggers\n', "wrangler.toml, line 2"],
  ["wrangler.toml", '[triggers]\ncrons = "0 1 * * *"', "triggers.crons: must be a JSON array"],
  ["wrangler.toml", '[env.live.triggers]\ncrons = ["0 1 * * *"]', "crons of their own: live"],
  ["export.json", '{"tickless_export": "1"}', "tickless_export: must be a JSON number"],
  ["export.json", '{"tickless_export": 2}', "Upgrade tickless"],
])("refuses %s holding %j before it calls anyone", async (file, content, words) => {
  expect(await commandLine(undefined, { files: { [file]: content } })("import", file)).toEqual({
    code: 2,
    out: "",
    err: expect.stringContaining(words),
  });
});
