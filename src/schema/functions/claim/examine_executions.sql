-- Decides what each picked execution is claimed for, limits aside, and leaves out those past max_bytes or past their
-- destination's room. `filled` holds the destinations that have no room left, in the form of find_room.
create function tickless_v2.examine_executions(
  r tickless_v2.claim_request, p_ids text[], p_room jsonb, out candidates tickless_v2.candidate[], out filled jsonb
) language plpgsql as $$
begin
  with examined as (
    select place, e.id, e.schedule_id, e.workflow_id, s.overlap, coalesce(w.timeout_secs, 0) as timeout_secs,
      tickless.origin_of(w.url) as origin, w.max_concurrency is not null or w.limits is not null as has_limits,
      case when w.limits is null then w.max_concurrency else tickless_v2.cap_of(w) end is null as has_ceiling,
      octet_length(coalesce(e.content, s.content)) as bytes,
      case
        when e.status = 'running' then 'lapsed'
        when e.attempt = e.earlier_attempts and e.trigger = 'schedule' and not e.replayed
          and tickless.at(r.now) >= e.ready_at + make_interval(secs => s.expires_after_secs + 1) then 'expired'
        when w.paused and e.trigger <> 'manual' then 'held'
        else 'deliver' end as claimed_for
    from unnest(p_ids) with ordinality picked(id, place)
    join tickless.executions e on e.id = picked.id
    join tickless.schedules s on s.id = e.schedule_id
    left join tickless.workflows w on w.id = e.workflow_id
  ), counted as (
    select *, sum(case when claimed_for = 'deliver' then bytes else 0 end) over (order by place) - bytes as bytes_before,
      case when has_ceiling then coalesce((p_room -> workflow_id)::integer, r.max_in_flight)
        - row_number() over (partition by workflow_id order by place) else 1 end as workflow_room,
      case when has_ceiling then coalesce((p_room -> origin)::integer, 2 * r.max_in_flight)
        - row_number() over (partition by origin order by place) else 1 end as origin_room
    from examined)
  select
    coalesce(array_agg(
      (id, schedule_id, workflow_id, claimed_for, timeout_secs, overlap, has_limits, null, null)::tickless_v2.candidate
      order by place) filter (where least(workflow_room, origin_room) >= 0 and bytes_before < r.max_bytes), '{}'),
    coalesce(jsonb_object_agg(case when workflow_room = 0 then workflow_id else origin end, 0)
      filter (where least(workflow_room, origin_room) = 0 and bytes_before < r.max_bytes and origin is not null), '{}')
  into candidates, filled from counted;
end $$;
