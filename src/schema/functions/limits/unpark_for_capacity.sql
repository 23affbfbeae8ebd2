-- Fills the workflow's free places from its queue. Its gate is never due, and only remembers whose turn it is.
create function tickless_v2.unpark_for_capacity(w tickless.workflows) returns boolean language plpgsql as $$
declare
  v_released integer;
  v_turn integer;
begin
  if not tickless_v2.is_anyone_waiting(w.id, 'capacity') then
    return false;
  end if;
  select * into v_released, v_turn from tickless_v2.release_in_turns(w.id, 'capacity',
    coalesce(tickless_v2.cap_of(w) - (
      select count(*)::integer from tickless.executions where workflow_id = w.id and status = 'running'), 2147483647),
    w.paused, coalesce((select last_turn from tickless.gates where workflow_id = w.id and name = 'capacity'), 0));
  if v_released > 0 then
    insert into tickless.gates (workflow_id, name, last_turn) values (w.id, 'capacity', v_turn)
      on conflict (workflow_id, name) do update set last_turn = v_turn where gates.last_turn <> v_turn;
  end if;
  return v_released > 0;
end $$;
