-- Only a finished schedule can name a calendar that has been deleted. If it runs again, it has no days off.
create function tickless_v2.working_days(p_id text) returns jsonb language plpgsql stable as $$
begin
  return jsonb_build_object('id', p_id) || coalesce(
    (select days || jsonb_build_object('revision', revision) from tickless.calendars where id = p_id collate "C"),
    '{"revision": -1, "weekdays": [0, 1, 2, 3, 4, 5, 6], "holidays": [], "extra": []}');
end $$;
