-- Adds a manual run that is due now, and leaves the schedule's own occurrences alone. Returns the run's id in an array,
-- as a retry and a backfill do.
create function FUNCTION_SET.trigger_schedule(p_now timestamptz, p_id bigint, p_revision integer, p_traceparent text)
returns text[] language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_unchanged_schedule(p_id, p_revision);
  v_id text;
begin
  insert into tickless.executions (schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
    scheduled_for, ready_at, due_at, traceparent)
  values (s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, 'manual', s.priority,
    p_now, p_now, p_now, p_traceparent)
  returning id into v_id;
  return array[v_id];
end $$;
