-- An erase must find the alerts, which the other indexes of schedules leave out.
create index concurrently schedules_of_alerts on tickless.schedules (id) where is_alert
