-- What the claim left behind, as BacklogReport in store/executions/claim.ts. Rows that another writer has locked count too.
create function tickless_v2.measure_backlog(r tickless_v2.claim_request, p_room jsonb, p_is_exhausted boolean)
returns json language plpgsql as $$
declare
  v_now timestamptz := tickless.at(r.now);
  v_passed_over jsonb := tickless_v2.workflows_without_room(p_room, r);
  -- This reads all that is passed over, so it is spared if the pick just has.
  v_has_more boolean := not p_is_exhausted and (
    select true from tickless.executions
    where due_at <= v_now and finished_at is null and not v_passed_over ? workflow_id order by due_at limit 1) is true;
  v_rows bigint := 0;
  v_startable bigint := 0;
  v_room jsonb;
begin
  if r.count_up_to > 0 and (v_has_more or r.passed_over <> '{}') then
    -- These two are for drains yet to begin, which pass over only what has no room.
    r.passed_over := '{}';
    v_room := tickless_v2.find_room(r);
    v_passed_over := tickless_v2.workflows_without_room(v_room, r);
    select coalesce(sum(due), 0), coalesce(sum(least(startable, room)), 0) into v_rows, v_startable from (
      select sum(due) as due, sum(least(due, coalesce(
          tickless_v2.cap_of(w), (v_room -> workflow_id)::integer, r.max_in_flight))) as startable,
        greatest(coalesce((v_room -> tickless.origin_of(w.url))::integer, 2 * r.max_in_flight),
          sum(tickless_v2.cap_of(w))) as room
      from (
        select workflow_id, count(*) as due from (
          select workflow_id from tickless.executions
          where due_at <= v_now and finished_at is null and not v_passed_over ? workflow_id
          order by due_at limit r.count_up_to) counted
        group by workflow_id) by_workflow
      left join tickless.workflows w on w.id = workflow_id
      group by tickless.origin_of(w.url)) by_origin;
  end if;
  return json_build_object(
    'has_more', v_has_more, 'rows', v_rows, 'startable', v_startable,
    'is_any_full', p_room @? '$.* ? (@ <= 0)',
    'next_gate_at', (select tickless.ms(min(due_at)) from tickless.gates),
    'other_drains', (select count(distinct claimed_by) from tickless.executions
      where claim_token is not null and r.count_up_to > 0 and (claimed_by <> r.drain_id and due_at > v_now) is true));
end $$;
