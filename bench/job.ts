// The job that every contender but Tickless does by hand. It runs in Node and in workerd.

export const IN_FLIGHT = 48;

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

/** Sends a Standard Webhook with the fields of Tickless's, and throws unless it is accepted. */
export async function post(url: string, sign: Sign, { id, due }: Job): Promise<void> {
  const time = new Date(due).toISOString();
  const data = {
    execution_id: id,
    schedule_id: 1,
    schedule_key: null,
    workflow_id: "fast",
    scheduled_for: time,
    timezone: null,
    attempt: 1,
    trigger: "schedule",
    label: null,
    callback_url: `${url}/callbacks/${id}.1.${due}`,
    params: {},
  };
  const body = JSON.stringify({ type: "schedule.fired", timestamp: time, data });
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
export async function bareLoop(jobs: Job[], send: (job: Job) => Promise<void>): Promise<void> {
  const waiting = jobs.values();
  async function lane(): Promise<void> {
    for (const job of waiting) {
      while (Date.now() < job.due) await new Promise((resolve) => setTimeout(resolve, job.due - Date.now()));
      await send(job);
    }
  }
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
}
