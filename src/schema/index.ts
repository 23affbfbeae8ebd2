// Reads the SQL beside this file. Only `migrate` needs it, so no deployed bundle carries it.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { CreateSchedule } from "../contract/schedules.js";
import { FUNCTION_SET } from "../store/function-set.js";
import type { Migration, Schema } from "../store/migrate.js";

const ROOT = fileURLToPath(new URL(".", import.meta.url));
/** The fields that `tickless.schedule` takes. A `url` would let a database role send webhooks wherever it likes. */
const SCHEDULE_FIELDS = Object.keys(CreateSchedule.shape).filter((field) => field !== "url");

export function readSchema(): Schema {
  const texts = readSqlFiles("functions").map(({ text }) =>
    text.replaceAll("FUNCTION_SET.", `${FUNCTION_SET}.`).replaceAll("CREATE_SCHEDULE_FIELDS", `'{${SCHEDULE_FIELDS}}'`),
  );
  // A function's signature may name a type or a view.
  const isType = (text: string): boolean => /^create (type|view) /m.test(text);
  const statements = [...texts.filter(isType), ...texts.filter((text) => !isType(text))];
  return {
    migrations: readdirSync(join(ROOT, "migrations")).sort().map(readMigration),
    functions: { statements, checksum: checksumOf(statements) },
  };
}

export function checksumOf(statements: string[]): string {
  return createHash("sha256").update(statements.join("\n")).digest("hex");
}

/** A folder such as `0002-tables`. A file that builds an index concurrently holds only that, and has its name. */
function readMigration(folder: string): Migration {
  const files = readSqlFiles(join("migrations", folder));
  const indexes = files.filter(({ text }) => /^create (unique )?index concurrently /m.test(text));
  return {
    version: Number.parseInt(folder, 10),
    name: folder.replace(/^\d+-/, ""),
    statements: files.filter((file) => !indexes.includes(file)).map(({ text }) => text),
    indexes,
  };
}

function readSqlFiles(folder: string): { name: string; text: string }[] {
  const paths = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
  return paths
    .filter((path) => path.endsWith(".sql"))
    .sort()
    .map((path) => ({ name: basename(path, ".sql"), text: readFileSync(join(ROOT, folder, path), "utf8") }));
}
