create function tickless_v2.lock_runnable_schedule(p_id bigint, p_revision integer) returns tickless.schedules
language plpgsql as $$
declare
  s tickless.schedules;
begin
  perform tickless_v2.lock_schedules(array[p_id], '{}');
  select * into s from tickless.schedules where id = p_id;
  perform tickless.expect(s.revision = p_revision, 'the schedule');
  return s;
end $$;
