-- The seconds in which something is due, oldest first, each with its highest priority. It costs one index probe for
-- each, and nothing for what is not due. Of a very long backlog it lists the start, and the last minutes.
create function tickless_v2.find_due_seconds(p_now timestamptz, p_passed_over jsonb)
returns table (slot float8, top_priority integer) language plpgsql as $$
declare
  v_count integer := 0;
begin
  slot := '-infinity';
  loop
    select tickless.due_second(due_at), priority into slot, top_priority from tickless.executions
      where due_at is not null
        and tickless.due_second(due_at) > slot and tickless.due_second(due_at) <= tickless.due_second(p_now)
        and (due_at <= p_now and not p_passed_over ? workflow_id) is true
      order by tickless.due_second(due_at), priority desc limit 1;
    exit when not found;
    return next;
    v_count := v_count + 1;
    if v_count = 3600 then
      slot := greatest(slot, tickless.due_second(p_now) - 300);
    end if;
  end loop;
end $$;
