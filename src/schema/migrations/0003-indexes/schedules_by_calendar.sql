create index concurrently schedules_by_calendar on tickless.schedules ((calendar ->> 'calendarId'), id)
  where calendar ->> 'calendarId' is not null and finished_at is null;
