-- The dashboard's sessions that were ended by signing out. A row is needed only until its cookie would have expired.
create table tickless.ended_sessions (
  id text collate "C" primary key,
  expires_at timestamptz not null
);
