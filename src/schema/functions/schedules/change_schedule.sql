-- The caller holds the schedule's lock. Returns the new due times.
create function tickless_v2.change_schedule(p_now timestamptz, c tickless_v2.schedule_change, p_origin jsonb)
returns float8[] language plpgsql as $$
declare
  s tickless.schedules;
begin
  select * into s from tickless.schedules where id = c.id;
  perform tickless_v2.expect_plan_holds(s, c);
  if s.id is null then
    return '{}';
  end if;
  return case c.action
    when 'edit' then tickless_v2.edit_schedule(p_now, s, c, p_origin)
    when 'resume' then tickless_v2.resume_schedule(p_now, s, c, p_origin)
    when 'delete' then tickless_v2.delete_schedule(p_now, s, p_origin)
    else tickless_v2.stop_schedule(p_now, s, c, p_origin) end;
end $$;
