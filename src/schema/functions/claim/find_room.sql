-- How many more requests each busy destination may have in flight, by workflow id and by origin. One that is not
-- listed has its whole ceiling. -1 closes it, also to workflows with a concurrency of their own, which have no ceiling.
create function tickless_v2.find_room(r tickless_v2.claim_request) returns jsonb language plpgsql as $$
begin
  return (
    with leases as materialized (
      select held.*, tickless.origin_of(w.url) as origin, tickless_v2.cap_of(w) is null as has_ceiling
      from (
        select claimed_by as drain, workflow_id, count(*) as requests from tickless.executions
        where claim_token is not null and (due_at > tickless.at(r.now) and status = 'running') is true
        group by claimed_by, workflow_id) held
      join tickless.workflows w on w.id = held.workflow_id
    ), older as (
      -- Only older drains count, or each could step back in favour of the rest.
      select count(distinct drain) as drains,
        case when count(distinct workflow_id) = 1 then min(workflow_id) else origin end as destination
      from leases where drain < r.drain_id collate "C" group by origin
    ), rooms(destination, room) as (
      select workflow_id, greatest(r.max_in_flight - sum(requests), 0) from leases where has_ceiling group by 1
      -- Twice a workflow's, so that one which hangs leaves room for the others of its app.
      union all select origin, greatest(2 * r.max_in_flight - sum(requests), 0) from leases where has_ceiling group by 1
      -- P8: each drain holds one of QStash's deliveries. Once max_drains are at work, a destination that has its
      -- share of them gets no more, and later wakes serve the others.
      union all select destination, -1 from older
      where (select count(distinct drain) from leases where drain < r.drain_id collate "C") >= r.max_drains
        and drains * (select count(*) from older) >= r.max_drains)
    select coalesce(jsonb_object_agg(destination, room), '{}')
    from (select destination, min(room) as room from rooms group by destination) least_room);
end $$;
