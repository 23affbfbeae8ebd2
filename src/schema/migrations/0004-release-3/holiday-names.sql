-- From date to name. They are kept apart from `days`, which each claim of a schedule with a calendar reads.
alter table tickless.calendars add column holiday_names jsonb;
