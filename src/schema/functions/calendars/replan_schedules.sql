-- Writes one page of a calendar edit's pass over its schedules. A schedule that has changed since it was read is left
-- for a later pass. Returns the new due times, and whether the edit has reached them all. p_to is null on the last page.
create function tickless_v2.replan_schedules(
  p_now timestamptz, p_calendar_id text, p_revision integer, p_from bigint, p_to bigint, p_busy bigint, p_plans jsonb
) returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_plans tickless_v2.replan[] := array(select p from jsonb_populate_recordset(null::tickless_v2.replan, p_plans) p);
  v_ids bigint[] := array(select id from unnest(v_plans));
  v_due float8[];
begin
  perform from tickless.calendars where id = p_calendar_id and revision = p_revision and replanned_to = p_from
    for no key update;
  perform tickless.expect(found, 'the calendar');
  perform tickless_v2.lock_schedules(v_ids, '{}');
  perform from tickless.executions where id = any(array(select execution_id from unnest(v_plans))) order by id for update;
  v_plans := array(
    select p from unnest(v_plans) p join tickless.schedules s on s.id = p.id
    where s.revision = p.revision and s.next_execution_id is not distinct from p.execution_id and not exists (
      select from tickless.executions e where e.id = p.execution_id and (e.attempt > 0 or e.claim_token is not null)));
  v_due := tickless_v2.apply_replans(p_now, v_plans);

  p_busy := least(p_busy, (select min(id) from (select unnest(v_ids) except select id from unnest(v_plans)) passed(id)));
  update tickless.calendars set
    replanned_to = coalesce(p_to, least(revisit_from, p_busy) - 1),
    revisit_from = case when p_to is not null then least(revisit_from, p_busy) end
  where id = p_calendar_id;
  return json_build_object('due', v_due,
    'is_done', (select replanned_to is null from tickless.calendars where id = p_calendar_id));
end $$;
