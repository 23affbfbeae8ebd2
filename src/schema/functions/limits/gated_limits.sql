-- The limits that have gates: rates, and concurrencies with a `by`. Of two rates with one `by`, the slower holds.
-- A name holds no figure, so that an edit keeps both the queue and the last start.
create function tickless_v2.gated_limits(p_limits jsonb)
returns table (name text, scope_field text, concurrency integer, spacing_ms float8) language sql immutable as $$
  select case when rate is null then 'concurrency:' else 'rate:' end || coalesce(l.by, 'all'),
    l.by, min(l.concurrency), max(per_secs * 1000.0::float8 / rate)
  from jsonb_to_recordset(p_limits) l(rate integer, per_secs integer, concurrency integer, by text)
  where rate is not null or l.by is not null
  group by 1, 2
$$;
