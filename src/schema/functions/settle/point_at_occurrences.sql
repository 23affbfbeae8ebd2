-- Points each schedule at a new pending execution, or at none. The caller holds their locks. Returns the due times.
create function tickless_v2.point_at_occurrences(p_schedule_ids bigint[], p_occurrences float8[], p_runs integer[])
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
