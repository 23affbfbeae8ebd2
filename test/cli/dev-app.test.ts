import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect, it } from "vitest";
import { readAppUrl } from "../../src/cli/dev/app.js";
import { giveVariables } from "../../src/cli/dev/app-variables.js";
import { readSecrets } from "../../src/sdk/verify.js";
import { folderWith } from "./support.js";

const STACK = { url: "http://127.0.0.1:8787", apiKey: "local-key" };
const APP = "http://localhost:3000";
const readAll = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

it.each([
  [{}, ".env.local"],
  [{ "wrangler.jsonc": "{}" }, ".dev.vars"],
  [{ "wrangler.toml": "", ".env": "MINE=1" }, ".env.local"],
  [{ "wrangler.toml": "", "next.config.ts": "", ".dev.vars": "" }, ".env.local"],
])("beside %j the variables go in %s, once", async (files, file) => {
  const folder = folderWith(files);
  await giveVariables(folder, STACK, APP);
  const written = readAll(folder);
  expect(written).toEqual({ ...files, [file]: expect.any(String) });
  const { TICKLESS_WEBHOOK_SECRET, ...others } = parseEnv(written[file]);
  expect(others).toEqual({ TICKLESS_URL: STACK.url, TICKLESS_API_KEY: STACK.apiKey, TICKLESS_APP_URL: APP });
  expect(readSecrets(TICKLESS_WEBHOOK_SECRET)).toHaveLength(1);
  expect([await giveVariables(folder, STACK, APP), readAll(folder)]).toEqual([[], written]);
});

it("keeps what the file has, fills its blanks, and names a value that differs", async () => {
  const mine =
    '\ufeffTICKLESS_URL="http://localhost:8787/"\r\nTICKLESS_APP_URL=\r\nexport TICKLESS_API_KEY=old\r\nMINE=1';
  const folder = folderWith({ ".env.local": mine });
  const said = (await giveVariables(folder, STACK, APP)).join("\n");
  const text = readAll(folder)[".env.local"];
  expect(text.startsWith(`${mine}\r\n`)).toBe(true);
  expect(parseEnv(text)).toMatchObject({ MINE: "1", TICKLESS_API_KEY: "old", TICKLESS_APP_URL: APP });
  expect(said).toMatch(/other values for TICKLESS_API_KEY, .*TICKLESS_API_KEY=local-key$/s);
});

it.each([".env.local", ".env.development.local"])("writes nothing while %s names another deployment", async (file) => {
  const files = { [file]: "TICKLESS_URL=https://cron.example.com\n" };
  const folder = folderWith(files);
  expect(await giveVariables(folder, STACK, APP)).toContain(`  TICKLESS_URL=${STACK.url}`);
  expect(readAll(folder)).toEqual(files);
});

it("reads the app's address as people type it", () => {
  for (const text of ["3000", ":3000", "localhost:3000", " http://LOCALHOST:3000/ "])
    expect(readAppUrl(text)).toBe(APP);
  expect(readAppUrl("localhost:3000/hooks/cron")).toBe(`${APP}/hooks/cron`);
  for (const text of ["", "ftp://localhost", "localhost:3000?a=1"]) expect(() => readAppUrl(text)).toThrow("such as");
});
