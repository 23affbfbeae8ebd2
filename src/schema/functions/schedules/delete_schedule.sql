-- Its executions go with it. Returns the new due times.
create function tickless_v2.delete_schedule(p_now timestamptz, s tickless.schedules, p_origin jsonb) returns float8[]
language plpgsql as $$
declare
  v_is_due boolean := tickless_v2.give_up_places(p_now, s.id);
begin
  perform tickless_v2.record_events(p_now, array[s.id], 'delete', p_origin);
  delete from tickless.schedules where id = s.id;
  return array(select tickless.ms(p_now) where v_is_due);
end $$;
