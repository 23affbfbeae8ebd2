-- The caller holds the locks of these schedules and of their next executions. Returns the new due times.
create function tickless_v2.apply_replans(p_now timestamptz, p_plans tickless_v2.replan[]) returns float8[]
language plpgsql as $$
declare
  v_due float8[];
begin
  -- The new revision fails any edit or resume that was planned under the earlier working days.
  update tickless.schedules s set
    revision = s.revision + 1, calendar = coalesce(p.calendar, s.calendar),
    once_at = coalesce(tickless.at((p.calendar ->> 'at')::float8), s.once_at)
  from unnest(p_plans) p where s.id = p.id;
  delete from tickless.executions where id = any(array(select execution_id from unnest(p_plans) where moves));

  -- An instant that already has a row is passed over: the two occurrences fire once.
  perform tickless_v2.record_missed(p_now, s, tickless.at(moved), tickless.at(moved), 1,
    'An edit of its calendar moved it into the past.')
  from unnest(p_plans) p, unnest(p.missed) moved, tickless.schedules s where s.id = p.id;

  select tickless_v2.point_at_occurrences(array_agg(id), array_agg(next), array_agg(0)) into v_due
  from unnest(p_plans) where moves;
  perform tickless_v2.finish_schedules(p_now, array(select id from unnest(p_plans) where moves and next is null));
  return v_due;
end $$;
