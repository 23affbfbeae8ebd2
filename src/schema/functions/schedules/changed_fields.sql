-- The fields of the API in which two versions of a schedule differ.
create function tickless_v2.changed_fields(a tickless.schedules, b tickless.schedules) returns text[]
language plpgsql as $$
declare
  v_content text[] := '{}';
begin
  if a.content <> b.content then
    begin
      v_content := tickless_v2.differing_keys(a.content::jsonb, b.content::jsonb);
    -- P10: an edit is the way to mend content that is not JSON.
    exception when data_exception then
      v_content := '{params}';
    end;
  end if;
  return tickless_v2.differing_keys(a.timing, b.timing) || v_content || tickless_v2.differing_keys(
    to_jsonb(a) - '{timing,calendar,once_at,content}'::text[], to_jsonb(b) - '{timing,calendar,once_at,content}'::text[]);
end $$;
