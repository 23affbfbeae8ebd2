create function tickless_v2.record_missed(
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
