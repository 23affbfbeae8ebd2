-- Leaves out the candidates past max_bytes or past their destination's room. `filled` holds the destinations that have
-- no room left, in the form of find_room.
create function tickless_v2.trim_to_room(
  r tickless_v2.claim_request, p_room jsonb, inout candidates tickless_v2.candidate[], out filled jsonb
) language plpgsql as $$
begin
  filled := '{}';
  if (select sum(bytes) from unnest(candidates)) < r.max_bytes and cardinality(candidates)
    < least(r.max_in_flight, (select min(value::integer) from jsonb_each(p_room) where value::integer > 0)) then
    return;
  end if;
  with counted as (
    select place, c, (c).workflow_id, origin, sum((c).bytes) over (order by place) - (c).bytes < r.max_bytes as fits,
      case when (c).has_ceiling then coalesce((p_room -> (c).workflow_id)::integer, r.max_in_flight)
        - row_number() over (partition by (c).workflow_id order by place) else 1 end as workflow_room,
      case when (c).has_ceiling then coalesce((p_room -> origin)::integer, 2 * r.max_in_flight)
        - row_number() over (partition by origin order by place) else 1 end as origin_room
    from (select unnest(candidates) as c, generate_series(1, cardinality(candidates)) as place) listed,
      tickless.origin_of((c).url) origin)
  select coalesce(array_agg(c order by place) filter (where fits and least(workflow_room, origin_room) >= 0), '{}'),
    coalesce(jsonb_object_agg(case when workflow_room = 0 then workflow_id else origin end, 0)
      filter (where fits and least(workflow_room, origin_room) = 0 and origin is not null), '{}')
  into candidates, filled from counted;
end $$;
