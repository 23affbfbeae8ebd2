-- Rows that exist to be locked: see lock_quota.sql. A bucket is a hash, so the table stays small and names nobody.
create table tickless.quota_locks (bucket integer primary key);

-- The doctor raises this and reads it back, to find a cache between Tickless and the database.
create sequence tickless.cache_probe;
