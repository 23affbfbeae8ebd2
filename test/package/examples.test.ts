import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { startPostgres } from "../../scripts/servers.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { createClient } from "../../src/sdk/client.js";
import { runDev, until } from "../e2e/support.js";
import { emptyFolder, run, TERMINAL_ENV, writeFiles } from "./run.js";

const { scratch, clone } = inject("folders");
const CLI = join(clone, "dist/cli/main.js");

/** The tarballs are two folders up, as they are for one who packs in the repository. */
async function install(name) {
  const folder = emptyFolder(scratch, "examples", name);
  cpSync(join(clone, "examples", name), folder, { recursive: true });
  await run(folder, "npm", "install");
  return folder;
}

test("the booking app's tests pass", async () => {
  const report = await run(await install("booking"), "npm", "test");
  expect(report).toMatch(/pass 5\s+\S+ fail 0/);
});

test("the onboarding and dunning sequences' tests pass", async () => {
  const report = await run(await install("sequences"), "npm", "test");
  expect(report).toMatch(/pass 6\s+\S+ fail 0/);
});

test("the accounts app's tests pass, on a PostgreSQL that it shares with Tickless", async () => {
  const postgres = await startPostgres({ fsync: "off" });
  onTestFinished(() => postgres.stop());
  const report = await run(await install("accounts"), "env", `DATABASE_URL=${postgres.url}`, "npm", "test");
  expect(report).toMatch(/pass 4\s+\S+ fail 0/);
});

describe("the Next.js example, under Next.js", () => {
  let folder: string;
  let port: string;
  let dev: ReturnType<typeof runDev>;
  let client: ReturnType<typeof createClient>;

  beforeAll(async () => {
    folder = await install("nextjs");
    const free = await listenForRequests();
    port = String(free.port);
    await free.close();
    dev = runDev(TERMINAL_ENV, { cwd: folder, command: [process.execPath, CLI, "dev", "--app", `127.0.0.1:${port}`] });
    client = createClient(await dev.ready());
    await until(() => expect(dev.output).toContain("Waiting for the app"));
  });
  afterAll(() => dev?.signalGroup("SIGKILL"));

  function next(command) {
    const app = runDev(TERMINAL_ENV, {
      cwd: folder,
      command: ["npm", "run", command, "--", "-H", "127.0.0.1", "-p", port],
    });
    onTestFinished(() => {
      app.signalGroup("SIGKILL");
      return app.exitCode;
    });
  }

  async function expectResult(key, result) {
    const { id } = await client.triggerSchedule(key);
    await until(async () => expect(await client.getExecution(id)).toMatchObject({ status: "success", result }));
  }

  test("next dev gets its variables, and a saved cron shows, also after a tickless sync", async () => {
    next("dev");
    await until(() => expect(dev.output).toMatch(/wf_digest: .*08:00/));
    const sync = [CLI, "sync", "app/api/tickless/route.ts", "--env-file", ".env.local"];
    expect(await run(folder, process.execPath, ...sync)).toContain("1 unchanged");

    const source = readFileSync(join(folder, "lib/workflows.ts"), "utf8");
    writeFiles(folder, { "lib/workflows.ts": source.replace("0 8 * * *", "30 9 * * *") });
    await until(() => expect(dev.output).toMatch(/wf_digest: .*09:30/));
    expect((await client.getSchedule("wf_digest")).cron).toBe("30 9 * * *");
  });

  test("built, it dates its sync, sets a timer once, and runs in the background", async () => {
    const began = Date.now();
    await run(folder, "npm", "run", "build");
    const built = Date.now();
    next("start");
    await until(async () => expect(Date.parse((await client.getApp("nextjs")).deployed_at)).toBeGreaterThan(began));
    expect(Date.parse((await client.getApp("nextjs")).deployed_at)).toBeLessThan(built);

    const startTrial = async () =>
      (
        await fetch(`http://127.0.0.1:${port}/api/trials`, { method: "POST", body: '{"email": "a@example.com"}' })
      ).json();
    const { reminder_at } = await startTrial();
    expect((Date.parse(reminder_at) - Date.now()) / 86_400_000).toBeCloseTo(13);
    await expectResult("trial:a@example.com", { sent_to: "a@example.com" });
    expect(await startTrial()).toEqual({ reminder_at });
    await expectResult("wf_digest", { sent_for: expect.stringMatching(/^\d{4}-\d\d-\d\d$/) });
  });
});
