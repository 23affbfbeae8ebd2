import { resolve } from "node:path";
import type { LogEntry } from "../../engine/log.js";
import type { DemoArrival } from "../../local/demo-receiver.js";
import type { LocalStack } from "../../local/stack.js";

const MAX_PARAMS_SHOWN = 200;

export function describeStack(
  stack: LocalStack,
  env: NodeJS.ProcessEnv & { TICKLESS_DATA_DIR: string },
  uses: string[],
  ignores: string[],
): string {
  const { url, apiKey, demoUrl } = stack;
  const setAmong = (names: string[]): string => names.filter((name) => env[name]?.trim()).join(", ");
  const given = setAmong(uses);
  const ignored = setAmong(ignores);
  const schedule = { url: demoUrl, run_at: "5s", params: { hello: "world" } };
  return `
Tickless is running.

  Address   ${url}
  API key   ${apiKey}
  Dashboard ${url}/dashboard/sign-in#key=${encodeURIComponent(apiKey)}
  Data      ${resolve(env.TICKLESS_DATA_DIR)}${given && `\n  Using     ${given}`}${ignored && `\n  Ignoring  ${ignored}`}

Paste this into another terminal, and a signed webhook arrives here in five seconds:

  curl ${url}/schedules \\
    -H ${shellWord(`Authorization: Bearer ${apiKey}`)} \\
    -H 'Content-Type: application/json' \\
    -d ${shellWord(JSON.stringify(schedule))}

Ctrl-C stops it.
`;
}

export function describeArrival(arrival: DemoArrival): string {
  if (!arrival.verified) return line(`The demo receiver refused a request: ${arrival.reason}`);
  const { data, lateMs } = arrival;
  const params = JSON.stringify(data.params ?? {});
  const shown = params.length > MAX_PARAMS_SHOWN ? `${params.slice(0, MAX_PARAMS_SHOWN)}…` : params;
  return line(
    `Webhook received, signature verified, ${lateMs} ms late: ` +
      `schedule ${data.schedule_id}, attempt ${data.attempt}, params ${shown}`,
  );
}

export function describeLogEntry({ event, level, ...fields }: LogEntry): string {
  if (event === "output") return line(String(fields.message));
  const pairs = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return line([level, event, ...pairs].join(" "));
}

/** Control characters in a payload or an answer must not steer the terminal. */
export function line(text: string): string {
  return `${new Date().toTimeString().slice(0, 8)}  ${text.replace(/\p{Cc}/gu, " ")}`;
}

function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
