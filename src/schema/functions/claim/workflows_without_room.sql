-- The workflows to pass over, as the keys of an object, since a lookup there does not grow with their number.
create function tickless_v2.workflows_without_room(p_room jsonb, r tickless_v2.claim_request) returns jsonb
language plpgsql as $$
begin
  return (
    select coalesce(jsonb_object_agg(w.id, true), '{}')
    from (
      select key, value::integer < 0 from jsonb_each(p_room) where value::integer <= 0
      union all select unnest(r.passed_over), true) shut(destination, is_closed),
    lateral (
      select id from tickless.workflows where id = destination collate "C"
      union all select id from tickless.workflows w
      where tickless.origin_of(url) = destination and (is_closed or tickless_v2.cap_of(w) is null)) w);
end $$;
