-- A gate with its limit. spacing_ms and next_start are a rate's; next_start is null before its first start.
create type tickless_v2.gate_state as (name text, concurrency integer, spacing_ms float8, next_start float8);
