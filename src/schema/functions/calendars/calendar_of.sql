-- A schedule's calendar, with the present definition of the working days that it names.
create function tickless_v2.calendar_of(p_calendar jsonb) returns jsonb language plpgsql stable as $$
begin
  return case when p_calendar ->> 'calendarId' is null then p_calendar
    else p_calendar || jsonb_build_object('workingDays', tickless_v2.working_days(p_calendar ->> 'calendarId')) end;
end $$;
