import { fileURLToPath } from "node:url";
import { bundle, startRuntime } from "../../scripts/rig/runtime.js";
import type { Bench, Conditions } from "../context.js";
import { jobsAt } from "../job.js";
import type { Contender } from "../measure.js";

/** The most that the runtime can send: no store, and not held to six connections. */
export async function startWorkerdLoop({ addresses, secret }: Bench, { inFlight }: Conditions): Promise<Contender> {
  const name = "workerd-loop";
  const entry = fileURLToPath(new URL("../workers/bare-loop.ts", import.meta.url));
  const runtime = await startRuntime({ script: await bundle({ entry }), isUnlimited: true });
  let looping: Promise<unknown> = Promise.resolve();
  return {
    name,
    pid: runtime.pid,
    leadMs: 500,
    async load(dues: number[]): Promise<void> {
      const body = JSON.stringify({ url: `${addresses.url}/${name}`, secret, inFlight, jobs: jobsAt(dues) });
      // What it fails to send is missed at the receiver.
      looping = fetch(runtime.url, { method: "POST", body }).then((response) => response.text(), String);
    },
    settle: async () => void (await looping),
    close: runtime.close,
  };
}
