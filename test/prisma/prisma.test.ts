// Prisma is large and needs a generated client, so it is installed only here, and only for this test.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { describeClient } from "../inbox/client-suite.js";
import { run } from "../package/run.js";

if (!process.env.TEST_POSTGRES_URL) throw new Error("Set TEST_POSTGRES_URL to a PostgreSQL server.");
const folder = mkdtempSync(join(tmpdir(), "tickless-prisma-"));

beforeAll(async () => {
  cpSync("test/prisma/project", folder, { recursive: true });
  // The install scripts would download native engines, which this client does not use.
  await run(folder, "npm", "ci", "--ignore-scripts");
  await run(folder, "env", "CHECKPOINT_DISABLE=1", "node_modules/.bin/prisma", "generate");
});
afterAll(() => rmSync(folder, { recursive: true }));

describeClient("Prisma", (url) => {
  const prisma = createRequire(import.meta.url)(join(folder, "client.cjs"))(url);
  return {
    transaction: (work) => prisma.$transaction(work, { maxWait: 60_000, timeout: 60_000 }),
    addUser: (tx, name) => tx.users.create({ data: { name } }),
    close: () => prisma.$disconnect(),
  };
});
