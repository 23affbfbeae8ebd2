-- What a caller can do to a sequence from outside. shared/sequences.sql explains sequences.

-- Returns SignalTarget in store/executions/signals.ts. A signal belongs to a one-off's run, even one that has not begun,
-- or else to the schedule's oldest open execution that has begun. p_chosen, if given, names the execution instead.
create function FUNCTION_SET.signal_target(
  p_schedule_id bigint, p_chosen text, out is_open boolean, out execution_id text, out untaken integer
) language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  s tickless.schedules;
  e tickless.executions;
begin
  select * into s from tickless.schedules where id = p_schedule_id;
  if s.once_at is not null and (p_chosen is null or p_chosen = FUNCTION_SET.run_of_one_off(s)) then
    select * into e from tickless.executions where id = FUNCTION_SET.run_of_one_off(s) collate "C";
    is_open := s.state <> 'cancelled' and e.status is distinct from 'success'
      and (s.finished_at is null or e.id is not null and e.finished_at is null);
    execution_id := case when e.step_bytes is not null then e.id end;
  else
    select id into execution_id from tickless.executions
      where schedule_id = s.id and finished_at is null
        and (s.state <> 'cancelled' and coalesce(id = p_chosen, attempt > 0)) is true
      order by scheduled_for, id limit 1;
    is_open := execution_id is not null;
  end if;
  select count(*) into untaken from tickless.signals g
    where g.schedule_id = s.id and g.execution_id is not distinct from signal_target.execution_id collate "C";
end $$;

-- Keeps a signal until a wait takes it, and wakes the sequence if it is waiting for one of that name. It fails as stale
-- if nothing can take the signal any more. Returns the times to arm.
create function FUNCTION_SET.send_signal(
  p_now timestamptz, p_schedule_id bigint, p_chosen text, p_name text, p_data text, p_max_untaken integer
) returns float8[] language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_target record;
  v_attempt integer;
begin
  perform FUNCTION_SET.lock_schedules(array[p_schedule_id], '{}');
  v_target := FUNCTION_SET.signal_target(p_schedule_id, p_chosen);
  perform tickless.expect(v_target.is_open and v_target.untaken < p_max_untaken, 'the sequence');
  -- This waits for a claim in progress, which may be ending the wait as timed out.
  select attempt into v_attempt from tickless.executions where id = v_target.execution_id collate "C" for no key update;
  insert into tickless.signals (schedule_id, execution_id, name, data, sent_at)
    values (p_schedule_id, v_target.execution_id, p_name, p_data, p_now);
  if exists (select from FUNCTION_SET.awaited_steps(v_target.execution_id, v_attempt) where p_name = any(signals)) then
    return FUNCTION_SET.bring_forward(p_now, v_target.execution_id);
  end if;
  return '{}';
end $$;

-- Ends a sleep now, or a wait as if it had timed out. It fails as stale unless the step is still open. Returns the
-- times to arm.
create function FUNCTION_SET.end_step(p_now timestamptz, p_execution_id text, p_name text, p_count integer)
returns float8[] language plpgsql as $$
begin
  perform FUNCTION_SET.lock_schedules(
    array(select schedule_id from tickless.executions where id = p_execution_id collate "C"), '{}');
  perform from tickless.executions where id = p_execution_id collate "C" and finished_at is null for no key update;
  perform tickless.expect(found, 'the execution');
  update tickless.steps set until = least(until, p_now)
    where execution_id = p_execution_id collate "C" and name = p_name and count = p_count and status = 'waiting';
  perform tickless.expect(found, 'the step');
  return FUNCTION_SET.bring_forward(p_now, p_execution_id);
end $$;
