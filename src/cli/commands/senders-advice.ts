import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { howToBind, SENDER_CLASS } from "../../engine/durable-objects.js";
import { type Context, variable } from "../context.js";

const WRANGLER_FILES = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];
/** Before this migration's release, a Worker needed no binding to have many webhooks in flight. */
const FIRST_WITH_SENDERS = 4;

/** Tells whoever upgrades a Worker to bind sender objects, without which it would narrow in silence. */
export function adviceOnSenders(context: Context, applied: number[]): string[] {
  const isHere = (name: string): boolean => existsSync(join(context.cwd, name));
  const file = WRANGLER_FILES.find(isHere);
  const isUpgrade = applied.includes(FIRST_WITH_SENDERS) && !applied.includes(1);
  const mayLackBinding = file
    ? !readFileSync(join(context.cwd, file), "utf8").includes(SENDER_CLASS.binding)
    : isUpgrade && !isHere("vercel.json");
  if (!mayLackBinding || variable(context, "TICKLESS_PLAN")?.toLowerCase() === "free") return [];
  const cost = `On Cloudflare, a Worker without the binding ${SENDER_CLASS.binding} has only five webhooks in flight for each invocation.`;
  return ["", cost, ...howToBind(SENDER_CLASS).split("\n")];
}
