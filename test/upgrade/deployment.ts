import { Webhook } from "standardwebhooks";
import { oldClient, worldOfRelease1 } from "./releases.js";

/** Five minutes before Berlin's clocks go forward. */
const START = "2027-03-28T00:55:00.000Z";
export const at = (seconds: number) => Date.parse(START) + seconds * 1000;

const CONTENT = {
  params: { text: "naïve 🕰️ <b>", list: [1.5, null, { deep: true }] },
  task_text: "Say hello",
  target_node_id: "greet",
  initial_state: [1],
  request_context: { locale: "de" },
  metadata: { from: "release 1" },
};
const MINUTELY = { cron: "* * * * *" };

/** Every kind of schedule that release 1 has, by key. */
export const SCHEDULES = {
  minutely: { ...MINUTELY, ...CONTENT, label: "With content", priority: 5 },
  seconds: { cron: "*/40 * * * * *" },
  years: { cron: "10 2 1 28 3 * 2027" },
  "clock-change": { cron: "2 2 * * *", timezone: "Europe/Berlin" },
  "last-sunday": { cron: "3 1 * * 0L" },
  frequency: { frequency: "every_minute" },
  hourly: { frequency: "hourly" },
  "custom-cron": { frequency: "custom", custom_cron: "*/2 * * * *" },
  "cron-in-run-at": { run_at: "*/3 * * * *" },
  interval: { every: "70s" },
  bounded: { every: "50s", start_at: "2027-03-28T00:56:00Z", end_at: "2027-03-28T01:02:00Z" },
  counted: { ...MINUTELY, max_runs: 4 },
  jittered: { ...MINUTELY, jitter_secs: 20 },
  "catch-up": { ...MINUTELY, catch_up: "all", expires_after_secs: 30 },
  delay: { run_at: "170s" },
  instant: { run_at: "2027-03-28T02:01:30+01:00" },
  "wall-time": { run_at: "2027-03-28 03:03", timezone: "Europe/Berlin" },
  finished: { run_at: "10s" },
  paused: { ...MINUTELY, paused: true },
  scoped: { ...MINUTELY, tenant_id: "acme", workspace_id: "sales", user_id: "ada" },
  headers: { ...MINUTELY, workflow_id: "headers" },
  get: { ...MINUTELY, workflow_id: "get" },
  params: { ...MINUTELY, ...CONTENT, workflow_id: "params" },
  held: { run_at: "20s", workflow_id: "held" },
  retrying: { run_at: "100s", workflow_id: "flaky", retry_delay_secs: 70 },
  exhausted: { run_at: "100s", workflow_id: "broken", retry_delay_secs: 70, max_retries: 1 },
  "overlap-skip": { ...MINUTELY, workflow_id: "slow", overlap: "skip" },
  "overlap-queue": { ...MINUTELY, workflow_id: "slow", overlap: "queue", max_runs: 4 },
  "capped-1": { run_at: "130s", workflow_id: "capped" },
  "capped-2": { run_at: "131s", workflow_id: "capped" },
  "capped-3": { run_at: "132s", workflow_id: "capped" },
  running: { run_at: "30s", workflow_id: "running" },
  suspended: { run_at: "30s", workflow_id: "suspended" },
};

const answer = (status: number, said = "success") =>
  new Response(null, { status, headers: { "tickless-status": said } });

/**
 * A deployment that release 1 has run for 150 seconds. By then retries wait, rows are parked, requests are on their
 * way, callbacks are owed and wakes are armed.
 */
export async function deploymentOfRelease1(options = {}) {
  const world = await worldOfRelease1({ start: START, ...options });
  const client = oldClient(world);
  const taking = (seconds: number) => () => world.sleep(seconds * 1000).then(() => answer(200));
  const workflows = {
    plain: [{}],
    headers: [{ method: "PUT", headers: { authorization: "Bearer sealed" } }],
    get: [{ method: "GET" }],
    params: [{ body: "params" }],
    held: [{}],
    flaky: [{}, ({ json }) => answer(json.data.attempt < 3 ? 503 : 200)],
    broken: [{}, () => answer(500)],
    slow: [{ timeout_secs: 100 }, taking(85)],
    capped: [{ max_concurrency: 1 }, taking(25)],
    running: [{}, () => answer(202, "running")],
    suspended: [{}, () => answer(202, "suspended")],
  };
  const consumers = {};
  for (const [id, [fields, handler]] of Object.entries(workflows)) {
    const consumer = world.consumer(handler);
    const { secret } = await client.putWorkflow(id, { url: consumer.url, ...fields });
    consumers[id] = { ...consumer, secrets: [secret] };
  }
  // From here on, most secrets are sealed under an earlier master secret, and one workflow signs twice.
  const { TICKLESS_SECRET } = world.env;
  world.redeploy({ TICKLESS_SECRET: `new-${TICKLESS_SECRET}`, TICKLESS_SECRET_PREVIOUS: TICKLESS_SECRET });
  consumers.plain.secrets.push((await client.rotateWorkflowSecret("plain", {})).secret);
  await client.pauseWorkflow("held");

  const schedules = Object.entries({ ...SCHEDULES, cancelled: MINUTELY });
  await client.createSchedules({
    schedules: schedules.map(([key, fields]) => ({ key, workflow_id: "plain", timezone: "UTC", ...fields })),
  });
  await client.cancelSchedule("cancelled");
  const declared = { id: "declared", schedule: [{ id: "often", every: "2m" }] };
  consumers.declared = { ...world.consumer(), secrets: [`whsec_${"A".repeat(32)}`] };
  const [secret] = consumers.declared.secrets;
  await client.syncApp("shop", { url: consumers.declared.url, secret, workflows: [declared] });
  const scope = { name: "acme", permissions: ["schedules:read"], tenant_id: "acme" };
  const [{ key }, revoked] = [await client.createKey(scope), await client.createKey(scope)];
  await client.revokeKey(revoked.id);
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
        const { execution_id: _id, callback_url: _url, ...data } = json?.data ?? { body: json };
        return { id, at, content: { workflow, method, authorization: headers.authorization, ...data } };
      }),
    );
  }

  return { world, client, consumers, received, keys: { scoped: key, revoked: revoked.key } };
}
