-- Walks the priorities in use, because one scan in index order would read every future row when few are due.
create function tickless_v2.next_priority_below(p_priority integer) returns integer language plpgsql as $$
begin
  return (select priority from tickless.executions where due_at is not null and priority < p_priority
    order by priority desc limit 1);
end $$;
