import { iso } from "../../src/core/time.js";
import type { Bench, Database } from "../context.js";
import type { Contender } from "../measure.js";
import { copiedOneOffs } from "../seed.js";

const BATCH = 1000;

/** What every kind of Tickless can be asked. */
export interface Api extends Pick<Contender, "load"> {
  sql: Database["client"];
  /** Changes the workflow `job`, which schedules have by default, or makes another. */
  putWorkflow(id: string, fields: object): Promise<unknown>;
  call<Answer>(method: string, path: string, body: object): Promise<Answer>;
  /** Creates schedules through the API, and gives their ids. */
  create(schedules: object[]): Promise<number[]>;
}

/** It has made the workflow `job`, whose webhooks the receiver counts under `kind`. */
export async function openApi(
  { addresses, secret }: Bench,
  kind: string,
  sql: Api["sql"],
  send: (method: string, path: string, body: object) => Promise<Response>,
): Promise<Api> {
  async function call<Answer>(method: string, path: string, body: object): Promise<Answer> {
    const response = await send(method, path, body);
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }
  async function create(all: object[]): Promise<number[]> {
    const ids: number[] = [];
    for (let start = 0; start < all.length; start += BATCH) {
      const schedules = all.slice(start, start + BATCH).map((fields) => ({ workflow_id: "job", ...fields }));
      const answer = await call<{ schedules: { id: number }[] }>("POST", "/schedules/batch", { schedules });
      ids.push(...answer.schedules.map(({ id }) => id));
    }
    return ids;
  }
  const putWorkflow = (id: string, fields: object): Promise<unknown> =>
    call("PUT", `/workflows/${id}`, { url: `${addresses.url}/${kind}`, secret, ...fields });
  await putWorkflow("job", {});
  async function load(dues: number[]): Promise<void> {
    // Through the API, loading a burst would take longer than sending it.
    if (dues[0] === dues.at(-1)) await copiedOneOffs()({ sql, create }, dues);
    else await create(dues.map((due) => ({ run_at: iso(due) })));
  }
  return { sql, putWorkflow, call, create, load };
}
