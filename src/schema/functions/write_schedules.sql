-- ScheduleChange in store/schedules/write.ts says what each member means.
create type FUNCTION_SET.schedule_change as (
  id bigint, action text, revision integer, relies_on text[], expects_unbegun boolean, settings jsonb,
  replan boolean, retimed boolean, next float8, if_past text, traceparent text, paused_until float8,
  owed float8[], owed_count integer, owed_until float8
);

-- All or none. Leaves the new ids in the setting tickless.created, for a read later in the same batch.
create function FUNCTION_SET.write_schedules(p_now timestamptz, p_creations jsonb, p_changes jsonb, p_origin jsonb)
returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_changed bigint[] := array(select (change ->> 'id')::bigint from jsonb_array_elements(p_changes) change);
  v_targets text[] := array_remove(array(
    select item #>> '{settings,workflow_id}' from jsonb_array_elements(p_creations) item
    union select item #>> '{settings,workflow_id}' from jsonb_array_elements(p_changes) item), null);
  v_workflow_ids text[] := FUNCTION_SET.lock_schedules(v_changed, v_targets || array(
    select distinct workflow_id from tickless.executions where schedule_id = any(v_changed) and finished_at is null));
  v_created bigint[] := array(
    select nextval('tickless.schedules_id_seq') from generate_series(1, jsonb_array_length(p_creations)));
  v_due float8[] := '{}';
  c FUNCTION_SET.schedule_change;
begin
  perform tickless.expect(
    (select count(*) from tickless.workflows where id = any(v_targets)) = cardinality(v_targets), 'a workflow');
  for c in select * from jsonb_populate_recordset(null::FUNCTION_SET.schedule_change, p_changes) loop
    v_due := v_due || FUNCTION_SET.change_schedule(p_now, c, p_origin);
  end loop;
  if v_created <> '{}' then
    v_due := v_due || FUNCTION_SET.create_schedules(p_now, v_created, p_creations);
    perform FUNCTION_SET.record_events(p_now, v_created, 'create', p_origin);
  end if;

  perform FUNCTION_SET.finish_schedules(p_now, v_created || v_changed);
  if v_changed <> '{}' and FUNCTION_SET.unpark(v_workflow_ids, v_changed) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  perform set_config('tickless.created', v_created::text, true);
  return json_build_object('created', v_created, 'due', v_due);
end $$;

-- Inserts schedules under these ids, and gives each its first execution. Returns the due times.
create function FUNCTION_SET.create_schedules(p_now timestamptz, p_ids bigint[], p_creations jsonb) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
  past record;
begin
  -- In key order, so that two batches with the same keys do not wait for each other in a ring.
  execute format('
    insert into tickless.schedules (id, created_at, updated_at, %1$s)
    select $1[place], $2, $2, %1$s
    from jsonb_array_elements($3) with ordinality created(item, place),
      jsonb_populate_record(null::tickless.schedules, item -> ''settings'')
    order by key, tenant_id, workspace_id, user_id, place', FUNCTION_SET.column_list(p_creations #> '{0,settings}'))
  using p_ids, p_now, p_creations;

  select FUNCTION_SET.point_at_occurrences(array_agg(p_ids[place]), array_agg((item ->> 'next')::float8), array_agg(0))
  into v_due
  from jsonb_array_elements(p_creations) with ordinality created(item, place) where item ->> 'next' is not null;

  for past in
    select p_ids[place] as id, item ->> 'if_past' as if_past
    from jsonb_array_elements(p_creations) with ordinality created(item, place) where item ->> 'if_past' is not null
  loop
    v_due := v_due || FUNCTION_SET.place_one_off(p_now, past.id, past.if_past);
  end loop;
  perform FUNCTION_SET.pass_on_traces(p_ids);
  return v_due;
end $$;

-- Settings come as JSON, keyed by column. Statements take their columns from it, so no function lists them.
create function FUNCTION_SET.column_list(p_settings jsonb) returns text language plpgsql immutable as $$
begin
  return (select string_agg(quote_ident(name), ', ') from jsonb_object_keys(p_settings) name);
end $$;

-- Gives the next execution of each one-off the trace of the request that asked for it.
create function FUNCTION_SET.pass_on_traces(p_ids bigint[]) returns void language plpgsql as $$
begin
  update tickless.executions e set traceparent = s.traceparent from tickless.schedules s
  where s.id = any(p_ids) and (s.traceparent is not null and s.once_at is not null) is true
    and e.id = s.next_execution_id;
end $$;

-- Gives a one-off the run at its new time. p_if_past is null unless that time has passed. Returns the due times.
create function FUNCTION_SET.place_one_off(p_now timestamptz, p_id bigint, p_if_past text) returns float8[]
language plpgsql as $$
declare
  s tickless.schedules;
begin
  select * into s from tickless.schedules where id = p_id;
  -- P2 allows one execution for each second, so a second that has a run gives way to the next.
  while exists (
    select from tickless.executions where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'
  ) loop
    update tickless.schedules set once_at = once_at + interval '1 second',
      calendar = calendar || jsonb_build_object('at', tickless.ms(once_at)::bigint + 1000)
    where id = s.id returning * into s;
  end loop;

  if p_if_past = 'skip' then
    perform FUNCTION_SET.record_missed(p_now, s, s.once_at, s.once_at, 1, 'Its time had passed, and if_past is "skip".', false);
  end if;
  return case
    when p_if_past = 'skip' or s.state <> 'active' then '{}'
    when s.once_at <= p_now and p_if_past = 'run' then FUNCTION_SET.run_past_one_off(p_now, s)
    else FUNCTION_SET.point_at_occurrences(array[s.id], array[tickless.ms(s.once_at)], array[0]) end;
end $$;

-- Makes a one-off whose time has passed due now, unless it is running or has succeeded. Returns the due times.
create function FUNCTION_SET.run_past_one_off(p_now timestamptz, s tickless.schedules) returns float8[]
language plpgsql as $$
begin
  update tickless.schedules set next_execution_id = replayed.id, next_run_at = p_now
  from unnest(FUNCTION_SET.replay_occurrences(p_now, s, 'schedule', array[s.once_at])) replayed(id)
  where schedules.id = s.id;
  return array[tickless.ms(p_now)];
end $$;

-- The caller holds the schedule's lock. Returns the new due times.
create function FUNCTION_SET.change_schedule(p_now timestamptz, c FUNCTION_SET.schedule_change, p_origin jsonb)
returns float8[] language plpgsql as $$
declare
  s tickless.schedules;
begin
  select * into s from tickless.schedules where id = c.id;
  perform FUNCTION_SET.expect_plan_holds(s, c);
  if s.id is null then
    return '{}';
  end if;
  return case c.action
    when 'edit' then FUNCTION_SET.edit_schedule(p_now, s, c, p_origin)
    when 'resume' then FUNCTION_SET.resume_schedule(p_now, s, c, p_origin)
    when 'delete' then FUNCTION_SET.delete_schedule(p_now, s, p_origin)
    else FUNCTION_SET.stop_schedule(p_now, s, c, p_origin) end;
end $$;

-- Fails the write as stale unless the schedule is still what the change was planned on.
create function FUNCTION_SET.expect_plan_holds(s tickless.schedules, c FUNCTION_SET.schedule_change) returns void
language plpgsql as $$
declare
  edited tickless.schedules;
begin
  -- Stops carry no revision: they hold whatever else has happened.
  if c.revision is not null and c.revision is distinct from s.revision then
    -- An edit may follow one that it has not seen, if it overwrites all that differs. Else racing edits would starve.
    edited := jsonb_populate_record(s, c.settings);
    perform tickless.expect(s.id is not null and s.finished_at is null
      and not FUNCTION_SET.changed_fields(s, edited) && c.relies_on
      and (c.retimed or s.calendar = edited.calendar)
      and (c.replan or (s.jitter_secs, s.max_runs) is not distinct from (edited.jitter_secs, edited.max_runs)),
      'the schedule');
  end if;
  -- P9: a claim does not change the revision, and new content that comes just after it would never be sent.
  if c.expects_unbegun then
    perform from tickless.executions where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'
      for update;
    perform tickless.expect(not FUNCTION_SET.has_begun(s.id, s.once_at, s.state, s.snooze_execution_id), 'the run');
  end if;
end $$;

-- Returns the new due times.
create function FUNCTION_SET.edit_schedule(
  p_now timestamptz, previous tickless.schedules, c FUNCTION_SET.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  s tickless.schedules := jsonb_populate_record(previous, c.settings);
  v_fields text[] := FUNCTION_SET.changed_fields(previous, s);
  v_due float8[];
begin
  if c.replan then
    perform FUNCTION_SET.leave_next_execution(p_now, previous, c);
  end if;
  if c.retimed then
    perform FUNCTION_SET.part_with_open_runs(p_now, previous, s);
  end if;
  v_due := FUNCTION_SET.update_open_runs(p_now, previous, s);
  perform FUNCTION_SET.save_settings(previous, c.settings);
  -- A declared schedule that has finished lives again when it gets a time ahead.
  update tickless.schedules set
    state = case when finished_at is not null and c.next is not null then 'active' else state end,
    finished_at = case when c.next is null then finished_at end,
    traceparent = case when c.retimed then c.traceparent else traceparent end,
    revision = revision + 1, updated_at = p_now
  where id = s.id returning * into s;

  if c.retimed and s.once_at is not null and (c.next is not null or c.if_past is not null) then
    v_due := v_due || FUNCTION_SET.place_one_off(p_now, s.id, c.if_past);
  elsif s.state = 'active' and c.next is not null then
    v_due := v_due || FUNCTION_SET.point_past_history(s.id, c.next);
  end if;
  if c.replan then
    perform FUNCTION_SET.pass_on_traces(array[s.id]);
  end if;
  perform FUNCTION_SET.record_events(p_now, array[s.id], 'update', p_origin,
    case when c.retimed and s.timing = previous.timing then v_fields || '{next_run_at}' else v_fields end);
  return v_due;
end $$;

-- The fields of the API in which two versions of a schedule differ.
create function FUNCTION_SET.changed_fields(a tickless.schedules, b tickless.schedules) returns text[]
language plpgsql as $$
declare
  v_content text[] := '{}';
begin
  if a.content <> b.content then
    begin
      v_content := FUNCTION_SET.differing_keys(a.content::jsonb, b.content::jsonb);
    -- P10: an edit is the way to mend content that is not JSON.
    exception when data_exception then
      v_content := '{params}';
    end;
  end if;
  return FUNCTION_SET.differing_keys(a.timing, b.timing) || v_content || FUNCTION_SET.differing_keys(
    to_jsonb(a) - '{timing,calendar,once_at,content}'::text[], to_jsonb(b) - '{timing,calendar,once_at,content}'::text[]);
end $$;

create function FUNCTION_SET.differing_keys(a jsonb, b jsonb) returns text[] language plpgsql immutable as $$
begin
  return array(
    select distinct name from unnest(array[a, b]) side, jsonb_object_keys(side) name
    where jsonb_typeof(side) = 'object' and a -> name is distinct from b -> name order by name);
end $$;

-- Takes a schedule off its next execution. A row that is already due stays, and so does a trace of those after it.
create function FUNCTION_SET.leave_next_execution(p_now timestamptz, s tickless.schedules, c FUNCTION_SET.schedule_change)
returns void language plpgsql as $$
declare
  e tickless.executions;
  v_owed float8[];
  v_runs integer := 0;
begin
  select * into e from tickless.executions where id = s.next_execution_id for update;
  if e.status = 'pending' and e.attempt = 0 and e.scheduled_for > p_now then
    delete from tickless.executions where id = e.id;
  elsif e.id is not null then
    v_runs := (c.action = 'edit' or e.attempt > 0)::integer;
    -- The schedule may have advanced since the caller listed what was owed.
    v_owed := array(select o from unnest(c.owed) o where o > tickless.ms(e.scheduled_for));
    if v_owed <> '{}' then
      perform FUNCTION_SET.record_missed(p_now, s, tickless.at(v_owed[1]), tickless.at(c.owed_until),
        c.owed_count - (cardinality(c.owed) - cardinality(v_owed)),
        'Not yet started when the schedule was stopped or its timing changed.');
    else
      perform tickless.expect(coalesce(c.owed_count = cardinality(c.owed), true), 'the next execution');
    end if;
  end if;
  update tickless.schedules
    set next_execution_id = null, next_run_at = null, withheld_at = null, run_count = run_count + v_runs
    where id = s.id;
end $$;

-- For an edit that gives a schedule other occurrences, after it has left its next execution.
create function FUNCTION_SET.part_with_open_runs(p_now timestamptz, previous tickless.schedules, s tickless.schedules)
returns void language plpgsql as $$
declare
  v_moved text[];
begin
  if previous.once_at is not null or s.once_at is not null then
    perform FUNCTION_SET.drop_snooze(previous);
  end if;
  -- A one-off that jitter or a limit still held back moves to its new time, instead of firing at both.
  with moved as (
    update tickless.executions set status = 'cancelled', due_at = null, parked = null, claim_token = null,
      finished_at = p_now, error = 'The schedule was given another time.'
    where schedule_id = s.id and scheduled_for = previous.once_at
      and (trigger = 'schedule' and status = 'pending' and attempt = 0 and (parked is not null or ready_at > p_now)) is true
    returning id)
  select array_agg(id) into v_moved from moved;
  perform FUNCTION_SET.refund_runs(v_moved);

  -- P9: the new content is for the new run. A one-off's may yet change before that, so its old run keeps a copy anyway.
  if previous.once_at is not null or s.content <> previous.content then
    update tickless.executions set content = previous.content
    where schedule_id = s.id and finished_at is null
      and (content is null and (attempt > 0 or trigger = 'schedule' and previous.once_at is not null)) is true;
  end if;
end $$;

-- Executions hold copies of their schedule's scope, priority and workflow. Returns the new due times.
create function FUNCTION_SET.update_open_runs(p_now timestamptz, previous tickless.schedules, s tickless.schedules)
returns float8[] language plpgsql as $$
declare
  v_is_due boolean := false;
begin
  if (s.tenant_id, s.workspace_id, s.user_id) is distinct from (previous.tenant_id, previous.workspace_id, previous.user_id) then
    v_is_due := FUNCTION_SET.give_up_places(p_now, s.id);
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

create function FUNCTION_SET.save_settings(previous tickless.schedules, p_settings jsonb) returns tickless.schedules
language plpgsql as $$
declare
  s tickless.schedules := jsonb_populate_record(previous, p_settings);
begin
  execute format('update tickless.schedules set (%1$s) = (select %1$s from (select ($1).*) edited) where id = $2',
    FUNCTION_SET.column_list(p_settings)) using s, s.id;
  return s;
end $$;

-- Points a schedule at an occurrence that the caller took to be after all on record. Returns the due times.
create function FUNCTION_SET.point_past_history(p_id bigint, p_next float8) returns float8[] language plpgsql as $$
begin
  -- P2: an advance or a claim may have come between the caller's read and the schedule's lock.
  perform tickless.expect(not exists (select from tickless.executions
    where schedule_id = p_id and scheduled_for >= tickless.at(p_next) and trigger <> 'manual'), 'the history');
  return FUNCTION_SET.point_at_occurrences(array[p_id], array[p_next], array[0]);
end $$;

-- Pauses or cancels. Returns the new due times.
create function FUNCTION_SET.stop_schedule(
  p_now timestamptz, s tickless.schedules, c FUNCTION_SET.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  v_state text := case c.action when 'pause' then 'paused' else 'cancelled' end;
  v_reason text := case c.action when 'pause' then p_origin ->> 'reason' end;
  v_is_news boolean := (s.state, s.paused_until, s.pause_reason)
    is distinct from (v_state, tickless.at(c.paused_until), v_reason);
begin
  if s.finished_at is not null then
    -- P5: it has ended since the caller read it, and may have left a manual run.
    perform FUNCTION_SET.stop_executions(p_now, s.id, v_state);
    return '{}';
  end if;
  perform FUNCTION_SET.leave_next_execution(p_now, s, c);
  update tickless.schedules set
    state = v_state, finished_at = case c.action when 'cancel' then p_now end,
    paused_until = tickless.at(c.paused_until), pause_reason = v_reason,
    revision = revision + 1, updated_at = case when v_is_news then p_now else updated_at end
  where id = s.id;
  -- The execution that it pointed at was never counted.
  perform FUNCTION_SET.refund_runs(array_remove(FUNCTION_SET.stop_executions(p_now, s.id, v_state), s.next_execution_id));
  if v_is_news then
    perform FUNCTION_SET.record_events(p_now, array[s.id], c.action, p_origin);
  end if;
  return array_remove(array[c.paused_until], null);
end $$;

-- P5. The first update waits for a claim in progress, so the second sees the row that the claim took.
-- Returns the executions that it cancelled.
create function FUNCTION_SET.stop_executions(p_now timestamptz, p_schedule_id bigint, p_state text) returns text[]
language plpgsql as $$
declare
  v_ids text[];
begin
  with cancelled as (
    update tickless.executions set
      status = 'cancelled', due_at = null, parked = null, claim_token = null, finished_at = p_now,
      error = concat_ws(' Before that: ', 'The schedule was ' || p_state || '.', error)
    where schedule_id = p_schedule_id and finished_at is null and (status = 'pending') is true
    returning id)
  select array_agg(id) into v_ids from cancelled;
  update tickless.executions set stopped = true where schedule_id = p_schedule_id and finished_at is null;
  return v_ids;
end $$;

-- Returns the new due times.
create function FUNCTION_SET.resume_schedule(
  p_now timestamptz, s tickless.schedules, c FUNCTION_SET.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  v_due float8[] := '{}';
  -- P9: an edit with if_past "skip" has said, during the pause, that it will not fire.
  v_was_passed_by boolean := s.state = 'paused' and exists (select from tickless.executions
    where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual' and (status = 'missed') is true);
begin
  if c.settings is not null then
    perform FUNCTION_SET.save_settings(s, c.settings);
  end if;
  update tickless.schedules set
    state = 'active', finished_at = null, paused_until = null, pause_reason = null,
    revision = revision + 1, updated_at = p_now
  where id = s.id returning * into s;
  update tickless.executions set stopped = false where schedule_id = s.id and finished_at is null and stopped;

  if c.next is not null then
    v_due := FUNCTION_SET.point_past_history(s.id, c.next);
  elsif s.once_at is not null and c.if_past is distinct from 'skip' and not v_was_passed_by then
    v_due := FUNCTION_SET.run_past_one_off(p_now, s);
  end if;
  perform FUNCTION_SET.pass_on_traces(array[s.id]);
  perform FUNCTION_SET.record_events(p_now, array[s.id], 'resume', p_origin);
  return v_due;
end $$;

-- Its executions go with it. Returns the new due times.
create function FUNCTION_SET.delete_schedule(p_now timestamptz, s tickless.schedules, p_origin jsonb) returns float8[]
language plpgsql as $$
declare
  v_is_due boolean := FUNCTION_SET.give_up_places(p_now, s.id);
begin
  perform FUNCTION_SET.record_events(p_now, array[s.id], 'delete', p_origin);
  delete from tickless.schedules where id = s.id;
  return array(select tickless.ms(p_now) where v_is_due);
end $$;
