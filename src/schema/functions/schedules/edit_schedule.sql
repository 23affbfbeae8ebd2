-- Returns the new due times.
create function tickless_v2.edit_schedule(
  p_now timestamptz, previous tickless.schedules, c tickless_v2.schedule_change, p_origin jsonb
) returns float8[] language plpgsql as $$
declare
  s tickless.schedules := jsonb_populate_record(previous, c.settings);
  v_fields text[] := tickless_v2.changed_fields(previous, s);
  v_due float8[];
begin
  if c.replan then
    perform tickless_v2.leave_next_execution(p_now, previous, c);
  end if;
  if c.retimed then
    perform tickless_v2.part_with_open_runs(p_now, previous, s);
  end if;
  v_due := tickless_v2.update_open_runs(p_now, previous, s);
  perform tickless_v2.save_settings(previous, c.settings);
  -- A declared schedule that has finished lives again when it gets a time ahead.
  update tickless.schedules set
    state = case when finished_at is not null and c.next is not null then 'active' else state end,
    finished_at = case when c.next is null then finished_at end,
    traceparent = case when c.retimed then c.traceparent else traceparent end,
    revision = revision + 1, updated_at = p_now
  where id = s.id returning * into s;

  if c.retimed and s.once_at is not null and (c.next is not null or c.if_past is not null) then
    v_due := v_due || tickless_v2.place_one_off(p_now, s.id, c.if_past);
  elsif s.state = 'active' and c.next is not null then
    v_due := v_due || tickless_v2.point_past_history(s.id, c.next);
  end if;
  if c.replan then
    perform tickless_v2.pass_on_traces(array[s.id]);
  end if;
  perform tickless_v2.record_events(p_now, array[s.id], 'update', p_origin,
    case when c.retimed and s.timing = previous.timing then v_fields || '{next_run_at}' else v_fields end);
  return v_due;
end $$;
