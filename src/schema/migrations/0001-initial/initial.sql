create table tickless.apps (
    id text primary key,
    url text not null,
    deployed_at timestamptz not null,
    revision integer not null default 0,
    created_at timestamptz not null,
    updated_at timestamptz not null
  );

create table tickless.workflows (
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
  );

create index workflows_by_url on tickless.workflows using hash (url);

create table tickless.schedules (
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
  ) with (fillfactor = 80);

create unique index schedules_live_key on tickless.schedules
    (key, coalesce(tenant_id, ''), coalesce(workspace_id, ''), coalesce(user_id, ''))
    where key is not null and finished_at is null;

create index schedules_by_key on tickless.schedules (key, tenant_id, user_id) where key is not null;

create index schedules_by_state on tickless.schedules (state, id) where not is_alert;

create index schedules_by_workflow on tickless.schedules (workflow_id, state, id) where not is_alert;

create index schedules_by_tenant on tickless.schedules (tenant_id, state, id) include (workflow_id)
        where tenant_id is not null and not is_alert;

create index schedules_by_workspace on tickless.schedules (workspace_id, state, id) include (workflow_id)
        where workspace_id is not null and not is_alert;

create index schedules_by_user on tickless.schedules (user_id, state, id) include (workflow_id)
        where user_id is not null and not is_alert;

create index schedules_by_app on tickless.schedules (app) where app is not null;

create index schedules_search on tickless.schedules (state, id) include (search_text, workflow_id, tenant_id)
    where search_text <> chr(10) and not is_alert;

create index schedules_to_prune on tickless.schedules (id) where finished_at is null or once_at is null;

create index schedules_finished on tickless.schedules (finished_at) where finished_at is not null;

create sequence tickless.execution_numbers;

create function tickless.new_execution_id() returns text language sql volatile
    return 'exe_' || lpad(to_hex(nextval('tickless.execution_numbers')), 12, '0')
      || right(replace(gen_random_uuid()::text, '-', ''), 16);

create table tickless.executions (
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
  );

create unique index executions_occurrence on tickless.executions
    (schedule_id, scheduled_for, (case when trigger = 'manual' then id else '' end));

create index executions_to_claim on tickless.executions (priority desc, due_at) where due_at is not null;

create index executions_to_sweep on tickless.executions (due_at) where due_at is not null and finished_at is null;

create index executions_open on tickless.executions (schedule_id, scheduled_for) where finished_at is null;

create index executions_leased on tickless.executions (claimed_by, workflow_id) where claim_token is not null;

create index executions_parked on tickless.executions (workflow_id, parked, priority desc, ready_at)
    where parked is not null;

create index executions_queued on tickless.executions (schedule_id) where parked = 'overlap';

create index executions_unreported on tickless.executions (finished_at) where unreported;

create index executions_by_status on tickless.executions (status, scheduled_for, id) include (schedule_id);

create index executions_by_workflow on tickless.executions (workflow_id, status, scheduled_for, id);

create index executions_by_trigger on tickless.executions (trigger, status, scheduled_for, id)
    where trigger <> 'schedule';

create index executions_by_tenant on tickless.executions (tenant_id, status, scheduled_for, id)
        include (workflow_id) where tenant_id is not null;

create index executions_by_workspace on tickless.executions (workspace_id, status, scheduled_for, id)
        include (workflow_id) where workspace_id is not null;

create index executions_by_user on tickless.executions (user_id, status, scheduled_for, id)
        include (workflow_id) where user_id is not null;

create table tickless.api_keys (
    id text primary key,
    hash text not null unique,
    name text not null,
    permissions jsonb not null,
    tenant_id text,
    workspace_id text,
    user_id text,
    workflow_ids jsonb,
    created_at timestamptz not null
  );

create index api_keys_by_age on tickless.api_keys (created_at, id);

create table tickless.chore_cursors (chore text primary key, position bigint not null);

create function tickless.at(epoch_ms float8) returns timestamptz language sql immutable parallel safe
    return to_timestamp(epoch_ms / 1000);

create function tickless.ms(instant timestamptz) returns float8 language sql stable parallel safe
    return round(date_part('epoch', instant) * 1000);

create function tickless.jitter(schedule_id bigint, jitter_secs integer) returns interval language sql immutable
    return make_interval(secs => (schedule_id % 2147483648 * 2654435761 % 4294967296) * (jitter_secs + 1) / 4294967296);

create function tickless.expect(holds boolean, what text) returns void language plpgsql as $$
  begin
    if holds is not true then
      raise exception 'changed meanwhile: %', what using errcode = 'TL409';
    end if;
  end $$;

create function tickless.lock_schedules(p_schedule_ids bigint[], p_workflow_ids text[]) returns text[]
  language plpgsql as $$
  declare
    v_workflow_ids text[] := array(
      select workflow_id from tickless.schedules where id = any(p_schedule_ids) union select unnest(p_workflow_ids));
    v_all_locked boolean;
  begin
    -- Writers share this lock, and an edit of the workflow excludes them: its pause and its cap hold still.
    perform from tickless.workflows where id = any(v_workflow_ids) order by id for key share;
    perform from tickless.workflows where id = any(v_workflow_ids) and max_concurrency is not null
      order by id for no key update;
    select coalesce(bool_and(workflow_id = any(v_workflow_ids)), true) into v_all_locked from (
      select workflow_id from tickless.schedules where id = any(p_schedule_ids) order by id for no key update) locked;
    perform tickless.expect(v_all_locked, 'the workflow of a schedule');
    return v_workflow_ids;
  end $$;

create function tickless.overlap_blocker(e tickless.executions, p_overlap text, p_held boolean) returns boolean
  language plpgsql as $$
  begin
    return (
      select other.replayed from tickless.executions other
      where other.schedule_id = e.schedule_id and other.finished_at is null and (other.id <> e.id and (
        other.status = 'running'
        or other.status = 'pending' and e.attempt = e.earlier_attempts and not (p_held and other.trigger <> 'manual')
          and (other.attempt > other.earlier_attempts
            or p_overlap = 'queue' and (other.scheduled_for, other.id) < (e.scheduled_for, e.id)))) is true
      order by other.scheduled_for limit 1);
  end $$;

create function tickless.free_places(p_workflow_id text, p_max_concurrency integer) returns integer
  language plpgsql as $$
  begin
    return p_max_concurrency
      - (select count(*) from tickless.executions where workflow_id = p_workflow_id and status = 'running');
  end $$;

create function tickless.unpark(p_workflow_ids text[], p_schedule_ids bigint[]) returns boolean
  language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan as $$
  declare
    v_ids text[] := '{}';
    v_head tickless.executions;
    w record;
    s record;
  begin
    for w in select id, paused, max_concurrency from tickless.workflows where id = any(p_workflow_ids) loop
      if not w.paused then
        v_ids := v_ids || array(select id from tickless.executions where workflow_id = w.id and parked = 'held');
      end if;
      v_ids := v_ids || array(
        select id from tickless.executions where workflow_id = w.id and parked = 'capacity'
        order by priority desc, ready_at
        limit case when w.max_concurrency is not null
          then greatest(tickless.free_places(w.id, w.max_concurrency), 0) end);
    end loop;

    for s in
      select id, overlap, (select paused from tickless.workflows where id = workflow_id) as held
      from tickless.schedules
      where id = any(array(
        select schedule_id from tickless.executions where parked = 'overlap' and schedule_id = any(p_schedule_ids)))
    loop
      if s.overlap = 'allow' then
        v_ids := v_ids || array(select id from tickless.executions where parked = 'overlap' and schedule_id = s.id);
      else
        select * into v_head from tickless.executions where parked = 'overlap' and schedule_id = s.id
          order by attempt > earlier_attempts desc, scheduled_for, id limit 1;
        if tickless.overlap_blocker(v_head, s.overlap, coalesce(s.held, false)) is null then
          v_ids := v_ids || v_head.id;
        end if;
      end if;
    end loop;

    if v_ids = '{}' then
      return false;
    end if;
    -- P3: not the present, which is earlier if a host with a faster clock parked the row.
    update tickless.executions set parked = null, due_at = ready_at where id = any(v_ids);
    return true;
  end $$;

create function tickless.next_priority_below(p_priority integer) returns integer language plpgsql as $$
  begin
    return (select priority from tickless.executions where due_at is not null and priority < p_priority
      order by priority desc limit 1);
  end $$;

create function tickless.drains_at_work(p_now timestamptz) returns table (drain text, workflow text)
  language plpgsql as $$
  begin
    drain := '';
    workflow := '';
    loop
      select claimed_by, workflow_id into drain, workflow from tickless.executions
        where claim_token is not null and (due_at > p_now) is true
          and (claimed_by, workflow_id) > (drain collate "C", workflow collate "C")
        order by claimed_by, workflow_id limit 1;
      exit when not found;
      return next;
    end loop;
  end $$;

create function tickless.crowded_workflows(p_now timestamptz, p_drain text, p_max_drains integer) returns text[]
  language plpgsql as $$
  begin
    return array(
      with older as materialized (select * from tickless.drains_at_work(p_now) where drain < p_drain collate "C")
      select workflow from older
      where (select count(distinct drain) from older) >= p_max_drains
      group by workflow
      having count(*) * (select count(distinct workflow) from older) >= p_max_drains);
  end $$;

create function tickless.claim_due_executions(
    p_now timestamptz, p_token text, p_drain text, p_limit integer, p_max_bytes integer, p_excluded text[],
    p_max_drains integer, p_count_limit integer
  ) returns json language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan as $$
  declare
    v_crowded text[] := case when p_max_drains is null then '{}'
      else tickless.crowded_workflows(p_now, p_drain, p_max_drains) end;
    v_excluded text[] := p_excluded || v_crowded;
    v_priority integer := tickless.next_priority_below(2147483647);
    v_picked text[] := '{}';
    v_ids text[] := '{}';
    v_verdicts text[] := '{}';
    v_lease_secs integer[] := '{}';
    v_workflow_ids text[] := '{}';
    v_verdict text;
    v_bytes integer := 0;
    v_places jsonb := '{}';
    v_admitted jsonb := '{}';
    v_blocker_replayed boolean;
    v_executions json;
    v_remaining bigint := 0;
    r record;
  begin
    while v_priority is not null and cardinality(v_picked) < p_limit loop
      v_picked := v_picked || array(
        select id from tickless.executions
        where priority = v_priority and due_at <= p_now and workflow_id <> all(v_excluded)
        order by due_at limit p_limit - cardinality(v_picked) for update skip locked);
      v_priority := tickless.next_priority_below(v_priority);
    end loop;

    for r in
      select e.id, e.schedule_id, e.workflow_id, e.status, e.trigger, e.replayed, e.ready_at,
        e.attempt = e.earlier_attempts as is_fresh, s.overlap, s.expires_after_secs, octet_length(s.content) as bytes,
        coalesce(w.paused, false) as held, w.max_concurrency, coalesce(w.timeout_secs, 0) as timeout_secs
      from unnest(v_picked) with ordinality picked(id, place)
      join tickless.executions e on e.id = picked.id
      join tickless.schedules s on s.id = e.schedule_id
      left join tickless.workflows w on w.id = e.workflow_id
      order by picked.place
    loop
      exit when v_bytes >= p_max_bytes;
      v_verdict := case
        when r.status = 'running' then 'lapsed'
        when r.is_fresh and r.trigger = 'schedule' and not r.replayed
          and p_now >= r.ready_at + make_interval(secs => r.expires_after_secs + 1) then 'expired'
        when r.held and r.trigger <> 'manual' then 'held'
        else 'deliver' end;

      -- Limits lock first and count in a later statement, whose snapshot sees the previous holder's claim.
      if v_verdict = 'deliver' and r.overlap <> 'allow' then
        perform from tickless.schedules where id = r.schedule_id for no key update skip locked;
        continue when not found;
        select coalesce((v_admitted -> r.schedule_id::text)::boolean, tickless.overlap_blocker(e, r.overlap, r.held))
          into v_blocker_replayed from tickless.executions e where id = r.id;
        if v_blocker_replayed is not null then
          -- The rows of one backfill or bulk retry take turns, instead of skipping each other.
          v_verdict := case when r.overlap = 'skip' and r.is_fresh and not (r.replayed and v_blocker_replayed)
            then 'skipped' else 'overlap' end;
        end if;
      end if;

      if v_verdict = 'deliver' and r.max_concurrency is not null then
        if not v_places ? r.workflow_id then
          perform from tickless.workflows where id = r.workflow_id for no key update skip locked;
          continue when not found;
          v_places := v_places
            || jsonb_build_object(r.workflow_id, tickless.free_places(r.workflow_id, r.max_concurrency));
        end if;
        if (v_places -> r.workflow_id)::integer > 0 then
          v_places := v_places || jsonb_build_object(r.workflow_id, (v_places -> r.workflow_id)::integer - 1);
        else
          v_verdict := 'capacity';
        end if;
      end if;

      if v_verdict = 'deliver' then
        v_bytes := v_bytes + r.bytes;
        if r.overlap <> 'allow' then
          v_admitted := v_admitted || jsonb_build_object(r.schedule_id, r.replayed);
        end if;
      end if;
      v_ids := array_append(v_ids, r.id);
      v_verdicts := array_append(v_verdicts, v_verdict);
      v_lease_secs := array_append(v_lease_secs, 15 + case when v_verdict = 'deliver' then r.timeout_secs else 0 end);
      v_workflow_ids := array_append(v_workflow_ids, r.workflow_id);
    end loop;

    with leased as (
      update tickless.executions e set
        claim_token = p_token, claimed_by = p_drain,
        due_at = p_now + make_interval(secs => c.lease_secs),
        status = case when c.verdict = 'deliver' then 'running' else e.status end,
        attempt = e.attempt + (c.verdict = 'deliver')::integer,
        started_at = coalesce(e.started_at, case when c.verdict = 'deliver' then p_now end)
      from unnest(v_ids, v_verdicts, v_lease_secs) with ordinality c(id, verdict, lease_secs, place)
      where e.id = c.id
      returning e.id, e.schedule_id, e.workflow_id, e.trigger, e.scheduled_for, e.ready_at, e.attempt,
        e.earlier_attempts, e.replayed, e.attempts -> e.attempt::text is not null as was_heard, c.verdict, c.place)
    select json_agg(to_json(claimed) order by e.place) into v_executions
    from leased e
    join tickless.schedules s on s.id = e.schedule_id,
    lateral (
      select e.id, e.verdict, e.schedule_id, e.workflow_id, e.trigger, tickless.ms(e.scheduled_for) as scheduled_for,
        tickless.ms(e.ready_at) as ready_at, e.attempt, e.earlier_attempts, e.replayed, e.was_heard,
        s.next_execution_id is not distinct from e.id as is_next, s.calendar, s.is_alert, s.key, s.label, s.tenant_id,
        s.workspace_id, s.user_id, s.max_retries, s.retry_delay_secs, s.catch_up, s.expires_after_secs,
        case when e.verdict = 'deliver' then s.content end as content) claimed;

    -- Rows that another writer has locked count too: the drain comes back for them.
    v_priority := tickless.next_priority_below(2147483647);
    while v_priority is not null and v_remaining < p_count_limit loop
      v_remaining := v_remaining + (select count(*) from (
        select from tickless.executions
        where priority = v_priority and due_at <= p_now and workflow_id <> all(v_excluded)
        limit p_count_limit - v_remaining) due);
      v_priority := tickless.next_priority_below(v_priority);
    end loop;

    return json_build_object(
      'executions', coalesce(v_executions, '[]'),
      'workflows', (select coalesce(json_agg(w), '[]') from (
        select id, url, method, body, sealed, timeout_secs, execution_timeout_secs
        from tickless.workflows where id = any(v_workflow_ids)) w),
      'remaining', v_remaining,
      'crowded', v_crowded <> '{}',
      'other_drains', case when p_count_limit = 1 then 0 else (
        select count(distinct drain) from tickless.drains_at_work(p_now) where drain <> p_drain) end);
  end $$;

create type tickless.outcome as (
    id text collate "C", schedule_id bigint, workflow_id text, attempt integer, claim_token text, from_status text,
    status text, at float8, due_at float8, parked text, unstarted boolean, publish_status text, report jsonb,
    result text, error text, run_url text, missed_count integer, missed_until float8
  );

create function tickless.point_at_occurrences(p_schedule_ids bigint[], p_occurrences float8[], p_runs integer[])
  returns float8[] language plpgsql as $$
  declare
    v_due float8[];
  begin
    with wanted as (
      select * from unnest(p_schedule_ids, p_occurrences, p_runs) wanted(schedule_id, occurrence, runs)
    ), planned as (
      select wanted.*, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, s.priority,
        case when s.max_runs is null or s.once_at is not null or s.run_count + wanted.runs < s.max_runs
          then tickless.at(occurrence) + tickless.jitter(s.id, s.jitter_secs) end as ready_at
      from wanted join tickless.schedules s on s.id = wanted.schedule_id
    ), identified as materialized (
      select *, case when ready_at is not null then tickless.new_execution_id() end as execution_id from planned
    ), inserted as (
      insert into tickless.executions (id, schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
        scheduled_for, ready_at, due_at)
      select execution_id, schedule_id, workflow_id, tenant_id, workspace_id, user_id, 'schedule', priority,
        tickless.at(occurrence), ready_at, ready_at
      from identified where execution_id is not null
    ), pointed as (
      update tickless.schedules s
      set next_execution_id = i.execution_id, next_run_at = i.ready_at, run_count = s.run_count + i.runs
      from identified i where s.id = i.schedule_id)
    select array_agg(distinct tickless.ms(ready_at)) into v_due from identified where ready_at is not null;
    return coalesce(v_due, '{}');
  end $$;

create function tickless.finish_schedules(p_now timestamptz, p_schedule_ids bigint[]) returns void
  language plpgsql as $$
  begin
    update tickless.schedules s set
      state = ended.state, finished_at = p_now, updated_at = p_now, revision = s.revision + 1
    from (
      select c.id, case
        when c.state = 'active' and coalesce(only_run.status, 'success') <> 'success' then 'failed'
        when c.state = 'active' or only_run.status = 'success' then 'completed' end as state
      from tickless.schedules c
      left join lateral (
        select status from tickless.executions
        where schedule_id = c.id and scheduled_for = c.once_at and trigger <> 'manual' limit 1) only_run on true
      where c.id = any(p_schedule_ids)
        and (c.next_execution_id is null and c.state in ('active', 'paused', 'failed')) is true
        and (select true from tickless.executions
          where schedule_id = c.id and finished_at is null and trigger <> 'manual' limit 1) is null
      offset 0) ended
    where s.id = ended.id and ended.state is not null;
  end $$;

create function tickless.settle_executions(p_now timestamptz, p_outcomes json, p_advances json) returns json
  language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan as $$
  declare
    v_outcomes tickless.outcome[] := array(
      select o from json_populate_recordset(null::tickless.outcome, p_outcomes) o);
    v_schedule_ids bigint[] := array(
      select schedule_id from unnest(v_outcomes)
      union select schedule_id from json_to_recordset(p_advances) a(schedule_id bigint));
    v_workflow_ids text[] := tickless.lock_schedules(
      v_schedule_ids, array(select distinct workflow_id from unnest(v_outcomes)));
    v_settled text[];
    v_fenced_out text[] := '{}';
    v_due float8[];
  begin
    with settled as (
      update tickless.executions e set
        (status, parked, due_at, finished_at, error, workflow_id, unreported) = (
          select fate.status,
            case when fate.status = 'pending' then o.parked end,
            case when fate.status in ('pending', 'running') and o.parked is null
              then greatest(tickless.at(o.due_at), e.scheduled_for) end,
            case when fate.status not in ('pending', 'running', 'suspended') then tickless.at(o.at) end,
            case when fate.status = 'success' then null
              when fate.status <> o.status then coalesce(o.error, e.error, 'The schedule was stopped.')
              else coalesce(o.error, e.error) end,
            case when fate.status = 'pending' then s.workflow_id else e.workflow_id end,
            fate.status in ('failed', 'missed', 'skipped') and not s.is_alert
          -- P5: a retry or hand-back of a schedule that has stopped meanwhile is cancelled.
          from (select case when o.status = 'pending' and e.stopped then 'cancelled' else o.status end) fate(status)
          join tickless.schedules s on s.id = e.schedule_id),
        attempt = e.attempt - (o.unstarted is true)::integer,
        started_at = case when e.attempt <> 1 then e.started_at when o.unstarted then null
          else coalesce(tickless.at((o.report ->> 'at')::float8), e.started_at) end,
        attempts = case when o.report is null then e.attempts else e.attempts
          || jsonb_build_object(e.attempt, coalesce(e.attempts -> e.attempt::text, '{}') || o.report) end,
        publish_status = case when e.publish_status = 'published' then e.publish_status
          else coalesce(o.publish_status, e.publish_status) end,
        result = coalesce(o.result, e.result), run_url = coalesce(o.run_url, e.run_url),
        -- P2: an edit or a stop that came first has recorded the occurrences after this one itself.
        (missed_count, missed_until) = (
          select case when leads then o.missed_count else 1 end,
            case when leads then tickless.at(o.missed_until) else e.scheduled_for end
          from (select next_execution_id = e.id from tickless.schedules where id = e.schedule_id) pointer(leads)
          where o.missed_count is not null),
        claim_token = null, claimed_by = null
      from unnest(v_outcomes) o
      -- The fence. A drain must still hold its lease; a callback or a cancel must find what it read.
      where e.id = o.id and case when o.claim_token is not null then e.claim_token = o.claim_token
        else e.attempt = o.attempt and e.status = o.from_status end
      returning e.id, e.schedule_id, e.due_at,
        e.status in ('missed', 'skipped') and e.trigger = 'schedule' and not e.replayed as did_not_run
    ), refunded as (
      -- A row that its schedule has moved past while it waited was counted towards max_runs in good faith.
      update tickless.schedules s set run_count = s.run_count - cardinality(array_remove(unrun.ids, s.next_execution_id))
      from (select schedule_id, array_agg(id) as ids from settled where did_not_run group by schedule_id) unrun
      where s.id = unrun.schedule_id and unrun.ids <> array[s.next_execution_id])
    select coalesce(array_agg(id), '{}'), array_agg(distinct tickless.ms(due_at)) filter (where due_at is not null)
      into v_settled, v_due from settled;

    -- A callback or a cancel came first and stands, but the request's own answer still belongs in the history.
    if cardinality(v_settled) < cardinality(v_outcomes) then
      v_fenced_out := array(select id from unnest(v_outcomes) except select unnest(v_settled));
      update tickless.executions e set
        attempts = e.attempts
          || jsonb_build_object(o.attempt, o.report || coalesce(e.attempts -> o.attempt::text, '{}')),
        publish_status = case when e.publish_status = 'published' then e.publish_status else o.publish_status end,
        run_url = coalesce(e.run_url, o.run_url)
      from unnest(v_outcomes) o
      where e.id = o.id and o.id = any(v_fenced_out) and o.claim_token is not null and o.publish_status is not null;
    end if;

    -- The optimistic lock: advance only while the schedule still points at the row that was claimed.
    -- P1: an advance falls with its outcome, or it could pass over a missed run that no row records.
    select v_due || tickless.point_at_occurrences(array_agg(a.schedule_id), array_agg(a.next), array_agg(a.runs))
      into v_due
    from json_to_recordset(p_advances) a(schedule_id bigint, execution_id text, next float8, runs integer)
    where a.execution_id <> all(v_fenced_out) and (
      select s.next_execution_id = a.execution_id
        -- A last run that waits, and may yet be missed or skipped, must not end its schedule.
        and not (coalesce(s.run_count + 1 >= s.max_runs, false) and (s.expires_after_secs is not null or s.overlap = 'skip')
          and (select parked is not null from tickless.executions where id = a.execution_id))
      from tickless.schedules s where s.id = a.schedule_id);

    perform tickless.finish_schedules(p_now, v_schedule_ids);
    if tickless.unpark(v_workflow_ids, v_schedule_ids) then
      v_due := v_due || tickless.ms(p_now);
    end if;
    return json_build_object('settled', cardinality(v_settled), 'due', v_due);
  end $$;

create function tickless.reopen_executions(p_now timestamptz, p_ids text[]) returns text[] language plpgsql as $$
  declare
    v_ids text[];
  begin
    with reopened as (
      update tickless.executions e set
        status = 'pending', ready_at = greatest(p_now, e.scheduled_for), due_at = greatest(p_now, e.scheduled_for),
        finished_at = null, earlier_attempts = e.attempt,
        replayed = true, stopped = false, unreported = false, missed_count = null, missed_until = null,
        result = null, error = null, workflow_id = s.workflow_id, priority = s.priority
      from tickless.schedules s
      where e.id = any(p_ids) and s.id = e.schedule_id
        and (e.status in ('failed', 'cancelled', 'skipped', 'missed') and s.state <> 'cancelled') is true
      returning e.id)
    select coalesce(array_agg(id), '{}') into v_ids from reopened;
    return v_ids;
  end $$;

create function tickless.retry_executions(p_now timestamptz, p_ids text[]) returns text[]
  language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan as $$
  begin
    perform tickless.lock_schedules(array(select schedule_id from tickless.executions where id = any(p_ids)), '{}');
    return tickless.reopen_executions(p_now, p_ids);
  end $$;

create function tickless.replay_occurrences(
    p_now timestamptz, s tickless.schedules, p_trigger text, p_occurrences timestamptz[]
  ) returns text[] language plpgsql as $$
  declare
    v_ids text[] := tickless.reopen_executions(p_now, array(
      select id from tickless.executions
      where schedule_id = s.id and scheduled_for = any(p_occurrences) and trigger <> 'manual'));
  begin
    update tickless.executions set trigger = p_trigger where id = any(v_ids) and trigger <> p_trigger;
    with inserted as (
      insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
        scheduled_for, ready_at, due_at, replayed)
      select s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, p_trigger, s.priority,
        occurrence, p_now, p_now, true
      from unnest(p_occurrences) occurrence
      on conflict do nothing returning id)
    select v_ids || array_agg(id) into v_ids from inserted;
    return v_ids;
  end $$;

create function tickless.record_missed(
    p_now timestamptz, s tickless.schedules, p_first timestamptz, p_last timestamptz, p_count integer, p_error text
  ) returns void language plpgsql as $$
  begin
    insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
      scheduled_for, ready_at, status, finished_at, missed_count, missed_until, error, unreported)
    values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'schedule', s.priority,
      p_first, p_first, 'missed', p_now, p_count, p_last, p_error, true)
    on conflict do nothing;
  end $$;

create function tickless.lock_runnable_schedule(p_id bigint, p_revision integer) returns tickless.schedules
  language plpgsql as $$
  declare
    s tickless.schedules;
  begin
    perform tickless.lock_schedules(array[p_id], '{}');
    select * into s from tickless.schedules where id = p_id;
    perform tickless.expect(s.revision = p_revision, 'the schedule');
    return s;
  end $$;

create function tickless.trigger_schedule(p_now timestamptz, p_id bigint, p_revision integer) returns text[]
  language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan as $$
  declare
    s tickless.schedules := tickless.lock_runnable_schedule(p_id, p_revision);
    v_id text;
  begin
    insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
      scheduled_for, ready_at, due_at)
    values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'manual', s.priority, p_now, p_now, p_now)
    returning id into v_id;
    return array[v_id];
  end $$;

create function tickless.backfill_schedule(
    p_now timestamptz, p_id bigint, p_revision integer, p_occurrences float8[], p_following timestamptz, p_head jsonb
  ) returns text[] language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan as $$
  declare
    s tickless.schedules := tickless.lock_runnable_schedule(p_id, p_revision);
    -- From its next execution on, the schedule will write the occurrences itself.
    v_occurrences timestamptz[] := array(
      select tickless.at(occurrence) from unnest(p_occurrences) occurrence
      where tickless.at(occurrence)
        < coalesce((select scheduled_for from tickless.executions where id = s.next_execution_id), 'infinity'));
    e tickless.executions;
    v_before integer;
  begin
    -- P1: the parts of a missed row before and after the range stay on record, each as a row of its own.
    for e in
      select * from tickless.executions
      where schedule_id = s.id and scheduled_for = any(v_occurrences) and missed_until is not null
      union all select * from tickless.executions where id = p_head ->> 'id'
    loop
      v_before := 0;
      if e.id = p_head ->> 'id' then
        perform tickless.expect(e.missed_until >= v_occurrences[1], 'a missed row');
        v_before := (p_head -> 'count')::integer;
        update tickless.executions set missed_count = v_before, missed_until = tickless.at((p_head -> 'until')::float8)
          where id = e.id;
      end if;
      if e.missed_until >= p_following then
        perform tickless.record_missed(p_now, s, p_following, e.missed_until, greatest(1, e.missed_count - v_before
          - (select count(*)::integer from unnest(v_occurrences) o where o >= e.scheduled_for)), e.error);
      end if;
    end loop;
    return tickless.replay_occurrences(p_now, s, 'backfill', v_occurrences);
  end $$;

create type tickless.schedule_change as (
    id bigint, revision integer, action text, settings jsonb, replan boolean, next float8,
    owed float8[], owed_count integer, owed_until float8
  );

create function tickless.leave_next_execution(p_now timestamptz, s tickless.schedules, c tickless.schedule_change)
  returns void language plpgsql as $$
  declare
    e tickless.executions;
    v_owed float8[];
    v_runs integer := 0;
  begin
    select * into e from tickless.executions where id = s.next_execution_id for update;
    if not found then
      return;
    elsif e.status = 'pending' and e.attempt = 0 and e.scheduled_for > p_now then
      delete from tickless.executions where id = e.id;
    else
      v_runs := (c.action = 'edit' or e.attempt > 0)::integer;
      -- The schedule may have advanced since the caller listed what was owed.
      v_owed := array(select o from unnest(c.owed) o where o > tickless.ms(e.scheduled_for));
      if v_owed <> '{}' then
        perform tickless.record_missed(p_now, s, tickless.at(v_owed[1]), tickless.at(c.owed_until),
          c.owed_count - (cardinality(c.owed) - cardinality(v_owed)),
          'Not yet started when the schedule was stopped or its timing changed.');
      else
        perform tickless.expect(coalesce(c.owed_count = cardinality(c.owed), true), 'the next execution');
      end if;
    end if;
    update tickless.schedules set next_execution_id = null, next_run_at = null, run_count = run_count + v_runs
      where id = s.id;
  end $$;

create function tickless.stop_executions(p_now timestamptz, p_schedule_id bigint, p_state text) returns void
  language plpgsql as $$
  begin
    update tickless.executions set
      status = 'cancelled', due_at = null, parked = null, claim_token = null, finished_at = p_now,
      error = concat_ws(' Before that: ', 'The schedule was ' || p_state || '.', error)
    where schedule_id = p_schedule_id and finished_at is null and (status = 'pending') is true;
    update tickless.executions set stopped = true where schedule_id = p_schedule_id and finished_at is null;
  end $$;

create function tickless.edit_schedule(p_now timestamptz, previous tickless.schedules, p_settings jsonb) returns boolean
  language plpgsql as $$
  declare
    s tickless.schedules := jsonb_populate_record(previous, p_settings);
  begin
    update tickless.schedules set (workflow_id, key, label, tenant_id, workspace_id, user_id, timing, calendar, once_at, content, priority,
  max_retries, retry_delay_secs, overlap, catch_up, expires_after_secs, jitter_secs, max_runs) = (select workflow_id, key, label, tenant_id, workspace_id, user_id, timing, calendar, once_at, content, priority,
  max_retries, retry_delay_secs, overlap, catch_up, expires_after_secs, jitter_secs, max_runs from (select s.*) edited) where id = s.id;
    if (s.tenant_id, s.workspace_id, s.user_id) is distinct from (previous.tenant_id, previous.workspace_id, previous.user_id) then
      update tickless.executions set tenant_id = s.tenant_id, workspace_id = s.workspace_id, user_id = s.user_id
        where schedule_id = s.id;
    end if;
    -- A one-off that jitter or a limit still held back moves to its new time, instead of firing at both.
    if previous.once_at is not null and s.once_at is distinct from previous.once_at then
      update tickless.executions set status = 'cancelled', due_at = null, parked = null, claim_token = null,
        finished_at = p_now, error = 'The schedule was given another time.'
      where schedule_id = s.id and scheduled_for = previous.once_at
        and (trigger = 'schedule' and status = 'pending' and attempt = 0 and (parked is not null or ready_at > p_now)) is true;
    end if;
    if s.priority <> previous.priority then
      update tickless.executions set priority = s.priority where schedule_id = s.id and finished_at is null;
    end if;
    if s.workflow_id = previous.workflow_id then
      return false;
    end if;
    -- What the old workflow's limits said of a waiting row no longer holds.
    update tickless.executions set
      workflow_id = s.workflow_id, parked = null, claim_token = null,
      due_at = case when parked is null and claim_token is null then due_at else ready_at end
    where schedule_id = s.id and finished_at is null and (status = 'pending') is true;
    return exists (select from tickless.executions
      where schedule_id = s.id and finished_at is null and (due_at <= p_now) is true);
  end $$;

create function tickless.change_schedule(p_now timestamptz, c tickless.schedule_change) returns float8[]
  language plpgsql as $$
  declare
    s tickless.schedules;
    v_state text;
    v_due float8[] := '{}';
  begin
    select * into s from tickless.schedules where id = c.id;
    -- Stops carry no revision: they hold whatever else has happened.
    perform tickless.expect(c.revision is null or c.revision = s.revision, 'the schedule');
    if c.action = 'delete' then
      delete from tickless.schedules where id = c.id;
      return v_due;
    elsif s.id is null or c.action in ('pause', 'cancel') and s.finished_at is not null then
      return v_due;
    end if;

    if c.replan then
      perform tickless.leave_next_execution(p_now, s, c);
    end if;
    if c.settings is not null and tickless.edit_schedule(p_now, s, c.settings) then
      v_due := v_due || tickless.ms(p_now);
    end if;
    v_state := case when c.action = 'pause' then 'paused' when c.action = 'cancel' then 'cancelled'
      when c.action = 'resume' or c.next is not null and s.finished_at is not null then 'active' else s.state end;
    update tickless.schedules set
      state = v_state, revision = revision + 1,
      updated_at = case when v_state = state and c.settings is null then updated_at else p_now end,
      finished_at = case when v_state not in ('active', 'paused') then coalesce(finished_at, p_now) end
    where id = c.id returning * into s;

    if c.action in ('pause', 'cancel') then
      perform tickless.stop_executions(p_now, s.id, v_state);
    elsif c.action = 'resume' then
      update tickless.executions set stopped = false where schedule_id = s.id and finished_at is null and stopped;
    end if;

    if v_state = 'active' and c.next is not null then
      -- P2: an advance or a claim may have come between the caller's read and this lock.
      perform tickless.expect(not exists (select from tickless.executions
        where schedule_id = s.id and scheduled_for >= tickless.at(c.next) and trigger <> 'manual'), 'the history');
      v_due := v_due || tickless.point_at_occurrences(array[s.id], array[c.next], array[0]);
    elsif c.action = 'resume' and s.once_at is not null then
      update tickless.schedules set next_execution_id = replayed.id, next_run_at = p_now
      from unnest(tickless.replay_occurrences(p_now, s, 'schedule', array[s.once_at])) replayed(id)
      where schedules.id = s.id;
      v_due := v_due || tickless.ms(p_now);
    end if;
    return v_due;
  end $$;

create function tickless.write_schedules(p_now timestamptz, p_creates jsonb, p_changes jsonb) returns json
  language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off set jit = off set plan_cache_mode = force_generic_plan as $$
  declare
    v_changed bigint[] := array(select (change ->> 'id')::bigint from jsonb_array_elements(p_changes) change);
    v_targets text[] := array(
      select item ->> 'workflow_id' from jsonb_array_elements(p_creates) item
      union select change #>> '{settings,workflow_id}' from jsonb_array_elements(p_changes) change
        where change #>> '{settings,workflow_id}' is not null);
    v_workflow_ids text[] := tickless.lock_schedules(v_changed, v_targets || array(
      select distinct workflow_id from tickless.executions where schedule_id = any(v_changed) and finished_at is null));
    v_created bigint[] := array(
      select nextval('tickless.schedules_id_seq') from generate_series(1, jsonb_array_length(p_creates)));
    v_due float8[] := '{}';
    c tickless.schedule_change;
  begin
    perform tickless.expect(
      (select count(*) from tickless.workflows where id = any(v_targets)) = cardinality(v_targets), 'a workflow');

    for c in select * from jsonb_populate_recordset(null::tickless.schedule_change, p_changes) loop
      v_due := v_due || tickless.change_schedule(p_now, c);
    end loop;

    -- In key order, so that two batches with the same keys do not wait for each other in a ring.
    insert into tickless.schedules (id, app, is_alert, state, workflow_id, key, label, tenant_id, workspace_id, user_id, timing, calendar, once_at, content, priority,
  max_retries, retry_delay_secs, overlap, catch_up, expires_after_secs, jitter_secs, max_runs, created_at, updated_at)
    select v_created[place], app, is_alert, state, workflow_id, key, label, tenant_id, workspace_id, user_id, timing, calendar, once_at, content, priority,
  max_retries, retry_delay_secs, overlap, catch_up, expires_after_secs, jitter_secs, max_runs, p_now, p_now
    from jsonb_array_elements(p_creates) with ordinality created(item, place),
      jsonb_populate_record(null::tickless.schedules, item)
    order by key, tenant_id, workspace_id, user_id, place;
    select v_due || tickless.point_at_occurrences(
        array_agg(v_created[place]), array_agg((item ->> 'next')::float8), array_agg(0)) into v_due
    from jsonb_array_elements(p_creates) with ordinality created(item, place) where item ->> 'next' is not null;

    perform tickless.finish_schedules(p_now, v_created || v_changed);
    if v_changed <> '{}' and tickless.unpark(v_workflow_ids, v_changed) then
      v_due := v_due || tickless.ms(p_now);
    end if;
    perform set_config('tickless.created', v_created::text, true);
    return json_build_object('created', v_created, 'due', v_due);
  end $$;
