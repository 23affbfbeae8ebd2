import { fileURLToPath } from "node:url";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { adviceOnSenders } from "../../src/cli/commands/senders-advice.js";
import { projectFiles } from "../../src/cli/init/templates.js";
import { runProgram } from "../../src/cli/program.js";
import { SENDER_CLASS, tomlFor } from "../../src/engine/durable-objects.js";
import { HOUR, MINUTE } from "../support/scenario.js";
import { SERVICE_ENV } from "../support/services.js";
import { createWorld } from "../support/world.js";
import { commandLine, folderWith } from "./support.js";

describe("migrate", () => {
  const only = (DATABASE_URL) => ({ env: { DATABASE_URL, TICKLESS_URL: undefined, TICKLESS_API_KEY: undefined } });

  it("needs only DATABASE_URL, and is harmless to repeat", async () => {
    const world = await createWorld({ migrate: false, ticks: false });
    const cli = commandLine(world, only(SERVICE_ENV.DATABASE_URL));
    expect((await world.api("GET", "/schedules")).status).toBe(503);
    expect((await cli.json("migrate")).applied).toContain(1);
    expect((await world.api("GET", "/schedules")).status).toBe(200);
    expect((await cli("migrate")).out).toContain("Nothing to apply");
  });

  it("says what to add to a Worker's configuration that lacks sender objects", async () => {
    const world = await createWorld({ ticks: false });
    const said = async (files) =>
      (await commandLine(world, { ...only(SERVICE_ENV.DATABASE_URL), files })("migrate")).err;
    expect(await said({ "wrangler.toml": 'name = "tickless"' })).toContain(tomlFor(SENDER_CLASS));
    expect(await said(projectFiles("cloudflare", "paid"))).not.toContain("TICKLESS_SENDER");
    expect(await said({})).not.toContain("TICKLESS_SENDER");
    // An upgrade may be run far from the configuration, as in CI.
    const advice = (files, applied) => adviceOnSenders({ cwd: folderWith(files), env: {} }, applied).length > 0;
    expect([advice({}, [4]), advice({}, [1, 2, 3, 4]), advice({ "vercel.json": "" }, [4])]).toEqual([
      true,
      false,
      false,
    ]);
  });

  it("shows the real cause of a failure, and never the password", async () => {
    const world = await createWorld({ migrate: false, ticks: false });
    const run = (url) => commandLine(world, only(url))("migrate");
    expect(await run("")).toMatchObject({ code: 2, err: expect.stringContaining("DATABASE_URL is not set") });
    const refused = await run(SERVICE_ENV.DATABASE_URL.replace("database-password", "hunter2"));
    expect(refused).toMatchObject({ code: 3, err: expect.stringContaining("password authentication failed") });
    expect(refused.err).not.toContain("hunter2");
    await world.sql("create schema tickless");
    await world.sql("create table tickless.workflows (id int)");
    expect(await run(SERVICE_ENV.DATABASE_URL)).toMatchObject({
      code: 1,
      err: expect.stringContaining('relation "workflows" already exists'),
    });
  });
});

describe("tick-schedule", () => {
  const ticksOf = (world) => world.invocations.filter(({ kind }) => kind === "tick").length;

  it("sets up one signed tick however often it runs, prints settings that work, and removes it", async () => {
    const world = await createWorld({ ticks: false, host: "vercel" });
    const env = { ...SERVICE_ENV, VERCEL_AUTOMATION_BYPASS_SECRET: "open-sesame" };
    const cli = commandLine(world, { env });
    const bypasses = new Set();
    world.intercept("wake", (call, proceed) => bypasses.add(call.headers["x-vercel-protection-bypass"]) && proceed());

    world.redeploy((await cli.json("tick-schedule", "--every", "1h")).settings);
    const { out } = await cli("tick-schedule", "--url", `${world.env.TICKLESS_URL.toUpperCase()}/`);
    expect(out).toMatch(/288 messages a day.*712.*TICKLESS_TICK_INTERVAL_SECS=300\s*$/s);
    await world.advance(HOUR + MINUTE);
    expect(ticksOf(world)).toBe(12);
    expect((await world.api("GET", "/health")).status).toBe(200);
    expect([...bypasses]).toEqual(["open-sesame"]);

    expect((await cli.json("tick-schedule", "--remove")).removed).toBe(true);
    expect((await cli.json("tick-schedule", "--remove")).removed).toBe(false);
    await world.advance(HOUR);
    expect(ticksOf(world)).toBe(12);
  });

  it("refuses what exceeds the free quota unless told, and what cron cannot say", async () => {
    const world = await createWorld({ ticks: false });
    const run = (env, ...args) => commandLine(world, { env: { ...SERVICE_ENV, ...env } })("tick-schedule", ...args);
    const refusal = (code, words) => ({ code, out: "", err: expect.stringContaining(words) });
    expect(await run({}, "--every", "1m")).toEqual(refusal(2, "1440 messages a day"));
    for (const every of ["7m", "90s", "2h", "0m"])
      expect(await run({}, "--every", every)).toEqual(refusal(2, "divide"));
    expect(await run({}, "--every", "5")).toEqual(refusal(2, "has no unit"));
    expect(await run({ QSTASH_TOKEN: "" })).toEqual(refusal(2, "QSTASH_TOKEN is not set"));
    expect(await run({ QSTASH_TOKEN: "wrong" })).toEqual(refusal(1, "per region"));
    await world.advance(10 * MINUTE);
    expect(ticksOf(world)).toBe(0);
    expect((await run({}, "--every", "1m", "--over-free-quota")).code).toBe(0);
    await world.advance(3 * MINUTE);
    expect(ticksOf(world)).toBe(3);
  });
});

describe("sync", () => {
  const sdk = fileURLToPath(new URL("../../src/sdk/serve.ts", import.meta.url));
  const files = {
    "tsconfig.json": { compilerOptions: { paths: { "@/*": ["./lib/*"] } } },
    "lib/times.ts": `
      import "server-only";
      import { DurableObject } from "cloudflare:workers";
      export class Room extends DurableObject {}
      export const nightly: string = "0 3 * * *";`,
    "node_modules/server-only/index.js": 'throw new Error("This module cannot be imported from a Client Component.");',
    "route.ts": `
      import { defineWorkflow, serve } from ${JSON.stringify(sdk)};
      import { nightly } from "@/times";
      const report = defineWorkflow({ id: "report", schedule: { cron: nightly }, run: (): void => {} });
      const handler = serve({ workflows: [report] });
      export { handler as GET, handler as POST };`,
    "plain.mjs": "export default {}; export const nothing = null;",
    "broken.ts": 'throw new Error("no database");',
  };

  it("names the project's env files, which it reads only when told to", async () => {
    const cli = commandLine(undefined, { files: { ...files, ".env": "A=1", ".env.example": "A=" }, env: {} });
    expect((await cli("sync", "broken.ts")).err).toContain(
      "Not read: .env. To use a file's variables, add --env-file .env",
    );
    expect((await cli("sync", "broken.ts", "--env-file", ".env")).err).not.toContain("Not read");
  });

  it("syncs the handler that a TypeScript module exports, with variables from a file", async () => {
    const world = await createWorld();
    const secret = `whsec_${"A".repeat(32)}`;
    const variables = { TICKLESS_URL: world.env.TICKLESS_URL, TICKLESS_API_KEY: world.env.TICKLESS_API_KEY };
    const lines = Object.entries({ ...variables, TICKLESS_WEBHOOK_SECRET: secret });
    for (const [name] of lines) vi.stubEnv(name, "");
    onTestFinished(() => void vi.unstubAllEnvs());
    const cwd = folderWith({ ...files, ".env": lines.map((line) => line.join("=")).join("\n") });
    async function sync(...args) {
      let text = "";
      const stream = { write: (more) => (text = text.concat(more)) };
      const terminal = { env: process.env, cwd, stdout: stream, stderr: stream, fetch, clock: world.clock };
      return [await runProgram(["sync", "route.ts", "--env-file", ".env", ...args], terminal), text];
    }
    const appUrl = ["--app-url", "https://app.example.com"];

    expect(await sync()).toEqual([1, expect.stringContaining("TICKLESS_APP_URL")]);
    expect(await sync(...appUrl, "--dry-run")).toEqual([0, expect.stringMatching(/created +wf_report\nDry run/)]);
    expect((await world.api("GET", "/schedules")).body.total).toBe(0);
    expect(await sync(...appUrl)).toEqual([0, expect.stringContaining("Synced: 1 created")]);
    expect((await world.api("GET", "/schedules/wf_report")).body.cron).toBe("0 3 * * *");

    vi.stubEnv("TICKLESS_DEPLOYED_AT", "2020-01-01T00:00:00Z");
    expect(await sync(...appUrl)).toEqual([1, expect.stringContaining("add --force")]);
    expect(await sync(...appUrl, "--force")).toEqual([0, expect.stringContaining("1 unchanged")]);
  });

  it.each([
    ["missing.ts", 2, "There is no file missing.ts"],
    ["plain.mjs", 2, "exports no handler"],
    ["broken.ts", 1, "Cannot load broken.ts: no database"],
  ])("explains %s", async (file, code, words) => {
    expect(await commandLine(undefined, { files })("sync", file)).toMatchObject({
      code,
      err: expect.stringContaining(words),
    });
  });
});
