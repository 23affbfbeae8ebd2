-- An execution that its schedule moved past while it waited was counted towards max_runs in good faith. For those
-- among these that have just ended unstarted, takes the run back, and takes up the occurrence that max_runs withheld.
-- The caller holds the schedules' locks. Returns the new due times.
create function tickless_v2.refund_runs(p_execution_ids text[]) returns float8[] language plpgsql as $$
declare
  v_ids bigint[];
  v_occurrences float8[];
begin
  if p_execution_ids is null then
    return '{}';
  end if;
  with refunded as (
    update tickless.schedules s set run_count = greatest(s.run_count - cardinality(array_remove(ids, s.next_execution_id)), 0)
    from (
      select schedule_id, array_agg(id) as ids from tickless.executions
      where id = any(p_execution_ids collate "C") and (trigger = 'schedule' and not replayed and attempt = 0
        and status in ('missed', 'skipped', 'cancelled')) is true
      group by schedule_id) unstarted
    where s.id = unstarted.schedule_id and ids <> array[s.next_execution_id]
    returning s.id, s.state, s.next_execution_id, s.withheld_at)
  select array_agg(id), array_agg(tickless.ms(withheld_at)) into v_ids, v_occurrences from refunded s
  where state = 'active' and next_execution_id is null and withheld_at is not null and not exists (
    select from tickless.executions where schedule_id = s.id and scheduled_for >= s.withheld_at and trigger <> 'manual');
  return tickless_v2.point_at_occurrences(v_ids, v_occurrences, array(select 0 from unnest(v_ids)));
end $$;
