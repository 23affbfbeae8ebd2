-- Executions hold copies of their schedule's scope, priority and workflow. Returns the new due times.
create function tickless_v2.update_open_runs(p_now timestamptz, previous tickless.schedules, s tickless.schedules)
returns float8[] language plpgsql as $$
declare
  v_is_due boolean := false;
begin
  if (s.tenant_id, s.workspace_id, s.user_id) is distinct from (previous.tenant_id, previous.workspace_id, previous.user_id) then
    v_is_due := tickless_v2.give_up_places(p_now, s.id);
    -- The history goes with it, or the old scope could still read it.
    update tickless.executions set tenant_id = s.tenant_id, workspace_id = s.workspace_id, user_id = s.user_id
      where schedule_id = s.id;
    update tickless.events set tenant_id = s.tenant_id, workspace_id = s.workspace_id, user_id = s.user_id
      where schedule_id = s.id;
    update tickless.executions set parked = null, due_at = ready_at
      where schedule_id = s.id and finished_at is null and (parked in ('rate', 'scope')) is true;
    v_is_due := v_is_due or found;
  end if;
  if s.priority <> previous.priority then
    update tickless.executions set priority = s.priority where schedule_id = s.id and finished_at is null;
  end if;
  if s.workflow_id <> previous.workflow_id then
    -- What the old workflow's limits said of a waiting row no longer holds.
    update tickless.executions set
      workflow_id = s.workflow_id, parked = null, claim_token = null,
      due_at = case when parked is null and claim_token is null then due_at else ready_at end
    where schedule_id = s.id and finished_at is null and (status = 'pending') is true;
    v_is_due := v_is_due or exists (select from tickless.executions
      where schedule_id = s.id and finished_at is null and (due_at <= p_now) is true);
  end if;
  return array(select tickless.ms(p_now) where v_is_due);
end $$;
