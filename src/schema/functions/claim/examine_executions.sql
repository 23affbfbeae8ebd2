-- Decides what each picked execution is claimed for, limits aside.
create function tickless_v2.examine_executions(p_now timestamptz, p_ids text[]) returns tickless_v2.candidate[]
language plpgsql as $$
begin
  return array(
    select (e.id, e.schedule_id, e.workflow_id,
      case
        when e.status = 'running' then 'lapsed'
        when e.attempt = e.earlier_attempts and e.trigger = 'schedule' and not e.replayed
          and p_now >= e.ready_at + make_interval(secs => s.expires_after_secs + 1) then 'expired'
        when w.paused and e.trigger <> 'manual' then 'held'
        else 'deliver' end,
      coalesce(w.timeout_secs, 0), s.overlap, w.max_concurrency is not null or w.limits is not null,
      case when w.limits is null then w.max_concurrency else tickless_v2.cap_of(w) end is null,
      w.url, octet_length(coalesce(e.content, s.content)), s.calendar ->> 'calendarId', null, null)::tickless_v2.candidate
    from unnest(p_ids) with ordinality picked(id, place)
    join tickless.executions e on e.id = picked.id
    join tickless.schedules s on s.id = e.schedule_id
    left join tickless.workflows w on w.id = e.workflow_id
    order by place);
end $$;
