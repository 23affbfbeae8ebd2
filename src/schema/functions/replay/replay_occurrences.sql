-- Makes past occurrences due now. One on record keeps its id; one that is open or has succeeded is left alone.
create function tickless_v2.replay_occurrences(
  p_now timestamptz, s tickless.schedules, p_trigger text, p_occurrences timestamptz[]
) returns text[] language plpgsql as $$
declare
  v_ids text[] := tickless_v2.reopen_executions(p_now, array(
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
