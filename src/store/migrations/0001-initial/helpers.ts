export const helpers: string[] = [
  `create function tickless.at(epoch_ms float8) returns timestamptz language sql immutable parallel safe
    return to_timestamp(epoch_ms / 1000)`,

  `create function tickless.ms(instant timestamptz) returns float8 language sql stable parallel safe
    return round(date_part('epoch', instant) * 1000)`,

  // Multiplicative hashing spreads neighbouring ids over the whole range.
  `create function tickless.jitter(schedule_id bigint, jitter_secs integer) returns interval language sql immutable
    return make_interval(secs => (schedule_id % 2147483648 * 2654435761 % 4294967296) * (jitter_secs + 1) / 4294967296)`,

  // Rolls back the whole batch. The writer reads again and retries.
  `create function tickless.expect(holds boolean, what text) returns void language plpgsql as $$
  begin
    if holds is not true then
      raise exception 'changed meanwhile: %', what using errcode = 'TL409';
    end if;
  end $$`,
];
