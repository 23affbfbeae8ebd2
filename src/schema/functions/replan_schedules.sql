-- After a calendar of working days is edited, the schedules that use it are planned again, a page at a time and in
-- order of id. TypeScript works out their new occurrences, and this file writes them.

-- A replan is what the edit changes in one schedule. `calendar` is null if that column stays as it is.
create type FUNCTION_SET.replan as (
  id bigint, revision integer, execution_id text collate "C", calendar jsonb, moves boolean, next float8,
  missed float8[]
);

-- Writes the page of schedules after id p_from and up to p_to, which is null on the last page. A schedule that has
-- changed since it was read, or whose next execution has been claimed, is left for a later pass. That pass starts at
-- the lowest such id; p_busy is the lowest that the caller has itself left out. Returns the new due times, and whether
-- the edit has now reached every schedule.
create function FUNCTION_SET.replan_schedules(
  p_now timestamptz, p_calendar_id text, p_revision integer, p_from bigint, p_to bigint, p_busy bigint, p_plans jsonb
) returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_plans FUNCTION_SET.replan[] := array(select p from jsonb_populate_recordset(null::FUNCTION_SET.replan, p_plans) p);
  v_ids bigint[] := array(select id from unnest(v_plans));
  v_due float8[];
begin
  perform from tickless.calendars where id = p_calendar_id and revision = p_revision and replanned_to = p_from
    for no key update;
  perform tickless.expect(found, 'the calendar');
  perform FUNCTION_SET.lock_schedules(v_ids, '{}');
  perform from tickless.executions where id = any(array(select execution_id from unnest(v_plans)))
    order by id for update;
  v_plans := array(
    select p from unnest(v_plans) p join tickless.schedules s on s.id = p.id
    where s.revision = p.revision and s.next_execution_id is not distinct from p.execution_id and not exists (
      select from tickless.executions e where e.id = p.execution_id and (e.attempt > 0 or e.claim_token is not null)));
  v_due := FUNCTION_SET.apply_replans(p_now, v_plans);

  p_busy := least(p_busy,
    (select min(id) from (select unnest(v_ids) except select id from unnest(v_plans)) passed(id)));
  update tickless.calendars set
    replanned_to = coalesce(p_to, least(revisit_from, p_busy) - 1),
    revisit_from = case when p_to is not null then least(revisit_from, p_busy) end
  where id = p_calendar_id;
  return json_build_object('due', v_due,
    'is_done', (select replanned_to is null from tickless.calendars where id = p_calendar_id));
end $$;

-- Applies the plans, and returns the new due times. The caller must hold the locks of these schedules and of their next
-- executions.
create function FUNCTION_SET.apply_replans(p_now timestamptz, p_plans FUNCTION_SET.replan[]) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
begin
  -- The revision goes up, so that an edit or a resume that was planned under the earlier working days fails as stale.
  update tickless.schedules s set
    revision = s.revision + 1, calendar = coalesce(p.calendar, s.calendar),
    once_at = coalesce(tickless.at((p.calendar ->> 'at')::float8), s.once_at)
  from unnest(p_plans) p where s.id = p.id;
  delete from tickless.executions where id = any(array(select execution_id from unnest(p_plans) where moves));

  -- If an occurrence moves onto an instant that already has a row, nothing is recorded: the two count as one.
  perform FUNCTION_SET.record_missed(p_now, s, tickless.at(moved), tickless.at(moved), 1,
    'An edit of its calendar moved it into the past.')
  from unnest(p_plans) p, unnest(p.missed) moved, tickless.schedules s where s.id = p.id;

  select FUNCTION_SET.point_at_occurrences(array_agg(id), array_agg(next), array_agg(0)) into v_due
  from unnest(p_plans) where moves;
  perform FUNCTION_SET.finish_schedules(p_now, array(select id from unnest(p_plans) where moves and next is null));
  return v_due;
end $$;
