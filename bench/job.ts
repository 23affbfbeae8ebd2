// The job that every contender but Tickless does by hand. It runs in Node and in workerd.

export interface Job {
  id: string;
  due: number;
}

export interface Destination {
  url: string;
  secret: string;
}

/** Gives the base64 HMAC-SHA256 of a text. */
export type Sign = (text: string) => string | Promise<string>;

/**
 * On whole seconds, a peer would be early or late in its polling cycle for a whole round, by the luck of when it
 * started. So each later second's jobs are due at another point of that second.
 */
export function jobsAt(dues: number[]): Job[] {
  const [first = 0] = dues;
  return dues.map((due) => ({ id: crypto.randomUUID(), due: due + ((((due - first) / 1000) * 387) % 1000) }));
}

/** The fields of Tickless's webhook. */
function dataOf(url: string, { id, due }: Job): { scheduled_for: string; [field: string]: unknown } {
  return {
    execution_id: id,
    schedule_id: 1,
    schedule_key: null,
    workflow_id: "job",
    scheduled_for: new Date(due).toISOString(),
    timezone: null,
    attempt: 1,
    trigger: "schedule",
    label: null,
    callback_url: `${url}/callbacks/${id}.1.${due}`,
    params: {},
  };
}

export function post(url: string, sign: Sign, job: Job): Promise<void> {
  const data = dataOf(url, job);
  return postSigned(url, sign, job.id, { type: "schedule.fired", timestamp: data.scheduled_for, data });
}

export function postBatch(url: string, sign: Sign, jobs: Job[]): Promise<void> {
  const data = { executions: jobs.map((job) => dataOf(url, job)) };
  return postSigned(url, sign, crypto.randomUUID(), { type: "schedule.batch", timestamp: new Date(), data });
}

/** Sends a Standard Webhook, and throws unless it is accepted. */
async function postSigned(url: string, sign: Sign, id: string, event: object): Promise<void> {
  const body = JSON.stringify(event);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${await sign(`${id}.${timestamp}.${body}`)}`,
  };
  const response = await fetch(url, { method: "POST", headers, body });
  await response.text();
  if (!response.ok) throw new Error(`The receiver answered ${response.status}.`);
}

/** The limit of any scheduler: jobs held in memory, in order, and sent when they are due. */
export async function bareLoop(jobs: Job[], inFlight: number, send: (job: Job) => Promise<void>): Promise<void> {
  const waiting = jobs.values();
  async function lane(): Promise<void> {
    for (const job of waiting) {
      while (Date.now() < job.due) await new Promise((resolve) => setTimeout(resolve, job.due - Date.now()));
      await send(job);
    }
  }
  await Promise.all(Array.from({ length: inFlight }, lane));
}
