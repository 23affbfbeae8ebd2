-- A claim grants a rate's starts up to here. Its gate is due when a newcomer could pass, and no later.
create function tickless_v2.end_of_second(epoch_ms float8) returns float8 language sql immutable
  return (floor(epoch_ms / 1000) + 1) * 1000;
