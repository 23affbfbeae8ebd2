-- Returns whether an execution became due.
create function tickless_v2.edit_schedule(p_now timestamptz, previous tickless.schedules, p_settings jsonb) returns boolean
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
