-- Inserts schedules under these ids, and gives each its first execution. Returns the due times.
create function tickless_v2.create_schedules(p_now timestamptz, p_ids bigint[], p_creations jsonb) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
  past record;
begin
  -- In key order, so that two batches with the same keys do not wait for each other in a ring.
  execute format('
    insert into tickless.schedules (id, created_at, updated_at, %1$s)
    select $1[place], $2, $2, %1$s
    from jsonb_array_elements($3) with ordinality created(item, place),
      jsonb_populate_record(null::tickless.schedules, item -> ''settings'')
    order by key, tenant_id, workspace_id, user_id, place', tickless_v2.column_list(p_creations #> '{0,settings}'))
  using p_ids, p_now, p_creations;

  select tickless_v2.point_at_occurrences(array_agg(p_ids[place]), array_agg((item ->> 'next')::float8), array_agg(0))
  into v_due
  from jsonb_array_elements(p_creations) with ordinality created(item, place) where item ->> 'next' is not null;

  for past in
    select p_ids[place] as id, item ->> 'if_past' as if_past
    from jsonb_array_elements(p_creations) with ordinality created(item, place) where item ->> 'if_past' is not null
  loop
    v_due := v_due || tickless_v2.place_one_off(p_now, past.id, past.if_past);
  end loop;
  perform tickless_v2.pass_on_traces(p_ids);
  return v_due;
end $$;
