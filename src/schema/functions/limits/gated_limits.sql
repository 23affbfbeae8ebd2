-- The limits that have gates: rates, and concurrencies with a `by`. A name holds no figure, so that waiting executions
-- keep their place when the limit is edited.
create function tickless_v2.gated_limits(p_limits jsonb)
returns table (name text, scope_field text, concurrency integer, spacing_ms float8) language sql immutable as $$
  select concat_ws(':', case when rate is null then 'concurrency' else 'rate' end, coalesce(l.by, 'all'),
      row_number() over (partition by rate is null, l.by order by per_secs)),
    l.by, l.concurrency, per_secs * 1000.0::float8 / rate
  from jsonb_to_recordset(p_limits) l(rate integer, per_secs integer, concurrency integer, by text)
  where rate is not null or l.by is not null
$$;
