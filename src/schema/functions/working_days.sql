-- A schedule names its calendar of working days by id. These functions read that calendar's present definition, and
-- check that it has not changed between a read and a write.

-- Returns a calendar's working days. Only a finished schedule can name a calendar that has been deleted. If such a
-- schedule runs again, every day counts as a working day.
create function FUNCTION_SET.working_days(p_id text) returns jsonb language plpgsql stable as $$
begin
  return jsonb_build_object('id', p_id) || coalesce(
    (select days || jsonb_build_object('revision', revision) from tickless.calendars where id = p_id collate "C"),
    '{"revision": -1, "weekdays": [0, 1, 2, 3, 4, 5, 6], "holidays": [], "extra": []}');
end $$;

-- Returns a schedule's `calendar` column, together with the present definition of the working days that it names.
create function FUNCTION_SET.calendar_of(p_calendar jsonb) returns jsonb language plpgsql stable as $$
begin
  return case when p_calendar ->> 'calendarId' is null then p_calendar
    else p_calendar || jsonb_build_object('workingDays', FUNCTION_SET.working_days(p_calendar ->> 'calendarId')) end;
end $$;

-- Fails the write as stale unless the calendars still have the revisions that it was planned under. An edit of a
-- calendar waits for this lock, so its pass over the schedules cannot miss one that this transaction writes. Calendars
-- come first in the lock order, so this must run before any other lock is taken.
create function FUNCTION_SET.expect_working_days(p_revisions jsonb) returns void language plpgsql as $$
begin
  perform from tickless.calendars where id in (select jsonb_object_keys(p_revisions)) order by id for key share;
  perform tickless.expect(bool_and(wanted.value::integer = coalesce(c.revision, -1)), 'a calendar')
  from jsonb_each(p_revisions) wanted left join tickless.calendars c on c.id = wanted.key;
end $$;
