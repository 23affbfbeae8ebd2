import { BY_INDEX_ONLY } from "./function-settings.js";

/** Runs that a caller asks for: triggers, retries and backfills. */
export const replay: string[] = [
  // Gives finished executions that did not succeed a fresh set of attempts. The caller holds their schedules' locks.
  `create function tickless.reopen_executions(p_now timestamptz, p_ids text[]) returns text[] language plpgsql as $$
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
  end $$`,

  `create function tickless.retry_executions(p_now timestamptz, p_ids text[]) returns text[]
  language plpgsql ${BY_INDEX_ONLY} as $$
  begin
    perform tickless.lock_schedules(array(select schedule_id from tickless.executions where id = any(p_ids)), '{}');
    return tickless.reopen_executions(p_now, p_ids);
  end $$`,

  // Makes past occurrences due now. One on record keeps its id; one that is open or has succeeded is left alone.
  `create function tickless.replay_occurrences(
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
  end $$`,

  `create function tickless.record_missed(
    p_now timestamptz, s tickless.schedules, p_first timestamptz, p_last timestamptz, p_count integer, p_error text
  ) returns void language plpgsql as $$
  begin
    insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
      scheduled_for, ready_at, status, finished_at, missed_count, missed_until, error, unreported)
    values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'schedule', s.priority,
      p_first, p_first, 'missed', p_now, p_count, p_last, p_error, true)
    on conflict do nothing;
  end $$`,

  `create function tickless.lock_runnable_schedule(p_id bigint, p_revision integer) returns tickless.schedules
  language plpgsql as $$
  declare
    s tickless.schedules;
  begin
    perform tickless.lock_schedules(array[p_id], '{}');
    select * into s from tickless.schedules where id = p_id;
    perform tickless.expect(s.revision = p_revision, 'the schedule');
    return s;
  end $$`,

  `create function tickless.trigger_schedule(p_now timestamptz, p_id bigint, p_revision integer) returns text[]
  language plpgsql ${BY_INDEX_ONLY} as $$
  declare
    s tickless.schedules := tickless.lock_runnable_schedule(p_id, p_revision);
    v_id text;
  begin
    insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
      scheduled_for, ready_at, due_at)
    values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'manual', s.priority, p_now, p_now, p_now)
    returning id into v_id;
    return array[v_id];
  end $$`,

  // p_following is the first occurrence after the range. p_head is what lies before the range of a missed row that
  // reaches into it.
  `create function tickless.backfill_schedule(
    p_now timestamptz, p_id bigint, p_revision integer, p_occurrences float8[], p_following timestamptz, p_head jsonb
  ) returns text[] language plpgsql ${BY_INDEX_ONLY} as $$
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
  end $$`,
];
