create function tickless_v2.save_settings(previous tickless.schedules, p_settings jsonb) returns tickless.schedules
language plpgsql as $$
declare
  s tickless.schedules := jsonb_populate_record(previous, p_settings);
begin
  execute format('update tickless.schedules set (%1$s) = (select %1$s from (select ($1).*) edited) where id = $2',
    tickless_v2.column_list(p_settings)) using s, s.id;
  return s;
end $$;
