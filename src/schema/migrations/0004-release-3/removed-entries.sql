-- Set on a schedule that its app no longer declares, to the values that its return restores. Meanwhile `app` is null, so
-- release 2 sees an ordinary cancelled schedule, and creates the entry anew instead of taking it for unchanged.
alter table tickless.schedules add column before_removal jsonb;
