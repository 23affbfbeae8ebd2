-- Whether another execution of its schedule must end first.
-- The claim and unpark must agree on this, or a row would be parked and released for ever.
create function tickless_v2.is_overlapping(e tickless.executions, p_overlap text, p_held boolean) returns boolean
language plpgsql as $$
begin
  return (
    select true from tickless.executions other
    where other.schedule_id = e.schedule_id and other.finished_at is null and (other.id <> e.id and (
      other.status = 'running'
      or other.status = 'pending' and e.attempt = e.earlier_attempts and not (p_held and other.trigger <> 'manual')
        and (other.attempt > other.earlier_attempts
          or p_overlap = 'queue' and (other.scheduled_for, other.id) < (e.scheduled_for, e.id)))) is true
    order by other.scheduled_for limit 1) is true;
end $$;
