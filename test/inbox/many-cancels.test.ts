import { expect, it } from "vitest";
import { answer, SECOND } from "../support/scenario.js";
import { inboxScenario } from "./support.js";

it("cancels that are applied together leave what they would one by one", async () => {
  const { create, ok, append, appendAll, until, world, read, history } = await inboxScenario({ handler: answer(503) });
  const kinds = {
    ahead: { run_at: "1h" },
    paused: { run_at: "1h", paused: true },
    retrying: { every: "1h", start_at: "2s" },
  };
  for (const way of ["together", "alone"]) {
    for (const [kind, fields] of Object.entries(kinds)) await create({ ...fields, key: `${way}-${kind}` });
  }
  await until(5 * SECOND);
  await appendAll(
    "cancel",
    Object.keys(kinds).map((kind) => ({ key: `together-${kind}` })),
  );
  await ok("POST", "/schedules/bulk", { action: "pause", filter: { user_id: "nobody" } });
  for (const kind of Object.keys(kinds)) {
    await append("cancel", { key: `alone-${kind}` });
    await read(`alone-${kind}`);
  }

  async function traceOf(key: string) {
    const [row] = await world.sql(
      `select to_jsonb(s) - '{id,key,search_text}'::text[] as schedule,
        array(select action from tickless.events where schedule_id = s.id order by id) as events,
        (select count(*) from tickless.executions where schedule_id = s.id and finished_at is null) as open
      from tickless.schedules s where key = $1`,
      [key],
    );
    return { ...row, history: (await history(key)).map(({ status }) => status) };
  }
  for (const kind of Object.keys(kinds)) {
    const together = await traceOf(`together-${kind}`);
    expect(together).toEqual(await traceOf(`alone-${kind}`));
    expect(together).toMatchObject({ schedule: { state: "cancelled" }, open: "0" });
  }
});
