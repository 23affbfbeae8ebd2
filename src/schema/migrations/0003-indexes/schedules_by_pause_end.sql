create index concurrently schedules_by_pause_end on tickless.schedules (paused_until)
  where paused_until is not null and state = 'paused';
