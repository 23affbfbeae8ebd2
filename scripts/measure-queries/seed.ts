// A large deployment, written straight into a migrated database.
import pg from "pg";
import { FUNCTION_SET } from "../../src/store/function-set.js";

export const SEEDED = { schedules: 200_000, executions: 1_000_000 };

const DEFAULT_SEED = { ...SEEDED, functionSet: FUNCTION_SET };
type Seed = typeof SEEDED & { functionSet: string };

/**
 * Twenty workflows and a hundred tenants. Half of the schedules belong to `workflow-0` and `tenant-0`, each user has
 * one under the key `reminder`, and the history covers ten days. Nothing is due for a day.
 */
export async function seedLargeDeployment(
  postgresUrl: string,
  { schedules, executions, functionSet }: Seed = DEFAULT_SEED,
): Promise<void> {
  const client = new pg.Client(postgresUrl);
  await client.connect();
  await client.query(`
    insert into tickless.workflows
      (id, url, method, body, header_names, sealed, timeout_secs, execution_timeout_secs, paused, created_at, updated_at)
    select 'workflow-' || n, 'https://example.com/' || n, 'POST', 'envelope', '[]', '', 30, 3600, true, now(), now()
    from generate_series(0, 19) n;

    insert into tickless.schedules (workflow_id, key, label, tenant_id, workspace_id, user_id, timing, calendar, content,
      priority, max_retries, retry_delay_secs, overlap, catch_up, jitter_secs, state, created_at, updated_at, finished_at)
    select 'workflow-' || case when n % 2 = 0 then 0 else n / 2 % 20 end, 'reminder', 'Reminder ' || left(md5(n::text), 12),
      'tenant-' || case when n % 4 < 2 then 0 else n / 4 % 100 end, 'workspace-' || n % 1000, 'user-' || n,
      '{"cron": "0 8 1 1 *", "timezone": "Europe/Berlin"}',
      '{"kind": "cron", "cron": "0 8 1 1 *", "timezone": "Europe/Berlin", "startAt": null, "endAt": null}',
      json_build_object('params', json_build_object('user', n), 'task_text', repeat('Drink water. ', 8),
        'target_node_id', null, 'initial_state', null, 'request_context', null, 'metadata', null),
      0, 3, 10, 'allow', 'latest', 0, state, now(), now(), case when state = 'cancelled' then now() end
    from generate_series(1, ${schedules}) n,
      lateral (select case n % 23 when 0 then 'paused' when 1 then 'cancelled' else 'active' end) states(state);

    insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
      scheduled_for, ready_at, started_at, finished_at, status, publish_status, attempt, attempts, result)
    select s.id, workflow_id, tenant_id, workspace_id, user_id, 'schedule', 0, at, at,
      at + n % 40 * interval '1 ms', at + interval '200 ms', case when n % 47 = 0 then 'failed' else 'success' end,
      'published', 1, jsonb_build_object('1', jsonb_build_object('at', tickless.ms(at), 'http_status', 200)), '"ok"'
    from generate_series(0, ${executions - 1}) n
    join tickless.schedules s on s.id = n % ${schedules} + 1,
      lateral (select date_trunc('second', now() - (${executions} - n) * interval '864 ms')) times(at)
    order by n;

    select ${functionSet}.point_at_occurrences(array_agg(id), array_agg(ceil(tickless.ms(now()) / 1000 + 86400 + id % 86400) * 1000),
      array_agg(0)) is null
    from tickless.schedules where state = 'active'`);
  await client.query("vacuum analyze");
  await client.end();
}
