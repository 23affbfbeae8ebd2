-- Gives finished executions that did not succeed a fresh set of attempts. The caller holds their schedules' locks.
create function tickless_v2.reopen_executions(p_now timestamptz, p_ids text[]) returns text[] language plpgsql as $$
declare
  v_ids text[];
begin
  with reopened as (
    update tickless.executions e set
      status = 'pending', ready_at = greatest(p_now, e.scheduled_for), due_at = greatest(p_now, e.scheduled_for),
      finished_at = null, earlier_attempts = e.attempt, snoozes = 0, intended = false,
      replayed = true, stopped = false, unreported = false, missed_count = null, missed_until = null,
      result = null, error = null, workflow_id = s.workflow_id, priority = s.priority
    from tickless.schedules s
    where e.id = any(p_ids) and s.id = e.schedule_id
      and (e.status in ('failed', 'cancelled', 'skipped', 'missed') and s.state <> 'cancelled') is true
    returning e.id)
  select coalesce(array_agg(id), '{}') into v_ids from reopened;
  return v_ids;
end $$;
