import { Webhook } from "standardwebhooks";
import { clientOf, release2, worldOf } from "./releases.js";
import { MINUTELY, schedulesOf } from "./schedules.js";

/** Five minutes before Berlin's clocks go forward. */
const START = "2027-03-28T00:55:00.000Z";
export const at = (seconds: number) => Date.parse(START) + seconds * 1000;

const answer = (status: number, said = "success", headers = {}) =>
  new Response(null, { status, headers: { "tickless-status": said, ...headers } });

const TRACEPARENT = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;

/** The arguments of a create that release 2 has answered, and whose idempotency key it has stored. */
export const CREATED_ONCE = [{ workflow_id: "plain", run_at: "1d" }, { idempotencyKey: "order-7" }];

/**
 * A deployment that an old release has run for 150 seconds. By then retries wait, rows are parked, requests are on their
 * way, callbacks are owed and wakes are armed.
 */
export async function deploymentOf(release, options = {}) {
  const world = await worldOf(release, { start: new Date(at(-600)).toISOString(), ...options });
  const client = clientOf(release, world);
  const answeringAfter = (seconds: number) => () => world.sleep(seconds * 1000).then(() => answer(200));
  const callingBackAfter =
    (seconds: number) =>
    ({ json }) => {
      void world.sleep(seconds * 1000).then(() => release.callBack(json.data.callback_url, { status: "success" }));
      return answer(202, "running");
    };
  // Release 1 must have stopped before the migration, so none of its requests may still be open by then.
  const taking = release.number === 1 ? callingBackAfter : answeringAfter;
  const workflows = {
    plain: [{}],
    headers: [{ method: "PUT", headers: { authorization: "Bearer sealed" } }],
    get: [{ method: "GET" }],
    params: [{ body: "params" }],
    held: [{}],
    interrupted: [{}],
    flaky: [{}, ({ json }) => answer(json.data.attempt < 3 ? 503 : 200)],
    broken: [{}, () => answer(500)],
    slow: [{ timeout_secs: 100 }, taking(85)],
    capped: [{ max_concurrency: 1 }, taking(25)],
    running: [{}, () => answer(202, "running")],
    suspended: [{}, () => answer(202, "suspended", { "tickless-run-url": "https://app.example.com/runs/7" })],
    ...(release.number > 1 && {
      text: [{ body: "text", description: "Takes text" }],
      "putting-off": [
        {},
        () => (world.now() < at(200) ? answer(200, "snoozed", { "retry-after": "200" }) : answer(200)),
      ],
      rate: [{ limits: [{ rate: 1, per: "2m" }] }],
      "rate-by-user": [{ limits: [{ rate: 1, per: "2m", by: "user_id" }] }],
      concurrency: [{ limits: [{ concurrency: 1 }] }, taking(25)],
      "concurrency-by-tenant": [{ limits: [{ concurrency: 1, by: "tenant_id" }] }, taking(25)],
    }),
  };
  const consumers = {};
  for (const [id, [fields, handler]] of Object.entries(workflows)) {
    const consumer = world.consumer(handler);
    const { secret } = await client.putWorkflow(id, { url: consumer.url, ...fields });
    consumers[id] = { ...consumer, secrets: [secret] };
  }
  // An outage before the start leaves a row that stands for several missed occurrences.
  await client.createSchedule({ ...MINUTELY, timezone: "UTC", workflow_id: "interrupted" });
  const endOutage = world.down("postgres");
  await world.advanceTo(at(-30));
  endOutage();
  await world.advanceTo(at(0));
  world.logs.length = 0;

  // From here on, most secrets are sealed under an earlier master secret, and one workflow signs twice.
  const { TICKLESS_SECRET } = world.env;
  world.redeploy({ TICKLESS_SECRET: `new-${TICKLESS_SECRET}`, TICKLESS_SECRET_PREVIOUS: TICKLESS_SECRET });
  consumers.plain.secrets.push((await client.rotateWorkflowSecret("plain", {})).secret);
  await client.pauseWorkflow("held");

  if (release.number > 1) {
    await client.putCalendar("shop", { holidays: ["2027-03-29"], extra_working_days: ["2027-03-28"] });
  }
  const schedules = Object.entries({ ...schedulesOf(release), cancelled: MINUTELY });
  await client.createSchedules({
    schedules: schedules.map(([key, fields]) => ({ key, workflow_id: "plain", timezone: "UTC", ...fields })),
  });
  await client.cancelSchedule("cancelled");
  const declared = { id: "declared", schedule: [{ id: "often", every: "2m" }] };
  consumers.declared = { ...world.consumer(), secrets: [`whsec_${"A".repeat(32)}`] };
  const [secret] = consumers.declared.secrets;
  await client.syncApp("shop", { url: consumers.declared.url, secret, workflows: [declared] });
  const scope = { name: "acme", permissions: ["schedules:read"], tenant_id: "acme", workspace_id: "sales" };
  const [{ key }, revoked] = [await client.createKey(scope), await client.createKey(scope)];
  await client.revokeKey(revoked.id);
  await world.advanceTo(at(90));
  const limited = release.number > 1 && (await useRelease2(world));
  await world.advanceTo(at(150));

  /** What each consumer got, less all that differs from run to run. Throws on a wrong signature. */
  function received() {
    return Object.entries(consumers).flatMap(([workflow, { requests, secrets }]) =>
      requests.map(({ at, method, headers, text, json }) => {
        const id = headers["webhook-id"];
        const sentAt = new Date(Number(headers["webhook-timestamp"]) * 1000);
        const signatures = secrets.map((each) => new Webhook(each).sign(id, sentAt, text));
        const isSigned = signatures.every((each) => headers["webhook-signature"].split(" ").includes(each));
        if (!isSigned) throw new Error(`A webhook of ${workflow} is not signed with each of its secrets.`);
        const { execution_id: _id, callback_url: _url, ...data } = json?.data ?? { body: text };
        return {
          id,
          at,
          content: {
            workflow,
            method,
            authorization: headers.authorization,
            traceparent: headers.traceparent,
            ...data,
          },
        };
      }),
    );
  }

  return { world, client, consumers, received, keys: { scoped: key, revoked: revoked.key, limited } };
}

/** Stores what only release 2's calls can. Answers a key whose quota is used up. */
async function useRelease2(world) {
  const { TICKLESS_URL: url, TICKLESS_API_KEY: apiKey } = world.env;
  const client = release2.createClient({ url, apiKey, headers: { traceparent: TRACEPARENT } });
  await client.skipSchedule("skipping", { at: new Date(at(240)) });
  await client.skipSchedule("skipping", { at: "2027-03-30" });
  await client.snoozeSchedule("snoozed", { until: new Date(at(270)) });
  await client.pauseSchedule("paused-for-a-while", { until: new Date(at(400)), reason: "Away" });
  await client.updateSchedule("edited-while-running", { run_at: new Date(at(260)), params: { version: 2 } });
  await client.pauseWorkflow("held", { reason: "Maintenance" });
  await client.createSchedule(...CREATED_ONCE);
  await client.triggerSchedule("tagged");
  const quota = { max_schedules: 1, min_interval_secs: 60, max_priority: 5 };
  const limited = { name: "ada", permissions: ["schedules:write"], user_id: "ada", workflow_ids: ["plain"], quota };
  return (await client.createKey(limited)).key;
}
