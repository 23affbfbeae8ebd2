-- All or none. Leaves the new ids in the setting tickless.created, for a read later in the same batch.
create function tickless_v2.write_schedules(p_now timestamptz, p_creations jsonb, p_changes jsonb, p_origin jsonb)
returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off
set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_changed bigint[] := array(select (change ->> 'id')::bigint from jsonb_array_elements(p_changes) change);
  v_targets text[] := array_remove(array(
    select item #>> '{settings,workflow_id}' from jsonb_array_elements(p_creations) item
    union select item #>> '{settings,workflow_id}' from jsonb_array_elements(p_changes) item), null);
  v_workflow_ids text[] := tickless_v2.lock_schedules(v_changed, v_targets || array(
    select distinct workflow_id from tickless.executions where schedule_id = any(v_changed) and finished_at is null));
  v_created bigint[] := array(
    select nextval('tickless.schedules_id_seq') from generate_series(1, jsonb_array_length(p_creations)));
  v_due float8[] := '{}';
  c tickless_v2.schedule_change;
begin
  perform tickless.expect(
    (select count(*) from tickless.workflows where id = any(v_targets)) = cardinality(v_targets), 'a workflow');
  for c in select * from jsonb_populate_recordset(null::tickless_v2.schedule_change, p_changes) loop
    v_due := v_due || tickless_v2.change_schedule(p_now, c, p_origin);
  end loop;
  if v_created <> '{}' then
    v_due := v_due || tickless_v2.create_schedules(p_now, v_created, p_creations);
    perform tickless_v2.record_events(p_now, v_created, 'create', p_origin);
  end if;

  perform tickless_v2.finish_schedules(p_now, v_created || v_changed);
  if v_changed <> '{}' and tickless_v2.unpark(v_workflow_ids, v_changed) then
    v_due := v_due || tickless.ms(p_now);
  end if;
  perform set_config('tickless.created', v_created::text, true);
  return json_build_object('created', v_created, 'due', v_due);
end $$;
