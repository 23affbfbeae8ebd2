create index concurrently schedules_by_tag on tickless.schedules using gin (tags) where tags <> '{}';
