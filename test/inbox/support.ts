import pg from "pg";
import { onTestFinished } from "vitest";
import { scenario } from "../support/scenario.js";

/** A scenario whose inbox is on. `append` commits one call, as plain SQL would, at the world's time. */
export async function inboxScenario(options: Parameters<typeof scenario>[0] = {}) {
  const context = await scenario(options);
  const { world, ok } = context;
  await world.sql("insert into tickless.inbox_state (is_on) values (true)");
  const textOf = (request: object) =>
    JSON.stringify({ workflow_id: "job", sdk: { called_at: world.now() }, ...request });

  async function databaseUrl() {
    const [{ name }] = await world.sql("select current_database() as name");
    return Object.assign(new URL(String(process.env.TEST_POSTGRES_URL)), { pathname: name }).href;
  }

  return {
    ...context,
    databaseUrl,
    append: (action: string, request: object) => world.sql(`select tickless.${action}($1)`, [textOf(request)]),
    /** Commits the calls in one transaction. */
    appendAll: (action: string, requests: object[]) =>
      world.sql(`select tickless.${action}(request) from unnest($1::text[]) request`, [requests.map(textOf)]),
    nudge: () => ok("POST", "/inbox/nudge"),
    unread: async () => (await world.sql("select count(*)::integer from tickless.inbox"))[0].count,
    list: async (query = "") => (await ok("GET", `/schedules?limit=500&${query}`)).schedules.reverse(),
    /** An open transaction on a connection of its own. It needs a real server. */
    async begin(mode = "") {
      const client = new pg.Client(await databaseUrl());
      await client.connect();
      onTestFinished(() => client.end());
      await client.query(`begin ${mode}`);
      return {
        append: (action: string, request: object) => client.query(`select tickless.${action}($1)`, [textOf(request)]),
        query: (text: string) => client.query(text),
      };
    },
  };
}
