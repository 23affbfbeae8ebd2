-- For a schedule that leaves its scope, or is deleted, while it runs. Returns whether others waited for its places.
create function tickless_v2.give_up_places(p_now timestamptz, p_id bigint) returns boolean language plpgsql as $$
begin
  return tickless_v2.recheck_gates_of(p_now, array(
    select id from tickless.executions where schedule_id = p_id and finished_at is null and (status = 'running') is true));
end $$;
