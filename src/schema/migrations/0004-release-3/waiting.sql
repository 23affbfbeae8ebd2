-- When a retry, a snooze or a sequence last became due. It is null until something has put the execution off past its
-- ready_at. A parked execution has no due_at, so without this its wait could only be counted from its first start.
alter table tickless.executions add column due_again_at timestamptz;
