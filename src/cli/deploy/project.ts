// The files of a project that `deploy` looks after. It adds what a release needs, and leaves the user's edits alone.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { CommandError } from "../context.js";
import { addIgnored } from "../init/files.js";
import {
  CLOCK_TOML,
  NO_PREVIEWS_TOML,
  SENDER_TOML,
  SETTINGS_FILE,
  WORKER_ENTRY,
  wranglerToml,
} from "../init/templates.js";

const [CONFIG, ENTRY] = ["wrangler.toml", "worker.mjs"];
/** The entry that `init` or an earlier release wrote: one line, which exports from Tickless and does nothing else. */
const PLAIN_ENTRY = /^export \{[\w\s,]*\} from ["']tickless\/cloudflare["'];?$/;
const CLASSES = { TicklessSender: SENDER_TOML, TicklessClock: CLOCK_TOML };

export interface WorkerConfig {
  name?: string;
  main?: string;
  preview_urls?: boolean;
  placement?: { region?: string };
  durable_objects?: { bindings?: { class_name: string }[] };
  hyperdrive?: { binding: string; id: string }[];
}

/** Undefined in a folder that has no Worker yet. It refuses one that has another app, which a deploy would replace. */
export function readConfig(folder: string): WorkerConfig | undefined {
  const read = (name: string): string | undefined =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8").trim() : undefined;
  const [text, entry] = [read(CONFIG), read(ENTRY)];
  const config = text === undefined ? undefined : parseConfig(text);
  const foreign =
    ["wrangler.json", "wrangler.jsonc"].find((name) => read(name) !== undefined) ??
    (config && config.main !== ENTRY ? CONFIG : entry !== undefined && !PLAIN_ENTRY.test(entry) && ENTRY);
  if (!foreign) return config;
  throw new CommandError(
    `This folder's ${foreign} is not one that Tickless wrote. Run this command in a folder of its own, or mount Tickless in that Worker (docs/embedding.md) and deploy it with wrangler.`,
  );
}

function parseConfig(text: string): WorkerConfig {
  try {
    return parse(text) as WorkerConfig;
  } catch (error) {
    throw new CommandError(`Cannot read ${CONFIG}: ${(error as Error).message}`);
  }
}

export function writeWorker(folder: string, name: string, region: string | undefined): void {
  addIgnored(folder, "cloudflare");
  if (!readConfig(folder)) writeFileSync(join(folder, CONFIG), wranglerToml(region, name));
  writeFileSync(join(folder, ENTRY), WORKER_ENTRY);
  const config = readConfig(folder);
  // A key of the top level must stand before every table.
  if (config?.preview_urls === undefined) {
    writeFileSync(join(folder, CONFIG), NO_PREVIEWS_TOML + readFileSync(join(folder, CONFIG), "utf8"));
  }
  const bound = config?.durable_objects?.bindings?.map(({ class_name }) => class_name) ?? [];
  for (const [className, toml] of Object.entries(CLASSES)) if (!bound.includes(className)) addToConfig(folder, toml);
}

export function addHyperdrive(folder: string, id: string): void {
  addToConfig(folder, `[[hyperdrive]]\nbinding = "HYPERDRIVE"\nid = "${id}"\n`);
}

function addToConfig(folder: string, toml: string): void {
  const path = join(folder, CONFIG);
  const text = `${readFileSync(path, "utf8").trimEnd()}\n\n${toml.trim()}\n`;
  try {
    parse(text);
  } catch {
    throw new CommandError(`${CONFIG} declares its bindings in another form. Add this to it yourself:\n${toml}`);
  }
  writeFileSync(path, text);
}

/** Gives a variable its value in the settings file, in place of any that it had. Only its owner can read the file. */
export function saveSetting(folder: string, name: string, value: string): void {
  const path = join(folder, SETTINGS_FILE);
  const heading = "# Production settings of Tickless. Keep this file out of git, and keep a copy somewhere safe.\n";
  if (!existsSync(path)) writeFileSync(path, heading, { mode: 0o600 });
  const text = readFileSync(path, "utf8");
  // Without quotes, a # in a password would begin a comment.
  const line = `${name}=${/^[\w:/.-]*$/.test(value) ? value : `'${value.replaceAll("'", "%27")}'`}`;
  const present = new RegExp(`^${name}=.*`, "m");
  if (present.test(text))
    writeFileSync(
      path,
      text.replace(present, () => line),
    );
  else appendFileSync(path, `${text.endsWith("\n") ? "" : "\n"}${line}\n`);
}
