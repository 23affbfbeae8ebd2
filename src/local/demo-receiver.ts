import { Webhook } from "standardwebhooks";
import { z } from "zod";
import type { DataFolder } from "./data-folder.js";
import { type Handler, type Listener, listenForRequests } from "./loopback.js";

const Execution = z.looseObject({ workflow_id: z.string().min(1), scheduled_for: z.iso.datetime() });
/** Gives the executions of a batch, or the one of a single webhook. */
const Envelope = z.union([
  z
    .object({ data: z.object({ executions: z.tuple([Execution], Execution) }) })
    .transform(({ data }) => data.executions),
  z.object({ data: Execution }).transform(({ data }) => [data] as const),
]);

export type DemoArrival =
  { verified: true; data: z.infer<typeof Execution>; lateMs: number } | { verified: false; reason: string };

const SAVED_PORT = "demo-port";

/** Takes the port it had last time if it can, because stored schedules point there. */
export async function listenForDemo(folder: DataFolder | undefined): Promise<Listener<Handler>> {
  const savedPort = Number((await folder?.read(SAVED_PORT)) ?? 0);
  const listener = await listenForRequests(savedPort).catch(() => listenForRequests());
  if (savedPort === 0) await folder?.write(SAVED_PORT, String(listener.port));
  return listener;
}

/** A consumer that checks each webhook's signature as a real one should, with the secret of its workflow. */
export function createDemoReceiver(
  api: { url: string; apiKey: string },
  report: (arrival: DemoArrival) => void,
): Handler {
  async function fetchSecret(workflowId: string): Promise<string> {
    const response = await fetch(`${api.url}/workflows/${encodeURIComponent(workflowId)}/secret`, {
      headers: { authorization: `Bearer ${api.apiKey}` },
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail);
    return answer.secret;
  }

  return async (request) => {
    const arrivedAt = Date.now();
    const body = await request.text();
    try {
      const executions = parseEnvelope(body);
      new Webhook(await fetchSecret(executions[0].workflow_id)).verify(body, Object.fromEntries(request.headers));
      for (const data of executions)
        report({ verified: true, data, lateMs: arrivedAt - Date.parse(data.scheduled_for) });
      return Response.json({ received: true });
    } catch (error) {
      const reason = (error as Error).message;
      report({ verified: false, reason });
      return Response.json({ error: reason }, { status: 400 });
    }
  };
}

function parseEnvelope(body: string): z.infer<typeof Envelope> {
  try {
    return Envelope.parse(JSON.parse(body));
  } catch {
    throw new Error("the body is not a Tickless webhook envelope");
  }
}
