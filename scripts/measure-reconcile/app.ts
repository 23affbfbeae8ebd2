// An app that keeps one digest for each user. It runs one reconcile for each message, and answers with what that took.
import { defineWorkflow, type ReconcileReport, type ReconcileRow, serve } from "../../src/sdk/serve.js";

export interface Job {
  workflowId: string;
  users: number;
  /** The first users have left, and the same number after them have chosen another hour. */
  changed: number;
}

export interface Outcome {
  report: ReconcileReport;
  requests: number;
  /** The bodies of the requests and of their answers, without compression. */
  bytes: number;
}

const ZONES = ["Europe/Berlin", "America/New_York", "Asia/Tokyo", "Australia/Sydney"];

async function* rowsOf({ workflowId, users, changed }: Job): AsyncGenerator<ReconcileRow> {
  for (let n = changed; n < users; n++) {
    const user_id = `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
    const cron = `0 ${n < 2 * changed ? 9 : 8} * * *`;
    yield { key: `${workflowId}:${user_id}`, user_id, input: { user_id }, cron, timezone: ZONES[n % ZONES.length] };
  }
}

async function run(job: Job): Promise<Outcome> {
  const traffic = { requests: 0, bytes: 0 };
  async function countingFetch(url: string, init: RequestInit): Promise<Response> {
    const response = await fetch(url, init);
    const body = await response.arrayBuffer();
    traffic.requests++;
    traffic.bytes += Buffer.byteLength((init.body as string | undefined) ?? "") + body.byteLength;
    return new Response(body, response);
  }
  const digest = defineWorkflow({ id: job.workflowId, run() {} });
  serve({ app: "measure", workflows: [digest], fetch: countingFetch, autoSync: false });
  return { report: await digest.reconcile(rowsOf(job)), ...traffic };
}

process.on("message", (job: Job) =>
  run(job).then(
    (outcome) => process.send?.(outcome),
    (error) => {
      console.log(error);
      process.exit(1);
    },
  ),
);
process.on("disconnect", () => process.exit());
process.send?.("ready");
