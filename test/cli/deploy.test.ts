import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseEnv } from "dotenv";
import { parse as parseToml } from "smol-toml";
import { describe, expect, it, vi } from "vitest";
import { saveSetting } from "../../src/cli/deploy/project.js";
import { regionOf } from "../../src/cli/deploy/settings.js";
import { SETTINGS_FILE } from "../../src/cli/init/templates.js";
import { isNeon } from "../../src/store/drivers/address.js";
import { createWorld } from "../support/world.js";
import { commandLine, folderWith } from "./support.js";

// The world has one database, behind a Neon address. A test can have that taken for another Postgres.
vi.mock("../../src/store/drivers/address.js", { spy: true });

const WRANGLER = {
  "node_modules/wrangler/package.json": { type: "module" },
  "node_modules/wrangler/bin/wrangler.js": readFileSync("test/cli/wrangler-stand-in.mjs"),
};

/** An empty project, and a world that runs whatever the stand-in for wrangler was last given. */
async function project({ files = {}, account: state = {}, ...options } = {}) {
  const world = await createWorld({ migrate: false, ticks: false, wakeups: "alarm", ...options });
  const { TICKLESS_URL: address, DATABASE_URL: databaseUrl } = world.env;
  const cwd = folderWith({ ...WRANGLER, "account.json": { address, calls: [], ...state }, ...files });
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  const account = () => JSON.parse(read("account.json"));
  const questions = [];
  const cli = commandLine(world, {
    cwd,
    // A shell often holds the variables of the user's own app.
    env: { DATABASE_URL: "postgres://app:app@app.example.com/app", TICKLESS_API_KEY: "the key of another deployment" },
    ask: async (question) => questions.push(question) && `psql '${databaseUrl}'`,
    fetch(url, init) {
      const { secrets } = account();
      if (secrets.TICKLESS_API_KEY !== world.env.TICKLESS_API_KEY) world.redeploy(secrets);
      return world.fetch(url, init);
    },
  });
  const deploy = (...flags) => cli("deploy", "cloudflare", ...flags);
  const commands = () => account().calls.map((args) => args.slice(0, args[0] === "deploy" ? 1 : 2).join(" "));
  const setAccount = (changes) =>
    writeFileSync(join(cwd, "account.json"), JSON.stringify({ ...account(), ...changes }));
  return { world, cwd, read, account, setAccount, commands, questions, deploy, address, databaseUrl };
}

describe("deploy cloudflare", () => {
  it("asks one question, and prints variables with which an app's timer fires", async () => {
    const { world, cwd, read, account, commands, questions, deploy, address, databaseUrl } = await project();
    const { code, out, err } = await deploy();
    expect(code, out + err).toBe(0);
    expect([questions.length, commands()]).toEqual([1, ["secret list", "deploy", "deploy"]]);
    expect(out).toContain("The whole loop works.");

    const saved = parseEnv(read(SETTINGS_FILE));
    expect(saved).toMatchObject({ TICKLESS_URL: address, DATABASE_URL: databaseUrl });
    expect(account().secrets).toEqual(saved);
    expect(statSync(join(cwd, SETTINGS_FILE)).mode & 0o777).toBe(0o600);
    expect(read(".gitignore")).toContain(SETTINGS_FILE);
    for (const secret of [saved.TICKLESS_API_KEY, saved.TICKLESS_SECRET, databaseUrl]) {
      expect(out + err + read("wrangler.toml") + JSON.stringify(account().calls)).not.toContain(secret);
    }

    const { TICKLESS_API_KEY: key, TICKLESS_WEBHOOK_SECRET: secret, TICKLESS_URL } = parseEnv(out);
    const { url, requests } = world.consumer();
    expect(TICKLESS_URL).toBe(address);
    expect((await world.api("PUT", "/workflows/hello", { url, secret }, { key })).status).toBe(200);
    await world.api("POST", "/schedules", { workflow_id: "hello", run_at: "5s" }, { key });
    await world.advance(10_000);
    expect(requests).toHaveLength(1);
    expect((await world.api("GET", "/keys", undefined, { key })).status).toBe(403);
    expect((await world.api("GET", "/health")).body.wakeups).toBe("alarm");
  });

  it("goes on after a failure, and then upgrades with the same secrets, the user's edits and no second key", async () => {
    const { world, cwd, read, setAccount, questions, commands, deploy } = await project({
      account: { fails: "deploy" },
    });
    expect(await deploy()).toMatchObject({ code: 1, err: expect.stringContaining("`wrangler deploy` failed") });
    const first = parseEnv(read(SETTINGS_FILE));
    setAccount({ fails: null });
    expect(JSON.parse((await deploy("--json")).out).variables.TICKLESS_API_KEY).toBeTruthy();

    writeFileSync(join(cwd, "wrangler.toml"), `${read("wrangler.toml")}\n[limits]\ncpu_ms = 60000\n`);
    const before = [read("wrangler.toml"), read(SETTINGS_FILE)];
    setAccount({ calls: [] });
    expect(await deploy()).toMatchObject({ code: 0, out: expect.stringContaining("key stays as it is") });
    expect([read("wrangler.toml"), read(SETTINGS_FILE)]).toEqual(before);
    expect(parseEnv(read(SETTINGS_FILE))).toMatchObject(first);
    expect([questions.length, commands()]).toEqual([1, ["deploy"]]);
    expect((await world.api("GET", "/keys")).body.keys).toHaveLength(1);
  });

  it("gives a project of release 2 its classes and bindings, and leaves it on QStash", async () => {
    const files = {
      "worker.mjs": 'export { default } from "tickless/cloudflare";\r\n',
      "wrangler.toml": 'name = "cron"\r\nmain = "worker.mjs"\r\n[triggers]\r\ncrons = ["* * * * *"]',
    };
    const { world, cwd, read, questions, deploy } = await project({ files, wakeups: "qstash" });
    for (const [name, value] of Object.entries(world.env)) if (typeof value === "string") saveSetting(cwd, name, value);
    const { code, out, err } = await deploy();
    expect([code, questions], out + err).toEqual([0, []]);
    const bindings = [{ name: "TICKLESS_SENDER" }, { name: "TICKLESS_CLOCK" }];
    expect(parseToml(read("wrangler.toml"))).toMatchObject({
      name: "cron",
      preview_urls: false,
      durable_objects: { bindings },
    });
    expect(read("worker.mjs")).toContain("TicklessClock, TicklessSender");
    expect((await world.api("GET", "/health")).body.wakeups).toBe("qstash");
  });

  it("reaches another Postgres through a Hyperdrive without a cache, which follows the address", async () => {
    const { cwd, read, account, setAccount, commands, deploy, databaseUrl } = await project({
      account: { fails: "deploy" },
    });
    // The migration and the check of the secret must still reach the database as Neon.
    const asOtherPostgres = () =>
      vi.mocked(isNeon).mockReturnValueOnce(true).mockReturnValueOnce(true).mockReturnValueOnce(false);
    asOtherPostgres();
    await deploy();
    expect(account().calls[1]).toEqual([
      "hyperdrive",
      "create",
      "tickless",
      `--connection-string=${databaseUrl}`,
      "--caching-disabled",
    ]);
    expect(parseToml(read("wrangler.toml")).hyperdrive).toEqual([
      { binding: "HYPERDRIVE", id: "0123456789abcdef0123456789abcdef" },
    ]);

    setAccount({ calls: [] });
    asOtherPostgres();
    await deploy();
    saveSetting(cwd, "DATABASE_URL", `${databaseUrl}?sslmode=require`);
    asOtherPostgres();
    await deploy();
    expect(commands()).toEqual(["deploy", "hyperdrive update", "deploy"]);
  });

  it("does not replace the secrets of a running Worker from a folder that lacks them", async () => {
    const { cwd, account, deploy } = await project();
    await deploy();
    const { secrets } = account();
    rmSync(join(cwd, SETTINGS_FILE));
    expect(await deploy()).toMatchObject({
      code: 1,
      err: expect.stringContaining("already has a Worker named tickless"),
    });
    expect([account().secrets, existsSync(join(cwd, SETTINGS_FILE))]).toEqual([secrets, false]);
  });

  it("uploads a changed master secret only if the stored workflows can still be opened", async () => {
    const { world, cwd, account, deploy } = await project();
    await deploy();
    await world.api(
      "PUT",
      "/workflows/hello",
      { url: world.consumer().url },
      { key: account().secrets.TICKLESS_API_KEY },
    );
    const { secrets } = account();
    saveSetting(cwd, "TICKLESS_SECRET", secrets.TICKLESS_SECRET.slice(1));
    expect(await deploy()).toMatchObject({ code: 1, err: expect.stringContaining("another TICKLESS_SECRET") });
    expect(account().secrets).toEqual(secrets);

    saveSetting(cwd, "TICKLESS_SECRET_PREVIOUS", secrets.TICKLESS_SECRET);
    expect((await deploy()).code).toBe(0);
    expect(account().secrets.TICKLESS_SECRET).toBe(secrets.TICKLESS_SECRET.slice(1));
  });

  it("uploads only the Worker's settings, names the other lines, and keeps the objects in the region", async () => {
    const lines = "CLOUDFLARE_API_TOKEN=token\nTICKLESS_RETENSION_DAYS=90\nTICKLESS_RETENTION_DAYS=90\n";
    const { account, deploy } = await project({ files: { [SETTINGS_FILE]: lines } });
    expect((await deploy("--region", "aws:eu-central-1")).err).toContain(
      "CLOUDFLARE_API_TOKEN, TICKLESS_RETENSION_DAYS",
    );
    expect(account().secrets).toMatchObject({ TICKLESS_RETENTION_DAYS: "90", TICKLESS_LOCATION: "weur" });
    expect(Object.keys(account().secrets).filter((name) => /CLOUDFLARE|RETENSION/.test(name))).toEqual([]);
  });

  it("does not take a server's answers for the Worker's", async () => {
    const { deploy } = await project({ wakeups: "timer" });
    expect(await deploy()).toMatchObject({ code: 1, err: expect.stringContaining("a process of `tickless start`") });
  });

  it.each([
    ["a server's address", { [SETTINGS_FILE]: "TICKLESS_URL=http://127.0.0.1:8787" }, [], "address of this machine"],
    ["another app's configuration", { "wrangler.jsonc": "{}" }, [], "wrangler.jsonc is not one that Tickless wrote"],
    ["another app's entry", { "worker.mjs": "export default {};" }, [], "worker.mjs is not one that Tickless wrote"],
    ["half of Upstash's variables", { [SETTINGS_FILE]: "QSTASH_TOKEN=token" }, [], "QSTASH_URL is not set"],
    [
      "a second database",
      { [SETTINGS_FILE]: "DATABASE_URL=postgres://a:b@c/d" },
      ["--database-url", "postgres://a:b@c/e"],
      "names another database",
    ],
    ["a mistyped address", {}, ["--database-url", "ep-x.neon.tech"], "is not a connection string"],
    ["a name that is no name", {}, ["--name", 'x"\nmain = "y'], "--name takes"],
  ])("refuses %s before it calls or writes anything", async (_name, files, flags, reason) => {
    const { cwd, commands, deploy } = await project({ files });
    expect(await deploy(...flags)).toMatchObject({ code: 2, err: expect.stringContaining(reason) });
    expect([commands(), existsSync(join(cwd, "wrangler.toml"))]).toEqual([[], false]);
  });

  it("keeps no address that it could not migrate", async () => {
    const { cwd, commands, deploy, databaseUrl } = await project();
    const { code, err } = await deploy("--database-url", databaseUrl.replace("database-password", "hunter2"));
    expect([code, commands(), existsSync(join(cwd, SETTINGS_FILE))]).toEqual([3, ["secret list"], false]);
    expect(err).not.toContain("hunter2");
  });

  it("saves a password with any sign in it, and reads the region from a Neon address", () => {
    const cwd = folderWith();
    saveSetting(cwd, "DATABASE_URL", "postgres://me:a$&b'c@host/db?a=1&b=2#c");
    expect(parseEnv(readFileSync(join(cwd, SETTINGS_FILE))).DATABASE_URL).toBe(
      "postgres://me:a$&b%27c@host/db?a=1&b=2#c",
    );
    const hosts = ["ep-a-pooler.c-2.eu-central-1.aws.neon.tech", "ep-a.eastus2.azure.neon.tech", "db.example.com"];
    expect(hosts.map((host) => regionOf(`postgres://a:b@${host}/c`))).toEqual([
      "aws:eu-central-1",
      "azure:eastus2",
      undefined,
    ]);
  });
});
