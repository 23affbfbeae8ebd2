-- Creates, edits, pauses, resumes, cancels and deletes schedules, in one transaction for the whole batch. TypeScript
-- has read the schedules and worked out their occurrences beforehand. Under its locks the write checks that those reads
-- still hold, and otherwise fails as stale (tickless.expect), so that the caller reads and tries again.
--
-- The entry point takes the locks for all the helpers below it. A helper that returns float8[] returns the times at
-- which it made something due, which the caller must arm.

-- ScheduleChange in store/schedules/write.ts says what each member means.
create type FUNCTION_SET.schedule_change as (
  id bigint, action text, revision integer, relies_on text[], merge_content jsonb, expects_unbegun boolean,
  settings jsonb, replan boolean, retimed boolean, next float8, if_past text, traceparent text, pause jsonb,
  in_bulk boolean, expects_none_after float8, missed jsonb, owed float8[], owed_count integer, owed_until float8,
  as_of float8
);

-- Returns the new ids and the due times. It also leaves the ids in the setting tickless.created, because a later
-- statement of the same batch has no other way to learn them.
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
  v_freed_gates FUNCTION_SET.gate_key[] := FUNCTION_SET.gates_in_use_by(
    FUNCTION_SET.schedules_leaving_scope(p_changes));
  v_cancelled bigint[] := FUNCTION_SET.cancel_waiting(p_now, p_changes, p_origin);
  v_due float8[] := '{}';
  c FUNCTION_SET.schedule_change;
begin
  perform tickless.expect(
    (select count(*) from tickless.workflows where id = any(v_targets)) = cardinality(v_targets), 'a workflow');
  for c in
    select * from jsonb_populate_recordset(null::FUNCTION_SET.schedule_change, p_changes) where id <> all(v_cancelled)
  loop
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
  if v_freed_gates <> '{}' and FUNCTION_SET.make_gates_due(p_now, v_freed_gates) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  perform set_config('tickless.created', v_created::text, true);
  return json_build_object('created', v_created, 'due', v_due);
end $$;

-- Returns the schedules that these changes delete, or give another scope. Their running executions then stop counting
-- at the gates where they began, so those gates must be made due.
create function FUNCTION_SET.schedules_leaving_scope(p_changes jsonb) returns bigint[] language plpgsql as $$
begin
  return array(
    select c.id from jsonb_to_recordset(p_changes) c(id bigint, action text, settings jsonb)
    where c.action = 'delete' or c.settings is not null and (
      select (s.tenant_id, s.workspace_id, s.user_id)
        is distinct from (edited.tenant_id, edited.workspace_id, edited.user_id)
      from tickless.schedules s, jsonb_populate_record(s, c.settings) edited where s.id = c.id));
end $$;

-- Inserts schedules under the given ids, and gives each its first execution.
create function FUNCTION_SET.create_schedules(p_now timestamptz, p_ids bigint[], p_creations jsonb) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
  past record;
begin
  -- The rows are inserted in order of key, or two batches with the same keys could deadlock on the unique index.
  execute format('
    insert into tickless.schedules (id, created_at, updated_at, %1$s)
    select $1[ordinal], $2, $2, %1$s
    from jsonb_array_elements($3) with ordinality created(item, ordinal),
      jsonb_populate_record(null::tickless.schedules, item -> ''settings'')
    order by key, tenant_id, workspace_id, user_id, ordinal', FUNCTION_SET.column_list(p_creations #> '{0,settings}'))
  using p_ids, p_now, p_creations;

  select FUNCTION_SET.point_at_occurrences(array_agg(p_ids[ordinal]),
    array_agg((item ->> 'next')::float8), array_agg(0))
  into v_due
  from jsonb_array_elements(p_creations) with ordinality created(item, ordinal) where item ->> 'next' is not null;

  for past in
    select p_ids[ordinal] as id, item ->> 'if_past' as if_past
    from jsonb_array_elements(p_creations) with ordinality created(item, ordinal) where item ->> 'if_past' is not null
  loop
    v_due := v_due || FUNCTION_SET.plan_one_off(p_now, past.id, past.if_past);
  end loop;
  perform FUNCTION_SET.copy_traceparents(p_ids);
  return v_due;
end $$;

-- Lists the columns that a JSON object of settings names. The insert and the update take their columns from it, so a
-- new setting needs no change to any function.
create function FUNCTION_SET.column_list(p_settings jsonb) returns text language plpgsql immutable as $$
begin
  return (select string_agg(quote_ident(name), ', ') from jsonb_object_keys(p_settings) name);
end $$;

-- Copies the traceparent of the request that set each one-off's time to its next execution, so that the delivery joins
-- that request's trace.
create function FUNCTION_SET.copy_traceparents(p_ids bigint[]) returns void language plpgsql as $$
begin
  update tickless.executions e set traceparent = s.traceparent from tickless.schedules s
  where s.id = any(p_ids) and (s.traceparent is not null and s.once_at is not null) is true
    and e.id = s.next_execution_id;
end $$;

-- Writes the execution for a one-off's new time. p_if_past is null unless that time has passed.
create function FUNCTION_SET.plan_one_off(p_now timestamptz, p_id bigint, p_if_past text) returns float8[]
language plpgsql as $$
declare
  s tickless.schedules;
begin
  select * into s from tickless.schedules where id = p_id;
  -- A schedule can have only one execution for each second (P2). If an earlier run has this second, the one-off moves
  -- to the next free one, or it would never fire.
  while exists (
    select from tickless.executions where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'
  ) loop
    update tickless.schedules set once_at = once_at + interval '1 second',
      calendar = calendar || jsonb_build_object('at', tickless.ms(once_at)::bigint + 1000)
    where id = s.id returning * into s;
  end loop;

  if p_if_past = 'skip' then
    perform FUNCTION_SET.record_missed(p_now, s, s.once_at, s.once_at, 1,
      'Its time had passed, and if_past is "skip".', false);
  end if;
  return case
    when p_if_past = 'skip' or s.state <> 'active' then '{}'
    when s.once_at <= p_now and p_if_past = 'run' then FUNCTION_SET.run_past_one_off(p_now, s)
    else FUNCTION_SET.point_at_occurrences(array[s.id], array[tickless.ms(s.once_at)], array[0]) end;
end $$;

-- Makes a one-off whose time has passed due now, unless its run is still open or has succeeded.
create function FUNCTION_SET.run_past_one_off(p_now timestamptz, s tickless.schedules) returns float8[]
language plpgsql as $$
begin
  update tickless.schedules set next_execution_id = replayed.id, next_run_at = p_now
  from unnest(FUNCTION_SET.replay_occurrences(p_now, s, 'schedule', array[s.once_at])) replayed(id)
  where schedules.id = s.id;
  return array[tickless.ms(p_now)];
end $$;

-- Applies one change to one schedule. A change without a revision does nothing if the schedule has been deleted.
create function FUNCTION_SET.change_schedule(p_now timestamptz, c FUNCTION_SET.schedule_change, p_origin jsonb)
returns float8[] language plpgsql as $$
declare
  s tickless.schedules;
begin
  select * into s from tickless.schedules where id = c.id;
  if c.merge_content is not null and c.revision <> s.revision then
    c.settings := c.settings || jsonb_build_object('content',
      FUNCTION_SET.merge_content(s.content, c.settings ->> 'content', c.merge_content));
  end if;
  perform FUNCTION_SET.expect_unchanged(s, c);
  if s.id is null then
    return '{}';
  end if;
  return case c.action
    when 'edit' then FUNCTION_SET.edit_schedule(p_now, s, c, p_origin)
    when 'resume' then FUNCTION_SET.resume_schedule(p_now, s, c, p_origin)
    when 'delete' then FUNCTION_SET.delete_schedule(p_now, s, p_origin)
    when 'pause' then FUNCTION_SET.pause_schedule(p_now, s, c, p_origin)
    when 'cancel' then FUNCTION_SET.cancel_schedule(p_now, s, c, p_origin) end;
end $$;

-- Returns the stored content with the edited content's values for the fields that p_merge names. The type is json,
-- because jsonb would reorder the keys of the user's values. Fails as stale where only a fresh read can decide.
create function FUNCTION_SET.merge_content(p_stored text, p_edited text, p_merge jsonb) returns text
language plpgsql as $$
declare
  v_merged text;
begin
  begin
    select '{' || string_agg(format('%s:%s', to_json(name),
      case when p_merge -> 'fields' ? name then edited else coalesce(stored, edited) end), ',' order by ordinal) || '}'
    into v_merged
    from json_each(p_edited::json) with ordinality e(name, edited, ordinal)
      left join json_each(p_stored::json) s(name, stored) using (name);
  -- Stored content that is not valid JSON must not fail the edit that would mend it (P10).
  exception when data_exception then
    v_merged := null;
  end;
  perform tickless.expect(octet_length(v_merged) <= (p_merge ->> 'max_bytes')::integer, 'the content');
  return v_merged;
end $$;

-- Fails the write as stale unless the schedule is still as it was when the change was planned.
create function FUNCTION_SET.expect_unchanged(s tickless.schedules, c FUNCTION_SET.schedule_change) returns void
language plpgsql as $$
declare
  edited tickless.schedules;
begin
  -- A stop carries no revision, because it must take effect whatever else has happened to the schedule.
  if c.revision is not null and c.revision is distinct from s.revision then
    -- An edit may follow another that it has not seen, provided that nothing it relies on has changed. Otherwise many
    -- edits racing on one schedule would keep making each other stale.
    edited := jsonb_populate_record(s, c.settings);
    perform tickless.expect(s.id is not null and s.finished_at is null
      and not FUNCTION_SET.changed_fields(s, edited) && c.relies_on
      and (c.retimed or s.calendar = edited.calendar)
      -- A new timing is written with the skips and moves that were read, and would undo one that was made since.
      and s.calendar -> 'exceptions' is not distinct from edited.calendar -> 'exceptions'
      and (c.replan or (s.jitter_secs, s.max_runs) is not distinct from (edited.jitter_secs, edited.max_runs)),
      'the schedule');
  end if;
  -- A claim does not change the revision, so the run is checked separately. Otherwise new content could be accepted
  -- just after the claim, and never be sent (P9).
  if c.expects_unbegun then
    perform from tickless.executions where schedule_id = s.id and scheduled_for = s.once_at and trigger <> 'manual'
      for update;
    perform tickless.expect(not FUNCTION_SET.has_begun(s.id, s.once_at, s.state, s.snooze_execution_id), 'the run');
  end if;
end $$;

-- Stores a schedule's new settings, and brings its open executions and its next occurrence into line with them.
create function FUNCTION_SET.edit_schedule(
  p_now timestamptz, previous tickless.schedules, c FUNCTION_SET.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  s tickless.schedules := jsonb_populate_record(previous, c.settings);
  v_fields text[] := FUNCTION_SET.changed_fields(previous, s);
  v_due float8[];
begin
  if c.replan then
    perform FUNCTION_SET.detach_next_execution(p_now, previous, c);
  end if;
  -- A run that has begun since the caller's read may have served the date on which the new timing would fire next.
  if c.expects_none_after is not null then
    perform tickless.expect(not exists (select from tickless.executions
      where schedule_id = s.id and scheduled_for > tickless.at(c.expects_none_after)
        and (trigger <> 'manual' and status <> 'missed') is true), 'the history');
  end if;
  if c.retimed then
    perform FUNCTION_SET.close_old_timing(p_now, previous, s);
  end if;
  v_due := FUNCTION_SET.copy_settings_to_executions(p_now, previous, s);
  perform FUNCTION_SET.save_settings(previous, c.settings);
  -- A schedule that an app declares becomes active again if it had finished and now gets a time in the future.
  update tickless.schedules set
    state = case when finished_at is not null and c.next is not null then 'active' else state end,
    finished_at = case when c.next is null then finished_at end,
    traceparent = case when c.retimed then c.traceparent else traceparent end,
    planned_at_pause = case when c.retimed is not true then planned_at_pause end,
    revision = revision + 1, updated_at = p_now
  where id = s.id returning * into s;
  -- The answer to the edit warns of these missed runs, so they raise no alert.
  perform FUNCTION_SET.record_missed_spans(p_now, s, c.missed, 'An edit of its timing moved it into the past.', false);

  if c.retimed and s.once_at is not null and (c.next is not null or c.if_past is not null) then
    v_due := v_due || FUNCTION_SET.plan_one_off(p_now, s.id, c.if_past);
  elsif s.state = 'active' and c.next is not null then
    v_due := v_due || FUNCTION_SET.point_at_new_occurrence(s.id, c.next);
  end if;
  if c.replan then
    perform FUNCTION_SET.copy_traceparents(array[s.id]);
  end if;
  perform FUNCTION_SET.record_events(p_now, array[s.id], 'update', p_origin,
    case when c.retimed and s.timing = previous.timing then v_fields || '{next_run_at}' else v_fields end);
  return v_due;
end $$;

-- Records each of a list of spans (Span in calendar/exceptions.ts) as missed.
create function FUNCTION_SET.record_missed_spans(
  p_now timestamptz, s tickless.schedules, p_spans jsonb, p_error text, p_alerts boolean
) returns void language plpgsql as $$
begin
  perform FUNCTION_SET.record_missed(p_now, s, tickless.at(span.first), tickless.at(span.last), span.count, p_error,
    p_alerts)
  from jsonb_to_recordset(p_spans) span(first float8, last float8, count integer);
end $$;

-- Lists the fields in which two versions of a schedule differ, under their names in the API.
create function FUNCTION_SET.changed_fields(a tickless.schedules, b tickless.schedules) returns text[]
language plpgsql as $$
declare
  v_content text[] := '{}';
begin
  if a.content <> b.content then
    begin
      v_content := FUNCTION_SET.differing_keys(a.content::jsonb, b.content::jsonb);
    -- Stored content that is not valid JSON must not fail the edit, because an edit is the only way to mend it (P10).
    exception when data_exception then
      v_content := '{params}';
    end;
  end if;
  a.max_retries := FUNCTION_SET.max_retries_of(a.max_retries, a.automatic_retries);
  b.max_retries := FUNCTION_SET.max_retries_of(b.max_retries, b.automatic_retries);
  return FUNCTION_SET.differing_keys(a.timing, b.timing) || v_content || FUNCTION_SET.differing_keys(
    to_jsonb(a) - '{automatic_retries,timing,calendar,once_at,content}'::text[],
    to_jsonb(b) - '{automatic_retries,timing,calendar,once_at,content}'::text[]);
end $$;

-- Lists the top-level keys whose values differ between two JSON objects.
create function FUNCTION_SET.differing_keys(a jsonb, b jsonb) returns text[] language plpgsql immutable as $$
begin
  return array(
    select distinct name from unnest(array[a, b]) side, jsonb_object_keys(side) name
    where jsonb_typeof(side) = 'object' and a -> name is distinct from b -> name order by name);
end $$;

-- Makes a schedule stop pointing at its next execution. That execution is deleted if its time has not come. Otherwise
-- it stays, and the occurrences that have fallen due after it (c.owed) are recorded as missed, so that none vanishes
-- without a record (P1).
create function FUNCTION_SET.detach_next_execution(
  p_now timestamptz, s tickless.schedules, c FUNCTION_SET.schedule_change
) returns void language plpgsql as $$
declare
  e tickless.executions;
  v_overdue float8[];
  v_runs integer := 0;
begin
  select * into e from tickless.executions where id = s.next_execution_id for update;
  if e.status = 'pending' and e.attempt = 0 and e.scheduled_for > coalesce(tickless.at(c.as_of), p_now) then
    delete from tickless.executions where id = e.id;
  elsif e.id is not null then
    v_runs := (c.action <> 'cancel' or e.attempt > 0)::integer;
    -- The schedule may have advanced since the caller listed the overdue occurrences, so some may have a row by now.
    v_overdue := array(select o from unnest(c.owed) o where o > tickless.ms(e.scheduled_for));
    if v_overdue <> '{}' then
      perform FUNCTION_SET.record_missed(p_now, s, tickless.at(v_overdue[1]), tickless.at(c.owed_until),
        c.owed_count - (cardinality(c.owed) - cardinality(v_overdue)),
        'Not yet started when the schedule was stopped or its timing changed.');
    else
      perform tickless.expect(coalesce(c.owed_count = cardinality(c.owed), true), 'the next execution');
    end if;
  end if;
  update tickless.schedules
    set next_execution_id = null, next_run_at = null, withheld_at = null, run_count = run_count + v_runs
    where id = s.id;
end $$;

-- Deals with the runs that are still open under the old timing, when an edit gives a schedule other occurrences. It
-- must be called after detach_next_execution.
create function FUNCTION_SET.close_old_timing(p_now timestamptz, previous tickless.schedules, s tickless.schedules)
returns void language plpgsql as $$
begin
  if previous.once_at is not null or s.once_at is not null then
    perform FUNCTION_SET.drop_snooze(previous);
  end if;
  if previous.once_at is not null then
    perform FUNCTION_SET.outdate_runs(p_now, previous);
  end if;

  -- The new content is meant for the new run, so runs under the old timing keep a copy of the old content (P9). A
  -- one-off's old run gets a copy even if the content is unchanged, because a later edit could still change it.
  if previous.once_at is not null or s.content <> previous.content then
    update tickless.executions set content = previous.content
    where schedule_id = s.id and finished_at is null
      and (content is null and (attempt > 0 or trigger = 'schedule' and previous.once_at is not null)) is true;
  end if;
end $$;

-- Executions hold copies of their schedule's scope, priority and workflow. This brings them up to date after an edit.
create function FUNCTION_SET.copy_settings_to_executions(
  p_now timestamptz, previous tickless.schedules, s tickless.schedules
) returns float8[] language plpgsql as $$
declare
  v_is_due boolean := false;
begin
  if (s.tenant_id, s.workspace_id, s.user_id)
    is distinct from (previous.tenant_id, previous.workspace_id, previous.user_id) then
    -- The history moves to the new scope too, or keys of the old scope could still read it.
    update tickless.executions set tenant_id = s.tenant_id, workspace_id = s.workspace_id, user_id = s.user_id
      where schedule_id = s.id;
    update tickless.events set tenant_id = s.tenant_id, workspace_id = s.workspace_id, user_id = s.user_id
      where schedule_id = s.id;
    update tickless.executions set parked = null, due_at = ready_at
      where schedule_id = s.id and finished_at is null and (parked in ('rate', 'scope')) is true;
    v_is_due := found;
  end if;
  if s.priority <> previous.priority then
    update tickless.executions set priority = s.priority where schedule_id = s.id and finished_at is null;
  end if;
  if s.workflow_id <> previous.workflow_id then
    -- The old workflow's limits no longer apply, so parked executions become due and are checked against the new one's.
    -- Those that the schedule's pause holds stay held (P5).
    update tickless.executions set
      workflow_id = s.workflow_id, parked = case when parked = 'paused' then parked end, claim_token = null,
      due_at = case when parked = 'paused' or parked is null and claim_token is null then due_at else ready_at end
    where schedule_id = s.id and finished_at is null and (status = 'pending') is true;
    v_is_due := v_is_due or exists (select from tickless.executions
      where schedule_id = s.id and finished_at is null and (due_at <= p_now) is true);
  end if;
  return array(select tickless.ms(p_now) where v_is_due);
end $$;

-- Writes the columns that p_settings names, and returns the schedule with those settings.
create function FUNCTION_SET.save_settings(previous tickless.schedules, p_settings jsonb) returns tickless.schedules
language plpgsql as $$
declare
  s tickless.schedules := jsonb_populate_record(previous, p_settings);
begin
  execute format('update tickless.schedules set (%1$s) = (select %1$s from (select ($1).*) edited) where id = $2',
    FUNCTION_SET.column_list(p_settings)) using s, s.id;
  return s;
end $$;

-- Points a schedule at p_next, and fails as stale unless that is later than every occurrence on record.
create function FUNCTION_SET.point_at_new_occurrence(p_id bigint, p_next float8) returns float8[] language plpgsql as $$
begin
  -- An advance or a claim may have come between the caller's read and the lock. Without this check, an occurrence could
  -- fire twice (P2).
  perform tickless.expect(not exists (select from tickless.executions
    where schedule_id = p_id and scheduled_for >= tickless.at(p_next) and trigger <> 'manual'), 'the history');
  return FUNCTION_SET.point_at_occurrences(array[p_id], array[p_next], array[0]);
end $$;

-- Pauses a schedule, and holds its open executions. What a second pause leaves out stays as the first one set it, and a
-- bulk pause leaves a schedule's own pause as it is. A pause that changes nothing records no event.
create function FUNCTION_SET.pause_schedule(
  p_now timestamptz, s tickless.schedules, c FUNCTION_SET.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  v_was_paused boolean := s.state = 'paused';
  -- An end that has passed is not kept, or the engine would undo this pause at once (P5).
  v_until timestamptz := case when v_was_paused and s.paused_until > p_now then s.paused_until end;
  v_reason text := case when v_was_paused then s.pause_reason end;
  v_is_own boolean := v_was_paused and s.has_own_pause;
  v_planned timestamptz := (select scheduled_for from tickless.executions where id = s.next_execution_id);
  v_has_changed boolean;
begin
  if s.finished_at is not null then
    -- The schedule has finished since the caller read it. No resume will come, so a manual run is cancelled (P5).
    perform FUNCTION_SET.cancel_executions(p_now, s.id, 'paused');
    return '{}';
  end if;
  if not (v_is_own and c.in_bulk is true) then
    v_is_own := c.in_bulk is not true;
    v_until := case when c.pause ? 'until' then tickless.at((c.pause ->> 'until')::float8) else v_until end;
    v_reason := case when c.pause ? 'reason' then c.pause ->> 'reason' else v_reason end;
  end if;
  v_has_changed := (s.state, s.paused_until, s.pause_reason, s.has_own_pause)
    is distinct from ('paused', v_until, v_reason, v_is_own);

  perform FUNCTION_SET.detach_next_execution(p_now, s, c);
  update tickless.schedules set
    state = 'paused', paused_until = v_until, pause_reason = v_reason, has_own_pause = v_is_own,
    planned_at_pause = case when v_was_paused then planned_at_pause else v_planned end,
    revision = revision + 1, updated_at = case when v_has_changed then p_now else updated_at end
  where id = s.id;
  perform FUNCTION_SET.hold_executions(array[s.id]);
  if v_has_changed then
    perform FUNCTION_SET.record_events(p_now, array[s.id], 'pause', p_origin);
  end if;
  return array_remove(array[tickless.ms(v_until)], null);
end $$;

-- In a write of nothing but cancels, this does at once what cancel_schedule would do for each schedule whose only open
-- execution is still ahead. That is nearly all of them, and one by one they take three times as long. Returns their ids.
create function FUNCTION_SET.cancel_waiting(p_now timestamptz, p_changes jsonb, p_origin jsonb) returns bigint[]
language plpgsql as $$
declare
  v_ids bigint[];
begin
  if jsonb_array_length(p_changes) < 2 or p_changes @? '$[*] ? (@.action != "cancel")' then
    return '{}';
  end if;
  with deleted as (
    delete from tickless.executions where (status = 'pending' and attempt = 0) is true and id = any(array(
      select e.id from jsonb_to_recordset(p_changes) c(id bigint, revision integer, as_of float8),
        lateral (select * from tickless.schedules where id = c.id offset 0) s,
        lateral (
          select min(id) as id, min(scheduled_for) as scheduled_for, count(*) as open_count from tickless.executions
          where schedule_id = s.id and finished_at is null) e
      where e.open_count = 1 and e.id = s.next_execution_id and e.scheduled_for > coalesce(tickless.at(c.as_of), p_now)
        and coalesce(c.revision, s.revision) = s.revision))
    returning schedule_id)
  select coalesce(array_agg(schedule_id), '{}') into v_ids from deleted;
  update tickless.schedules set
    state = 'cancelled', finished_at = p_now, paused_until = null, pause_reason = null, has_own_pause = false,
    next_execution_id = null, next_run_at = null, withheld_at = null, revision = revision + 1, updated_at = p_now
  where id = any(v_ids);
  perform FUNCTION_SET.record_events(p_now, v_ids, 'cancel', p_origin);
  return v_ids;
end $$;

-- Cancels a schedule and its pending executions.
create function FUNCTION_SET.cancel_schedule(
  p_now timestamptz, s tickless.schedules, c FUNCTION_SET.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
begin
  if s.finished_at is not null then
    -- The schedule has finished since the caller read it, but it may still have a manual run, which must stop too (P5).
    perform FUNCTION_SET.cancel_executions(p_now, s.id, 'cancelled');
    return '{}';
  end if;
  perform FUNCTION_SET.detach_next_execution(p_now, s, c);
  update tickless.schedules set
    state = 'cancelled', finished_at = p_now, paused_until = null, pause_reason = null, has_own_pause = false,
    revision = revision + 1, updated_at = p_now
  where id = s.id;
  -- The execution that the schedule pointed at has not been counted towards max_runs, so it gets no refund.
  perform FUNCTION_SET.refund_runs(
    array_remove(FUNCTION_SET.cancel_executions(p_now, s.id, 'cancelled'), s.next_execution_id));
  perform FUNCTION_SET.record_events(p_now, array[s.id], 'cancel', p_origin);
  return '{}';
end $$;

-- Cancels a schedule's pending executions and returns their ids. It marks the other open ones as stopped, so that they
-- are not retried (P5). The first update waits for a claim in progress, so the second sees the row that the claim took.
create function FUNCTION_SET.cancel_executions(p_now timestamptz, p_schedule_id bigint, p_state text) returns text[]
language plpgsql as $$
declare
  v_ids text[] := FUNCTION_SET.cancel_pending(p_now,
    array(select id from tickless.executions where schedule_id = p_schedule_id and finished_at is null),
    'The schedule was ' || p_state || '.');
begin
  update tickless.executions set stopped = true where schedule_id = p_schedule_id and finished_at is null;
  return v_ids;
end $$;

-- Cancels those of the executions that are pending, and returns their ids. A retry keeps the error of its last attempt.
create function FUNCTION_SET.cancel_pending(p_now timestamptz, p_ids text[], p_reason text) returns text[]
language plpgsql as $$
declare
  v_ids text[];
begin
  with cancelled as (
    update tickless.executions set
      status = 'cancelled', due_at = null, parked = null, claim_token = null, finished_at = p_now,
      error = concat_ws(' Before that: ', p_reason, error)
    where id = any(p_ids collate "C") and (status = 'pending') is true
    returning id)
  select array_agg(id) into v_ids from cancelled;
  return v_ids;
end $$;

-- Makes a schedule active again, and releases what its pause held. A one-off whose time has passed runs now, unless it
-- has its run already, or if_past says to skip it.
create function FUNCTION_SET.resume_schedule(
  p_now timestamptz, s tickless.schedules, c FUNCTION_SET.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  v_has_its_run boolean := s.state = 'paused' and FUNCTION_SET.has_its_run(s);
  v_due float8[] := FUNCTION_SET.release_held_executions(p_now, s.id);
begin
  if c.settings is not null then
    perform FUNCTION_SET.save_settings(s, c.settings);
  end if;
  update tickless.schedules set
    state = 'active', finished_at = null, paused_until = null, pause_reason = null, has_own_pause = false,
    revision = revision + 1, updated_at = p_now
  where id = s.id returning * into s;
  perform FUNCTION_SET.record_missed_spans(p_now, s, c.missed, 'Its app did not declare it at that time.', true);

  if c.next is not null then
    v_due := v_due || FUNCTION_SET.point_at_new_occurrence(s.id, c.next);
  elsif s.once_at is not null and c.if_past is distinct from 'skip' and not v_has_its_run then
    v_due := v_due || FUNCTION_SET.run_past_one_off(p_now, s);
  end if;
  perform FUNCTION_SET.copy_traceparents(array[s.id]);
  perform FUNCTION_SET.record_events(p_now, array[s.id], 'resume', p_origin);
  return v_due;
end $$;

-- Deletes a schedule, and its executions with it.
create function FUNCTION_SET.delete_schedule(p_now timestamptz, s tickless.schedules, p_origin jsonb) returns float8[]
language plpgsql as $$
begin
  perform FUNCTION_SET.record_events(p_now, array[s.id], 'delete', p_origin);
  delete from tickless.schedules where id = s.id;
  return '{}';
end $$;
