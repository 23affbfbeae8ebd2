import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test, vi } from "vitest";
import { createWorld } from "../support/world.js";
import { emptyFolder, run, sdkTarball, writeFiles } from "./run.js";
import { readSamples } from "./samples.js";

const { scratch, clone, project } = inject("folders");
const pages = ["README.md", ...readdirSync("docs", { recursive: true }).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith(".md"))
  .map((page) => ({ page, text: readFileSync(page, "utf8") }))
  .map(({ page, text }) => ({ page, text, samples: readSamples(page, text) }));

// Inside the clone, `tickless` is the built package, by its own exports.
const folder = emptyFolder(clone, ".samples");
let errors: string[];

beforeAll(async () => {
  const sdk = emptyFolder(folder, "node_modules/tickless-sdk");
  await run(sdk, "tar", "--strip-components=1", "-xzf", sdkTarball(scratch));
  const compilerOptions = { module: "nodenext", target: "es2023", strict: true, skipLibCheck: true, types: ["node"] };
  const all = pages.flatMap(({ samples }) => samples);
  writeFiles(folder, {
    ...Object.fromEntries(all.map(({ file, code }) => [`${file}.ts`, code])),
    "control.ts": 'import { createTickless } from "tickless"; createTickless(1);',
    "tsconfig.json": JSON.stringify({ compilerOptions: { ...compilerOptions, rootDir: "." } }),
  });
  const { stdout } = spawnSync(join(clone, "node_modules/.bin/tsc"), { cwd: folder, encoding: "utf8" });
  errors = stdout.split(/\n(?=\S)/);
});

// One syntax error keeps the compiler from checking any types.
test("the compiler got as far as the types", () => {
  expect(errors).toContainEqual(expect.stringMatching(/^control\.ts.*TicklessOptions/));
});

test.each(pages)("the links of $page lead to files, in the installed package too", ({ page, text }) => {
  const targets = Array.from(text.matchAll(/\]\((?!\w+:)([^)#\s]+)[^)]*\)/g), ([, target]) => target);
  const installed = join(project, "node_modules/tickless", dirname(page));
  expect(targets.filter((target) => !existsSync(join(installed, target)))).toEqual([]);
});

describe.each(pages.filter(({ samples }) => samples.length > 0))("$page", ({ samples }) => {
  let world: Awaited<ReturnType<typeof createWorld>>;
  // In the world, fetch has no sockets: a sample reaches this deployment and nothing else.
  beforeAll(async () => {
    world = await createWorld({ start: new Date().toISOString(), env: { TICKLESS_URL: "https://cron.example.com" } });
    vi.stubEnv("MASTRA_TELEMETRY_DISABLED", "1");
    const secret = `whsec_${Buffer.alloc(32, 1).toString("base64")}`;
    for (const [name, value] of Object.entries({ ...world.env, TICKLESS_WEBHOOK_SECRET: secret }))
      vi.stubEnv(name, value);
  });
  afterAll(() => world?.close());

  for (const { place, file, code, runs } of samples) {
    test(`${place} ${runs ? "compiles and runs" : "compiles"}`, { timeout: 60_000 }, async () => {
      expect(errors.filter((error) => error.startsWith(`${file}.ts`))).toEqual([]);
      if (!runs) return;
      // A test scheduler brings its own clock and network, which the world's globals would fight.
      if (code.includes('"tickless/testing"')) await run(folder, process.execPath, `${file}.js`);
      else await import(join(folder, `${file}.js`));
    });
  }
});
