import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { parse as parseToml } from "smol-toml";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { initCommand } from "../../src/cli/init/index.js";
import { SETTINGS_FILE, VERCEL_MAX_DURATION_SECS } from "../../src/cli/init/templates.js";
import { BUDGETS } from "../../src/engine/budget.js";
import { LEASE_MARGIN_MS } from "../../src/engine/drain/tuning.js";
import { readSettings } from "../../src/settings.js";
import { SERVICE_ENV } from "../support/services.js";

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "tickless-init-"));
});
afterEach(() => rmSync(folder, { recursive: true, force: true }));

const read = (name) => readFileSync(join(folder, name), "utf8");
const readAll = () => Object.fromEntries(readdirSync(folder).map((name) => [name, read(name)]));
function write(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}

function init(...args) {
  vi.spyOn(process, "cwd").mockReturnValue(folder);
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  try {
    initCommand()
      .exitOverride()
      .configureOutput({ writeErr() {} })
      .parse(args, { from: "user" });
    return log.mock.calls.join("\n");
  } finally {
    vi.restoreAllMocks();
  }
}

const filledIn = (host) =>
  readSettings({ ...parseEnv(read(SETTINGS_FILE)), ...SERVICE_ENV, TICKLESS_URL: "https://cron.example.com" }, host);

test.each([
  ["cloudflare", "free"],
  ["cloudflare", "paid"],
  ["vercel", "free"],
  ["vercel", "paid"],
])("%s on the %s plan lacks only what the consoles give", (host, plan) => {
  const output = init(host, "--plan", plan);
  const blanks = Object.entries(parseEnv(read(SETTINGS_FILE))).flatMap(([name, value]) => (value ? [] : [name]));
  expect(blanks.toSorted()).toEqual([...Object.keys(SERVICE_ENV), "TICKLESS_URL"].toSorted());
  const { budget, apiKey, secret, cronSecret } = filledIn(host);
  expect(budget).toBe(BUDGETS[host][plan]);
  expect(Boolean(cronSecret)).toBe(host === "vercel");
  expect(new Set([apiKey, secret, cronSecret]).size).toBe(3);
  expect(output).toMatch(/tickless migrate.*deploy.*tickless doctor/s);
  expect(output).not.toMatch(/[0-9a-f]{32}/);
});

test("the secrets are fresh, private and ignored by git", () => {
  write(".gitignore", "/node_modules/\r\nbuild");
  init("cloudflare");
  const { secret } = filledIn("cloudflare");
  expect(statSync(join(folder, SETTINGS_FILE)).mode & 0o777).toBe(0o600);
  expect(read(".gitignore")).toBe(`/node_modules/\r\nbuild\n${SETTINGS_FILE}\n.tickless\n.wrangler\n`);
  rmSync(join(folder, SETTINGS_FILE));
  init("cloudflare");
  expect(filledIn("cloudflare").secret).not.toBe(secret);
  execFileSync("git", ["init", "--quiet"], { cwd: folder });
  const untracked = execFileSync("git", ["ls-files", "--others", "--exclude-standard"], { cwd: folder });
  expect(String(untracked)).toBe(".gitignore\nworker.mjs\nwrangler.toml\n");
});

test.each(["cloudflare", "vercel"])("a second init %s changes nothing", (host) => {
  init(host);
  const before = readAll();
  expect(JSON.parse(init(host, "--plan", "free", "--json"))).toMatchObject({ created: [], kept: [SETTINGS_FILE] });
  expect(readAll()).toEqual(before);
});

test.each([
  ["cloudflare", "wrangler.toml"],
  ["cloudflare", "wrangler.jsonc"],
  ["vercel", "vercel.json"],
  ["vercel", "src/index.ts"],
  ["vercel", "next.config.mjs"],
])("init %s beside a %s writes no entry that would rival it", (host, name) => {
  write(name, "mine");
  expect(init(host)).toContain(`This folder has ${name} already`);
  expect(read(name)).toBe("mine");
  expect(readdirSync(folder).filter((file) => !file.startsWith("."))).toEqual([name.split("/")[0]]);
  expect(filledIn(host).secret).toHaveLength(64);
});

test("Hobby gets no cron, and a tick that fits QStash's free quota", () => {
  expect(init("vercel", "--plan", "free")).toContain("tickless tick-schedule --every 5m");
  expect(JSON.parse(read("vercel.json"))).not.toHaveProperty("crons");
  expect(filledIn("vercel").tickIntervalSecs).toBe(300);
});

test.each([
  [[], "aws:us-east-1"],
  [["--region", "eu-central-1"], "aws:eu-central-1"],
  [["--region", " AWS-eu-west-2"], "aws:eu-west-2"],
  [["--region", "azure:westeurope"], "azure:westeurope"],
])("a Worker is placed beside its services: %j", (flags, region) => {
  init("cloudflare", ...flags);
  expect(parseToml(read("wrangler.toml")).placement).toEqual({ region });
});

test("no configuration that we write keeps a Worker's old versions public", () => {
  init("cloudflare");
  const ours = ["wrangler.toml", "examples/hono-worker/wrangler.toml"].map((path) => readFileSync(path, "utf8"));
  for (const text of [read("wrangler.toml"), ...ours]) expect(parseToml(text).preview_urls).toBe(false);
});

test("a region that Cloudflare would not know, or one for Vercel, is refused", () => {
  expect(() => init("cloudflare", "--region", "Frankfurt")).toThrow("such as aws:eu-central-1");
  expect(() => init("vercel", "--region", "eu-central-1")).toThrow("vercel.json");
  expect(readdirSync(folder)).toEqual([]);
});

test("the repository deploys with the same configuration as a new project", () => {
  init("vercel");
  expect(JSON.parse(read("vercel.json"))).toEqual(JSON.parse(readFileSync("vercel.json", "utf8")));
  for (const entry of [read("app.mjs"), readFileSync("app.mjs", "utf8")]) {
    expect(entry).toContain(`maxDuration: ${VERCEL_MAX_DURATION_SECS} `);
  }
});

test("Vercel's maxDuration holds a wake's longest lead, its claiming, its longest webhook and that lease's margin", () => {
  for (const { claimForMs, maxTimeoutSecs } of Object.values(BUDGETS.vercel)) {
    expect(10 + claimForMs / 1000 + maxTimeoutSecs + LEASE_MARGIN_MS / 1000).toBeLessThanOrEqual(
      VERCEL_MAX_DURATION_SECS,
    );
  }
});

test("an unknown host, or a folder that cannot be written, is refused with the cause", () => {
  expect(() => init("netlify")).toThrow("cloudflare, vercel");
  expect(readdirSync(folder)).toEqual([]);
  write(".gitignore/inner", "");
  expect(() => init("vercel")).toThrow("Cannot write in this folder");
  expect(readdirSync(folder)).toEqual([".gitignore"]);
});
