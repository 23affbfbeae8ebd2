create function tickless_v2.differing_keys(a jsonb, b jsonb) returns text[] language plpgsql immutable as $$
begin
  return array(
    select distinct name from unnest(array[a, b]) side, jsonb_object_keys(side) name
    where jsonb_typeof(side) = 'object' and a -> name is distinct from b -> name order by name);
end $$;
