-- P8. Once p_max_drains are at work, a workflow that has its share of them gets no more, and later wakes serve the
-- others. Only older drains count, or each could step back in favour of the rest.
create function tickless_v2.crowded_workflows(p_now timestamptz, p_drain text, p_max_drains integer) returns text[]
language plpgsql as $$
begin
  return array(
    with older as materialized (select * from tickless_v2.drains_at_work(p_now) where drain < p_drain collate "C")
    select workflow from older
    where (select count(distinct drain) from older) >= p_max_drains
    group by workflow
    having count(*) * (select count(distinct workflow) from older) >= p_max_drains);
end $$;
