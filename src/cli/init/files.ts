import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Plan, Platform } from "../../engine/budget.js";
import { projectFiles, SETTINGS_FILE, settingsFile } from "./templates.js";

export interface Written {
  created: string[];
  /** Ignore files that gained lines. */
  appended: string[];
  /** Files that were there already, and are untouched. */
  kept: string[];
  /** A file that shows that the folder deploys already, so that no entry or configuration was written. */
  existing_project: string | null;
}

type Changed = Pick<Written, "created" | "appended">;

/** Beside one of these, our files would be ignored, or would be deployed in place of the user's app. */
const SIGNS_OF_A_PROJECT: Record<Platform, RegExp> = {
  cloudflare: /^(wrangler\.(toml|jsonc?)|worker\.mjs)$/,
  vercel: /^(vercel\.(json|toml|[cm]?[jt]s)|\w+\.config\.[cm]?[jt]s|(src\/)?(app|index|server)(\.[cm]?[jt]s)?)$/,
};
const LINT_AND_TEST_CONFIG = /^(eslint|prettier|vitest|jest)\./;

const IGNORED: Record<Platform, Record<string, string[]>> = {
  cloudflare: { ".gitignore": [SETTINGS_FILE, ".tickless", ".wrangler", "node_modules"] },
  vercel: { ".gitignore": [SETTINGS_FILE, ".tickless", ".vercel", "node_modules"], ".vercelignore": [".tickless"] },
};

/** Replaces nothing, so a second run keeps the secrets of the first. */
export function writeProject(folder: string, host: Platform, plan: Plan, region?: string): Written {
  const written: Written = { ...addIgnored(folder, host), kept: [], existing_project: findProject(folder, host) };
  const files = {
    ...(!written.existing_project && projectFiles(host, plan, region)),
    [SETTINGS_FILE]: settingsFile(host, plan),
  };
  for (const [name, content] of Object.entries(files)) {
    try {
      writeFileSync(join(folder, name), content, { flag: "wx", mode: name === SETTINGS_FILE ? 0o600 : 0o666 });
      written.created.push(name);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      written.kept.push(name);
    }
  }
  return written;
}

/** This must come before the secrets are written, so that they are never on disk without being ignored. */
export function addIgnored(folder: string, host: Platform): Changed {
  const changed: Changed = { created: [], appended: [] };
  for (const [name, lines] of Object.entries(IGNORED[host])) ignore(folder, name, lines, changed);
  return changed;
}

function findProject(folder: string, host: Platform): string | null {
  const source = join(folder, "src");
  const inSource = existsSync(`${source}/`) ? readdirSync(source).map((name) => `src/${name}`) : [];
  const names = [...readdirSync(folder), ...inSource].filter((name) => !LINT_AND_TEST_CONFIG.test(name));
  return names.find((name) => SIGNS_OF_A_PROJECT[host].test(name)) ?? null;
}

function ignore(folder: string, name: string, lines: string[], written: Changed): void {
  const path = join(folder, name);
  const text = existsSync(path) ? readFileSync(path, "utf8") : undefined;
  const present = text?.split("\n").map((line) => line.trim().replace(/^\/|\/$/g, "")) ?? [];
  const missing = lines.filter((line) => !present.includes(line));
  if (missing.length === 0) return;
  appendFileSync(path, `${text && !text.endsWith("\n") ? "\n" : ""}${missing.join("\n")}\n`);
  written[text === undefined ? "created" : "appended"].push(name);
}
