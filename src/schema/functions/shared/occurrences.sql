-- These functions turn a schedule's occurrences into executions, and finish a schedule that has none left. An active
-- schedule points at one pending execution, for its next occurrence. The caller must hold the schedules' locks.

-- Points each schedule at a new pending execution for its occurrence, or at none if the occurrence is null, and adds
-- p_runs to its run_count. An occurrence that max_runs forbids is kept in withheld_at, for refund_runs. Returns the new
-- due times.
create function FUNCTION_SET.point_at_occurrences(p_schedule_ids bigint[], p_occurrences float8[], p_runs integer[])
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
    set next_execution_id = i.execution_id, next_run_at = i.ready_at, run_count = s.run_count + i.runs,
      withheld_at = case when i.execution_id is null then tickless.at(i.occurrence) end
    from identified i where s.id = i.schedule_id)
  select array_agg(distinct tickless.ms(ready_at)) into v_due from identified where ready_at is not null;
  return coalesce(v_due, '{}');
end $$;

-- An execution counts towards max_runs once its schedule has advanced past it, even if it is still waiting to start.
-- This takes that count back for those of the executions that have ended without starting, and writes the occurrence
-- that max_runs withheld. Otherwise the schedule would finish with too few runs. Returns the new due times.
create function FUNCTION_SET.refund_runs(p_execution_ids text[]) returns float8[] language plpgsql as $$
declare
  v_ids bigint[];
  v_occurrences float8[];
begin
  if p_execution_ids is null then
    return '{}';
  end if;
  with refunded as (
    update tickless.schedules s
    set run_count = greatest(s.run_count - cardinality(array_remove(ids, s.next_execution_id)), 0)
    from (
      select schedule_id, array_agg(id) as ids from tickless.executions
      where id = any(p_execution_ids collate "C") and (trigger = 'schedule' and not replayed and attempt = 0
        and status in ('missed', 'skipped', 'cancelled')) is true
      group by schedule_id) unstarted
    where s.id = unstarted.schedule_id and ids <> array[s.next_execution_id]
    returning s.id, s.state, s.next_execution_id, s.withheld_at)
  select array_agg(id), array_agg(tickless.ms(withheld_at)) into v_ids, v_occurrences from refunded s
  where state = 'active' and next_execution_id is null and withheld_at is not null and not exists (
    select from tickless.executions
    where schedule_id = s.id and scheduled_for >= s.withheld_at and trigger <> 'manual');
  return FUNCTION_SET.point_at_occurrences(v_ids, v_occurrences, array(select 0 from unnest(v_ids)));
end $$;

-- Marks as completed or failed those of the schedules that have no occurrence ahead and no execution still open.
create function FUNCTION_SET.finish_schedules(p_now timestamptz, p_schedule_ids bigint[]) returns void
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
      -- A one-off's state follows its run, or the snooze that replaced that run. A skip on request counts as a success.
      select case when intended and c.state = 'active' then 'success' else status end as status from (
        select status, intended, scheduled_for from tickless.executions
        where schedule_id = c.id and scheduled_for = c.once_at and trigger <> 'manual'
        union all select status, intended, scheduled_for + interval '1 ms' from tickless.executions
        where id = c.snooze_execution_id and scheduled_for >= c.once_at and (status <> 'cancelled' or attempt > 0)) runs
      order by scheduled_for desc limit 1) only_run on true
    where c.id = any(p_schedule_ids)
      and (c.next_execution_id is null and c.state in ('active', 'paused', 'failed')) is true
      -- A manual run keeps a schedule from finishing only if its pause holds that run, which needs the resume.
      and (select true from tickless.executions
        where schedule_id = c.id and finished_at is null
          and (trigger <> 'manual' or id = c.snooze_execution_id or stopped and c.state = 'paused')
        limit 1) is null
    offset 0) ended
  where s.id = ended.id and ended.state is not null;
end $$;

-- Records p_count missed occurrences, from p_first to p_last, as one row. It does nothing if p_first already has a row.
create function FUNCTION_SET.record_missed(
  p_now timestamptz, s tickless.schedules, p_first timestamptz, p_last timestamptz, p_count integer, p_error text,
  p_alerts boolean default true
) returns void language plpgsql as $$
begin
  insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
    scheduled_for, ready_at, status, finished_at, missed_count, missed_until, error, unreported)
  values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'schedule', s.priority,
    p_first, p_first, 'missed', p_now, p_count, p_last, p_error, p_alerts)
  on conflict do nothing;
end $$;

-- Makes past occurrences due now, and returns their executions. An occurrence that already has an execution keeps it,
-- and so keeps its webhook-id (P2). If that execution is still open or has succeeded, it is left alone.
create function FUNCTION_SET.replay_occurrences(
  p_now timestamptz, s tickless.schedules, p_trigger text, p_occurrences timestamptz[]
) returns text[] language plpgsql as $$
declare
  v_ids text[] := FUNCTION_SET.reopen_executions(p_now, array(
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

-- Gives a fresh set of attempts to those of the executions that finished without success, and returns their ids.
create function FUNCTION_SET.reopen_executions(p_now timestamptz, p_ids text[]) returns text[] language plpgsql as $$
declare
  v_ids text[];
begin
  perform FUNCTION_SET.reopen_sequences(p_now, p_ids);
  with reopened as (
    update tickless.executions e set
      status = 'pending', ready_at = greatest(p_now, e.scheduled_for), due_at = greatest(p_now, e.scheduled_for),
      finished_at = null, earlier_attempts = e.attempt, snoozes = 0, intended = false,
      replayed = true, stopped = false, held_due_at = null, is_outdated = false, unreported = false,
      missed_count = null, missed_until = null,
      -- As between automatic retries, the last attempt's error stands until the endpoint has given a better answer.
      error = e.attempts -> e.attempt::text ->> 'error',
      result = null, workflow_id = s.workflow_id, priority = s.priority
    from tickless.schedules s
    where e.id = any(p_ids) and s.id = e.schedule_id
      and (e.status in ('failed', 'cancelled', 'skipped', 'missed') and s.state <> 'cancelled') is true
    returning e.id)
  select coalesce(array_agg(id), '{}') into v_ids from reopened;
  return v_ids;
end $$;
