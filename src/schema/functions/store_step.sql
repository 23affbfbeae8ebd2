-- Stores one step of a sequence, for the attempt that is running it. shared/sequences.sql explains sequences.

-- StepWrite in store/executions/steps.ts says what each member means.
create type FUNCTION_SET.step_write as (
  execution_id text collate "C", attempt integer, name text collate "C", count integer, kind text, status text,
  signals text[], started_at float8, until float8, knows_calendar boolean, result text, error text,
  failures_before integer, max_steps integer, max_result_bytes integer
);

-- Returns StepWritten in store/executions/steps.ts. A step that is stored already stays as it is, so the call can be
-- repeated, and of two deliveries of one attempt the first to finish a step decides its result.
create function FUNCTION_SET.store_step(p_now timestamptz, p_write json) returns json
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  w FUNCTION_SET.step_write := json_populate_record(null::FUNCTION_SET.step_write, p_write);
  s tickless.schedules;
  e tickless.executions;
  stored tickless.steps;
  t tickless.steps;
  v_is_new boolean;
  v_signal_id bigint;
begin
  perform FUNCTION_SET.lock_schedules(array(select schedule_id from tickless.executions where id = w.execution_id), '{}');
  select * into e from tickless.executions where id = w.execution_id for no key update;
  -- This is the fence. An attempt that has timed out, or has been cancelled, can store nothing.
  if (e.attempt = w.attempt and e.status in ('running', 'suspended')) is not true then
    return json_build_object('refusal', 'superseded');
  end if;
  if (select batch is not null from tickless.workflows where id = e.workflow_id) then
    return json_build_object('refusal', 'batch');
  end if;
  select * into s from tickless.schedules where id = e.schedule_id;
  select * into stored from tickless.steps where execution_id = e.id and name = w.name and count = w.count;
  v_is_new := stored.status is null or stored.status = 'retrying';

  if not v_is_new then
    if stored.kind <> w.kind then
      return json_build_object('refusal', 'kind', 'kind', stored.kind);
    elsif stored.status <> 'waiting' then
      return FUNCTION_SET.step_receipt(e, stored, true);
    end if;
    -- The time stays as it was first stored, but a deploy may have changed which signals the wait takes.
    t := stored;
    t.signals := w.signals;
    t.attempt := w.attempt;
  elsif w.kind <> 'run' and not w.knows_calendar and (w.until is null or s.calendar ?| '{hours,calendarId}') then
    return json_build_object('calendar', FUNCTION_SET.calendar_of(s.calendar));
  else
    t := FUNCTION_SET.new_step(p_now, w, stored);
    if t.position > w.max_steps then
      return json_build_object('refusal', 'steps');
    end if;
  end if;

  if t.status <> 'retrying' and (e.step_bytes is null or s.state = 'failed') then
    perform FUNCTION_SET.begin_sequence(p_now, s, e);
  end if;
  if t.status = 'waiting' then
    v_signal_id := FUNCTION_SET.signal_for(t);
    t := FUNCTION_SET.end_if_ready(p_now, t, v_signal_id);
  end if;
  if t.result is not null and octet_length(t.result) + (
    select coalesce(sum(octet_length(result)), 0) from tickless.steps where execution_id = e.id) > w.max_result_bytes
  then
    return json_build_object('refusal', 'results');
  end if;

  delete from tickless.signals where id = v_signal_id;
  insert into tickless.steps select (t).* on conflict (execution_id, name, count) do update set
    (kind, status, attempt, signals, started_at, until, finished_at, result, error, failures_before)
      = (t.kind, t.status, t.attempt, t.signals, t.started_at, t.until, t.finished_at, t.result, t.error, t.failures_before);
  if t.status <> 'retrying' and t.status is distinct from stored.status then
    -- The following step gets the schedule's retries afresh, so no earlier attempt counts against them any more.
    update tickless.executions set
      snoozes = attempt - 1 - earlier_attempts, attempts = attempts #- array[(attempt - 1)::text, 'failing'],
      step_bytes = coalesce(step_bytes, 0) + octet_length(FUNCTION_SET.step_json(t))
        - case when v_is_new then 0 else octet_length(FUNCTION_SET.step_json(stored)) end
    where id = e.id;
  end if;
  return FUNCTION_SET.step_receipt(e, t, false);
end $$;

-- Makes the row for a write. A step that has been tried before keeps its position.
create function FUNCTION_SET.new_step(p_now timestamptz, w FUNCTION_SET.step_write, tried tickless.steps)
returns tickless.steps language plpgsql as $$
begin
  return (w.execution_id, w.name, w.count,
    coalesce(tried.position, (select count(*) + 1 from tickless.steps where execution_id = w.execution_id)),
    w.kind, w.status, w.attempt, w.signals, tickless.at(w.started_at), tickless.at(w.until),
    case when w.status in ('done', 'failed') then p_now end, w.result, w.error, w.failures_before)::tickless.steps;
end $$;

-- With its first step a sequence gets a copy of its input, so that no later edit of the schedule changes it halfway.
-- A one-off's run also gets the signals that came before it.
create function FUNCTION_SET.begin_sequence(p_now timestamptz, s tickless.schedules, e tickless.executions) returns void
language plpgsql as $$
begin
  update tickless.executions set content = s.content where id = e.id and content is null;
  if s.once_at is null and e.trigger = 'schedule' or e.id = FUNCTION_SET.run_of_one_off(s) then
    update tickless.signals set execution_id = e.id where schedule_id = s.id and execution_id is null;
  end if;
  perform FUNCTION_SET.revive_one_off(p_now, s.id, e.id);
end $$;

-- Ends a sleep or a wait if it has a signal or its time has come. A signal wins even after the timeout, because a pause
-- or an outage may have kept the sequence from looking. The caller must delete the signal.
create function FUNCTION_SET.end_if_ready(p_now timestamptz, t tickless.steps, p_signal_id bigint)
returns tickless.steps language plpgsql as $$
begin
  if p_signal_id is not null then
    select 'done', p_now, concat('{"signal":', to_json(name), ',"data":', data, '}')
      into t.status, t.finished_at, t.result from tickless.signals where id = p_signal_id;
  elsif t.until <= p_now then
    t.status := case t.kind when 'sleep' then 'done' else 'timed_out' end;
    t.finished_at := greatest(t.until, t.started_at);
  end if;
  return t;
end $$;

-- The consumer must begin no further step if the schedule has been stopped or restarted, or its workflow paused (P5).
-- Neither may it after a repeat, since another delivery of this attempt may be ahead of it.
create function FUNCTION_SET.step_receipt(e tickless.executions, t tickless.steps, p_is_repeat boolean) returns json
language plpgsql as $$
begin
  return json_build_object('step', FUNCTION_SET.step_json(t), 'must_yield', p_is_repeat or FUNCTION_SET.must_yield(e),
    'timeout_secs', (select timeout_secs from tickless.workflows where id = e.workflow_id));
end $$;

create function FUNCTION_SET.must_yield(e tickless.executions) returns boolean language plpgsql stable as $$
begin
  return (e.stopped or e.is_outdated
    or e.trigger <> 'manual' and (select paused from tickless.workflows where id = e.workflow_id)) is true;
end $$;
