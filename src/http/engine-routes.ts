import type { Context, Hono } from "hono";
import { TicklessError } from "../contract/errors.js";
import { isSameSecret } from "../engine/keyring.js";
import { TICK_PATH, WAKE_PATH } from "../engine/wakeups/paths.js";
import type { SignedMessages } from "../engine/wakeups/wakeups.js";
import type { AppEnv } from "./env.js";
import { bearerToken, readText } from "./request.js";

const MAX_MESSAGE_BYTES = 4096;

export function engineRoutes(app: Hono<AppEnv>): void {
  app.post(WAKE_PATH, async (c) => c.json(await messagesOf(c).serve(await readSignedBody(c, WAKE_PATH))));

  // For hosts whose cron trigger is a request: Vercel's, or a QStash schedule.
  app.on(["GET", "POST"], TICK_PATH, async (c) => {
    const { cronSecret } = c.env.settings;
    if (c.req.header("upstash-signature")) await readSignedBody(c, TICK_PATH);
    else if (!cronSecret || !isSameSecret(bearerToken(c.req.raw) ?? "", cronSecret)) {
      throw new TicklessError("unauthorized", "The tick needs CRON_SECRET to be set, and sent as a bearer token.");
    }
    return c.json(await c.env.wakeups.tick());
  });
}

/** A wake that was published before a change of arrangement may still arrive. */
function messagesOf({ env }: Context<AppEnv>): SignedMessages {
  if (env.wakeups.messages) return env.wakeups.messages;
  throw new TicklessError("unauthorized", "QStash's signature cannot be checked: this deployment does not use QStash.");
}

async function readSignedBody(c: Context<AppEnv>, path: string): Promise<string> {
  const signature = c.req.header("upstash-signature");
  const body = signature ? await readText(c.req.raw, MAX_MESSAGE_BYTES) : "";
  if (signature && (await messagesOf(c).isSigned(path, signature, body))) return body;
  const reason = "QStash's signature is missing or wrong. Check the two QSTASH signing keys and TICKLESS_URL.";
  if (signature) c.env.log({ level: "warn", event: "signature_refused", path, error: reason });
  throw new TicklessError("unauthorized", reason);
}
