-- For a write that was planned under these revisions. An edit of a calendar waits for the lock, so its pass over the
-- schedules sees what this transaction writes. Calendars come first in the lock order.
create function tickless_v2.expect_working_days(p_revisions jsonb) returns void language plpgsql as $$
begin
  perform from tickless.calendars where id in (select jsonb_object_keys(p_revisions)) order by id for key share;
  perform tickless.expect(bool_and(wanted.value::integer = coalesce(c.revision, -1)), 'a calendar')
  from jsonb_each(p_revisions) wanted left join tickless.calendars c on c.id = wanted.key;
end $$;
