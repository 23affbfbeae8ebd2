// P8 tells an origin's workflows apart while only a few of them are slow. Past that, the origin is one slow endpoint.
import type { Delivery } from "../evidence.js";
import type { Span } from "./spans.js";

const MOST_TOLD_APART = 8;

/** When too many workflows had slow requests open at once, given the slow requests of one origin. */
export function whenOriginWasSlow(requests: Delivery[]): Span[] {
  const times = [...new Set(requests.flatMap(({ at, busyUntil }) => [at, busyUntil + 1]))].sort((a, b) => a - b);
  return times.flatMap((from, index) => {
    const open = requests.filter(({ at, busyUntil }) => at <= from && from <= busyUntil);
    return new Set(open.map(({ workflow }) => workflow)).size > MOST_TOLD_APART
      ? { from, until: times[index + 1] }
      : [];
  });
}
