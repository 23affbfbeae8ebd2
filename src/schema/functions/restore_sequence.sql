-- Gives a schedule a sequence that another deployment has exported, and returns its execution's id. p_sequence is
-- RestoreSequence in contract/sequence-export.ts. It returns the id of the execution that the schedule has for that time
-- if there is one, and then changes nothing, so that an import can be repeated.
create function FUNCTION_SET.restore_sequence(p_now timestamptz, p_id bigint, p_revision integer, p_sequence json)
returns text language plpgsql as $$
declare
  s tickless.schedules := FUNCTION_SET.lock_unchanged_schedule(p_id, p_revision);
  v_trigger text := p_sequence ->> 'trigger';
  v_attempt integer := p_sequence ->> 'attempt';
  v_for timestamptz := case when v_trigger <> 'manual' and s.once_at is not null then s.once_at
    else (p_sequence ->> 'scheduled_for')::timestamptz end;
  v_due timestamptz := p_sequence ->> 'next_attempt_at';
  v_is_held boolean := s.state = 'paused';
  v_id text collate "C";
begin
  select id into v_id from tickless.executions
    where schedule_id = s.id and scheduled_for = v_for and (trigger = 'manual') = (v_trigger = 'manual');
  if found then
    return v_id;
  end if;
  v_id := p_sequence ->> 'id';
  if exists (select from tickless.executions where id = v_id) then
    v_id := tickless.new_execution_id();
  end if;

  insert into tickless.executions (id, schedule_id, workflow_id, tenant_id, workspace_id, user_id, trigger, priority,
    scheduled_for, ready_at, started_at, publish_status, attempt, snoozes, content, stopped, parked, due_at, held_due_at)
  values (v_id, s.id, s.workflow_id, s.tenant_id, s.workspace_id, s.user_id, v_trigger, s.priority,
    v_for, least(v_for, p_now), least(v_for, p_now), 'published', v_attempt, v_attempt, p_sequence ->> 'content_json',
    v_is_held, case when v_is_held then 'paused' end, case when not v_is_held then v_due end,
    case when v_is_held then v_due end);
  insert into tickless.steps (execution_id, name, count, position, kind, status, attempt, signals, started_at, until,
    finished_at, result, error, failures_before)
  select v_id, name, count, ordinality, kind, status, v_attempt, signals, started_at, until, finished_at, result_json,
    error, failures_before
  from rows from (json_to_recordset(p_sequence -> 'steps') as (name text, count integer, kind text, status text,
    signals text[], started_at timestamptz, until timestamptz, finished_at timestamptz, result_json text, error text,
    failures_before integer)) with ordinality;
  update tickless.executions set step_bytes = octet_length(FUNCTION_SET.stored_steps(v_id)) where id = v_id;
  -- An app's one-off is declared as completed once its time has passed.
  update tickless.schedules set state = 'active', finished_at = null, revision = revision + 1
    where id = s.id and finished_at is not null and v_trigger <> 'manual';
  return v_id;
end $$;
