export const tables: string[] = [
  `create table tickless.apps (
    id text primary key,
    url text not null,
    deployed_at timestamptz not null,
    revision integer not null default 0,
    created_at timestamptz not null,
    updated_at timestamptz not null
  )`,

  `create table tickless.workflows (
    id text collate "C" primary key,
    app text,
    url text not null,
    description text,
    method text not null,
    body text not null check (body in ('envelope', 'params')),
    header_names jsonb not null,
    -- Encrypted JSON: the signing secrets and the header values.
    sealed text not null,
    timeout_secs integer not null check (timeout_secs > 0),
    execution_timeout_secs integer not null check (execution_timeout_secs > 0),
    max_concurrency integer check (max_concurrency > 0),
    paused boolean not null default false,
    revision integer not null default 0,
    created_at timestamptz not null,
    updated_at timestamptz not null
  )`,
  "create index workflows_by_url on tickless.workflows using hash (url)",

  // No index covers what an advance changes, and the spare room lets it update in place.
  `create table tickless.schedules (
    id bigserial primary key,
    app text,
    is_alert boolean not null default false,
    workflow_id text collate "C" not null,
    key text collate "C",
    label text,
    tenant_id text collate "C",
    workspace_id text collate "C",
    user_id text collate "C",
    timing jsonb not null,
    calendar jsonb not null,
    once_at timestamptz,
    -- JSON kept as text, so that it reaches the consumer in the caller's key order, without being parsed again.
    content text not null,
    priority integer not null,
    max_retries integer not null check (max_retries >= 0),
    retry_delay_secs integer not null check (retry_delay_secs >= 0),
    overlap text not null check (overlap in ('allow', 'skip', 'queue')),
    catch_up text not null check (catch_up in ('latest', 'all')),
    expires_after_secs integer,
    jitter_secs integer not null check (jitter_secs >= 0),
    max_runs integer,
    run_count integer not null default 0,
    state text not null check (state in ('active', 'paused', 'completed', 'failed', 'cancelled')),
    next_execution_id text collate "C",
    next_run_at timestamptz,
    revision integer not null default 0,
    search_text text generated always as (lower(coalesce(label, '') || chr(10) || coalesce(key collate "default", ''))) stored,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    finished_at timestamptz,
    check ((finished_at is null) = (state in ('active', 'paused'))),
    check (next_execution_id is null or state = 'active')
  ) with (fillfactor = 80)`,
  `create unique index schedules_live_key on tickless.schedules
    (key, coalesce(tenant_id, ''), coalesce(workspace_id, ''), coalesce(user_id, ''))
    where key is not null and finished_at is null`,
  "create index schedules_by_key on tickless.schedules (key, tenant_id, user_id) where key is not null",
  "create index schedules_by_state on tickless.schedules (state, id) where not is_alert",
  "create index schedules_by_workflow on tickless.schedules (workflow_id, state, id) where not is_alert",
  ...["tenant", "workspace", "user"].map(
    (scope) =>
      `create index schedules_by_${scope} on tickless.schedules (${scope}_id, state, id) include (workflow_id)
        where ${scope}_id is not null and not is_alert`,
  ),
  "create index schedules_by_app on tickless.schedules (app) where app is not null",
  `create index schedules_search on tickless.schedules (state, id) include (search_text, workflow_id, tenant_id)
    where search_text <> chr(10) and not is_alert`,
  "create index schedules_to_prune on tickless.schedules (id) where finished_at is null or once_at is null",
  "create index schedules_finished on tickless.schedules (finished_at) where finished_at is not null",

  "create sequence tickless.execution_numbers",
  // The counter keeps ids in order and the index compact; the random part makes them globally unique.
  `create function tickless.new_execution_id() returns text language sql volatile
    return 'exe_' || lpad(to_hex(nextval('tickless.execution_numbers')), 12, '0')
      || right(replace(gen_random_uuid()::text, '-', ''), 16)`,
  `create table tickless.executions (
    id text collate "C" primary key default tickless.new_execution_id(),
    schedule_id bigint not null references tickless.schedules on delete cascade,
    workflow_id text collate "C" not null,
    tenant_id text collate "C",
    workspace_id text collate "C",
    user_id text collate "C",
    trigger text not null check (trigger in ('schedule', 'manual', 'backfill')),
    priority integer not null,
    scheduled_for timestamptz not null,
    -- When it was first allowed to start: the occurrence plus jitter, or the time of the request for it.
    ready_at timestamptz not null,
    -- When the engine must next look at it: first attempt, retry, end of lease or callback deadline.
    due_at timestamptz,
    status text not null default 'pending'
      check (status in ('pending', 'running', 'suspended', 'success', 'failed', 'cancelled', 'skipped', 'missed')),
    publish_status text not null default 'pending' check (publish_status in ('pending', 'published', 'failed')),
    parked text check (parked in ('held', 'capacity', 'overlap')),
    attempt integer not null default 0,
    -- Attempts made before it was last reopened. They do not count against max_retries.
    earlier_attempts integer not null default 0,
    -- Asked for after its time (backfill, retry, resume), so lateness does not count against it.
    replayed boolean not null default false,
    -- Its schedule stopped while it was in flight, so it must not wait for another attempt.
    stopped boolean not null default false,
    unreported boolean not null default false,
    claim_token text,
    -- The drain that holds the lease. Drain ids sort by the time they began.
    claimed_by text collate "C",
    started_at timestamptz,
    finished_at timestamptz,
    missed_count integer,
    missed_until timestamptz,
    attempts jsonb not null default '{}',
    result text,
    error text,
    run_url text,
    check ((finished_at is null) = (status in ('pending', 'running', 'suspended'))),
    check ((due_at is not null) = (status in ('pending', 'running') and parked is null)),
    check (parked is null or status = 'pending')
  )`,
  `create unique index executions_occurrence on tickless.executions
    (schedule_id, scheduled_for, (case when trigger = 'manual' then id else '' end))`,
  "create index executions_to_claim on tickless.executions (priority desc, due_at) where due_at is not null",
  // The redundant condition keeps the claim, which does not state it, off this index.
  "create index executions_to_sweep on tickless.executions (due_at) where due_at is not null and finished_at is null",
  "create index executions_open on tickless.executions (schedule_id, scheduled_for) where finished_at is null",
  "create index executions_leased on tickless.executions (claimed_by, workflow_id) where claim_token is not null",
  `create index executions_parked on tickless.executions (workflow_id, parked, priority desc, ready_at)
    where parked is not null`,
  "create index executions_queued on tickless.executions (schedule_id) where parked = 'overlap'",
  "create index executions_unreported on tickless.executions (finished_at) where unreported",
  "create index executions_by_status on tickless.executions (status, scheduled_for, id) include (schedule_id)",
  "create index executions_by_workflow on tickless.executions (workflow_id, status, scheduled_for, id)",
  `create index executions_by_trigger on tickless.executions (trigger, status, scheduled_for, id)
    where trigger <> 'schedule'`,
  ...["tenant", "workspace", "user"].map(
    (scope) =>
      `create index executions_by_${scope} on tickless.executions (${scope}_id, status, scheduled_for, id)
        include (workflow_id) where ${scope}_id is not null`,
  ),

  `create table tickless.api_keys (
    id text primary key,
    hash text not null unique,
    name text not null,
    permissions jsonb not null,
    tenant_id text,
    workspace_id text,
    user_id text,
    workflow_ids jsonb,
    created_at timestamptz not null
  )`,
  "create index api_keys_by_age on tickless.api_keys (created_at, id)",

  "create table tickless.chore_cursors (chore text primary key, position bigint not null)",
];
