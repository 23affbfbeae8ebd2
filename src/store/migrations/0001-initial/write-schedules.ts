import { BY_INDEX_ONLY } from "./function-settings.js";

const SETTINGS = `workflow_id, key, label, tenant_id, workspace_id, user_id, timing, calendar, once_at, content, priority,
  max_retries, retry_delay_secs, overlap, catch_up, expires_after_secs, jitter_secs, max_runs`;

/** What callers do to schedules. Each step runs under the locks that write_schedules took in an earlier statement. */
export const writeSchedules: string[] = [
  `create type tickless.schedule_change as (
    id bigint, revision integer, action text, settings jsonb, replan boolean, next float8,
    owed float8[], owed_count integer, owed_until float8
  )`,

  // Takes a schedule off its next execution. A row that is already due stays, and so does a trace of those after it.
  `create function tickless.leave_next_execution(p_now timestamptz, s tickless.schedules, c tickless.schedule_change)
  returns void language plpgsql as $$
  declare
    e tickless.executions;
    v_owed float8[];
    v_runs integer := 0;
  begin
    select * into e from tickless.executions where id = s.next_execution_id for update;
    if not found then
      return;
    elsif e.status = 'pending' and e.attempt = 0 and e.scheduled_for > p_now then
      delete from tickless.executions where id = e.id;
    else
      v_runs := (c.action = 'edit' or e.attempt > 0)::integer;
      -- The schedule may have advanced since the caller listed what was owed.
      v_owed := array(select o from unnest(c.owed) o where o > tickless.ms(e.scheduled_for));
      if v_owed <> '{}' then
        perform tickless.record_missed(p_now, s, tickless.at(v_owed[1]), tickless.at(c.owed_until),
          c.owed_count - (cardinality(c.owed) - cardinality(v_owed)),
          'Not yet started when the schedule was stopped or its timing changed.');
      else
        perform tickless.expect(coalesce(c.owed_count = cardinality(c.owed), true), 'the next execution');
      end if;
    end if;
    update tickless.schedules set next_execution_id = null, next_run_at = null, run_count = run_count + v_runs
      where id = s.id;
  end $$`,

  // P5. The first update waits for a claim in progress, so the second sees the row that the claim took.
  `create function tickless.stop_executions(p_now timestamptz, p_schedule_id bigint, p_state text) returns void
  language plpgsql as $$
  begin
    update tickless.executions set
      status = 'cancelled', due_at = null, parked = null, claim_token = null, finished_at = p_now,
      error = concat_ws(' Before that: ', 'The schedule was ' || p_state || '.', error)
    where schedule_id = p_schedule_id and finished_at is null and (status = 'pending') is true;
    update tickless.executions set stopped = true where schedule_id = p_schedule_id and finished_at is null;
  end $$`,

  // Returns whether an execution became due.
  `create function tickless.edit_schedule(p_now timestamptz, previous tickless.schedules, p_settings jsonb) returns boolean
  language plpgsql as $$
  declare
    s tickless.schedules := jsonb_populate_record(previous, p_settings);
  begin
    update tickless.schedules set (${SETTINGS}) = (select ${SETTINGS} from (select s.*) edited) where id = s.id;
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
  end $$`,

  // Returns the new due times.
  `create function tickless.change_schedule(p_now timestamptz, c tickless.schedule_change) returns float8[]
  language plpgsql as $$
  declare
    s tickless.schedules;
    v_state text;
    v_due float8[] := '{}';
  begin
    select * into s from tickless.schedules where id = c.id;
    -- Stops carry no revision: they hold whatever else has happened.
    perform tickless.expect(c.revision is null or c.revision = s.revision, 'the schedule');
    if c.action = 'delete' then
      delete from tickless.schedules where id = c.id;
      return v_due;
    elsif s.id is null or c.action in ('pause', 'cancel') and s.finished_at is not null then
      return v_due;
    end if;

    if c.replan then
      perform tickless.leave_next_execution(p_now, s, c);
    end if;
    if c.settings is not null and tickless.edit_schedule(p_now, s, c.settings) then
      v_due := v_due || tickless.ms(p_now);
    end if;
    v_state := case when c.action = 'pause' then 'paused' when c.action = 'cancel' then 'cancelled'
      when c.action = 'resume' or c.next is not null and s.finished_at is not null then 'active' else s.state end;
    update tickless.schedules set
      state = v_state, revision = revision + 1,
      updated_at = case when v_state = state and c.settings is null then updated_at else p_now end,
      finished_at = case when v_state not in ('active', 'paused') then coalesce(finished_at, p_now) end
    where id = c.id returning * into s;

    if c.action in ('pause', 'cancel') then
      perform tickless.stop_executions(p_now, s.id, v_state);
    elsif c.action = 'resume' then
      update tickless.executions set stopped = false where schedule_id = s.id and finished_at is null and stopped;
    end if;

    if v_state = 'active' and c.next is not null then
      -- P2: an advance or a claim may have come between the caller's read and this lock.
      perform tickless.expect(not exists (select from tickless.executions
        where schedule_id = s.id and scheduled_for >= tickless.at(c.next) and trigger <> 'manual'), 'the history');
      v_due := v_due || tickless.point_at_occurrences(array[s.id], array[c.next], array[0]);
    elsif c.action = 'resume' and s.once_at is not null then
      update tickless.schedules set next_execution_id = replayed.id, next_run_at = p_now
      from unnest(tickless.replay_occurrences(p_now, s, 'schedule', array[s.once_at])) replayed(id)
      where schedules.id = s.id;
      v_due := v_due || tickless.ms(p_now);
    end if;
    return v_due;
  end $$`,

  // All or none. Leaves the new ids in the setting tickless.created, for a read later in the same batch.
  `create function tickless.write_schedules(p_now timestamptz, p_creates jsonb, p_changes jsonb) returns json
  language plpgsql ${BY_INDEX_ONLY} as $$
  declare
    v_changed bigint[] := array(select (change ->> 'id')::bigint from jsonb_array_elements(p_changes) change);
    v_targets text[] := array(
      select item ->> 'workflow_id' from jsonb_array_elements(p_creates) item
      union select change #>> '{settings,workflow_id}' from jsonb_array_elements(p_changes) change
        where change #>> '{settings,workflow_id}' is not null);
    v_workflow_ids text[] := tickless.lock_schedules(v_changed, v_targets || array(
      select distinct workflow_id from tickless.executions where schedule_id = any(v_changed) and finished_at is null));
    v_created bigint[] := array(
      select nextval('tickless.schedules_id_seq') from generate_series(1, jsonb_array_length(p_creates)));
    v_due float8[] := '{}';
    c tickless.schedule_change;
  begin
    perform tickless.expect(
      (select count(*) from tickless.workflows where id = any(v_targets)) = cardinality(v_targets), 'a workflow');

    for c in select * from jsonb_populate_recordset(null::tickless.schedule_change, p_changes) loop
      v_due := v_due || tickless.change_schedule(p_now, c);
    end loop;

    -- In key order, so that two batches with the same keys do not wait for each other in a ring.
    insert into tickless.schedules (id, app, is_alert, state, ${SETTINGS}, created_at, updated_at)
    select v_created[place], app, is_alert, state, ${SETTINGS}, p_now, p_now
    from jsonb_array_elements(p_creates) with ordinality created(item, place),
      jsonb_populate_record(null::tickless.schedules, item)
    order by key, tenant_id, workspace_id, user_id, place;
    select v_due || tickless.point_at_occurrences(
        array_agg(v_created[place]), array_agg((item ->> 'next')::float8), array_agg(0)) into v_due
    from jsonb_array_elements(p_creates) with ordinality created(item, place) where item ->> 'next' is not null;

    perform tickless.finish_schedules(p_now, v_created || v_changed);
    if v_changed <> '{}' and tickless.unpark(v_workflow_ids, v_changed) then
      v_due := v_due || tickless.ms(p_now);
    end if;
    perform set_config('tickless.created', v_created::text, true);
    return json_build_object('created', v_created, 'due', v_due);
  end $$`,
];
