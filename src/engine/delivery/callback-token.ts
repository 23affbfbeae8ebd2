import { TicklessError } from "../../contract/errors.js";
import type { Invocation } from "../invocation.js";

// A token lasts twice the longest execution_timeout_secs. That is enough, as each callback's answer has a fresh one.
const LIFETIME_SECS = 60 * 86_400;

type Signer = Pick<Invocation, "keyring" | "clock" | "settings">;

export interface CallbackSubject {
  id: string;
  attempt: number;
}

export async function callbackUrl({ keyring, clock, settings }: Signer, subject: CallbackSubject): Promise<string> {
  const claims = `${subject.id}.${subject.attempt}.${Math.floor(clock.now() / 1000) + LIFETIME_SECS}`;
  return `${settings.url}/callbacks/${claims}.${await keyring.tag("callback", claims)}`;
}

/** Checking a token needs no I/O, so a forged one cannot wake Postgres. */
export async function readCallbackToken({ keyring, clock }: Signer, token: string): Promise<CallbackSubject> {
  const [, claims = "", id = "", attempt, expiry, tag = ""] = /^((\w+)\.(\d+)\.(\d+))\.([\w-]+)$/.exec(token) ?? [];
  if (!(await keyring.verify("callback", claims, tag))) {
    throw new TicklessError(
      "unauthorized",
      "The callback token is not valid. Use callback_url exactly as it was sent.",
    );
  }
  if (Number(expiry) * 1000 < clock.now()) {
    throw new TicklessError("unauthorized", "The callback token has expired. Cancel and retry the execution.");
  }
  return { id, attempt: Number(attempt) };
}
