import { expect, it } from "vitest";
import { unknownBacklog } from "../../src/engine/drain/backlog.js";
import { nextAction } from "../../src/engine/drain/next-action.js";

const NOW = 10_000;

/** A wide drain that has made one claim, and has nothing to do. */
function state({ queue = {}, backlog = {}, left = {}, helpers = {}, buffer = null, ...rest } = {}) {
  return {
    ...{ now: NOW, isHelper: false, phase: "claiming", claims: 1, maxDrains: 70, executionsPerDrain: 8000 },
    planning: 0,
    left: { calls: 9000, executions: 8000, claimingMs: 50_000, ...left },
    helpers: { called: 0, nextAt: NOW + 250, ...helpers },
    queue: {
      width: 250,
      inFlight: 0,
      waiting: 0,
      paced: 0,
      bytes: 0,
      stranded: 0,
      withoutRoom: [],
      startsPerSec: null,
      ...queue,
    },
    backlog: { ...unknownBacklog(NOW), lookAt: [], ...backlog },
    buffer: buffer && {
      oldestAt: NOW,
      outcomes: 1,
      bytes: 0,
      soonestDue: Infinity,
      freedConcurrencyAt: null,
      ...buffer,
    },
    ...rest,
  };
}

const due = { lookAt: [NOW] };
const busy = { inFlight: 10 };
const hanging = { inFlight: 240, withoutRoom: ["hung"] };
const counted = (rows, more = {}) => ({ rows, startable: rows, isCounted: true, passedOver: ["hung"], ...more });
const claim = (rows, countsBacklog = false) => ({ do: "claim", rows, countsBacklog });
const wait = (ms) => ({ do: "wait", until: NOW + ms });
const helpers = (count) => ({ do: "call_helpers", count });
const overdue = { nextAt: NOW };

it.each([
  ["finishes when nothing is due, in flight or unwritten", {}, { do: "finish" }],
  ["stays while a following occurrence is being planned", { planning: 1 }, wait(Infinity)],
  ["first claims what one slow consumer can start, and counts", { claims: 0, backlog: due }, claim(240, true)],
  ["claims several times its width when narrow", { claims: 0, backlog: due, queue: { width: 5 } }, claim(20, true)],
  [
    "neither claims extra nor counts as a helper",
    { claims: 0, isHelper: true, backlog: due, queue: { width: 5 } },
    claim(4),
  ],
  ["claims no more than its budget", { backlog: due, left: { executions: 7 } }, claim(7)],
  ["claims ahead of a quick consumer", { backlog: due, queue: { inFlight: 250, startsPerSec: 500 } }, claim(100)],
  ["doubles its batches of rows to park", { backlog: { ...due, withoutRequest: 60 }, queue: hanging }, claim(120)],
  ["claims nothing while it holds much content", { backlog: due, queue: { ...busy, bytes: 5e6 } }, wait(Infinity)],
  ["waits for what is due soon", { backlog: { lookAt: [NOW + 90] } }, wait(90)],
  ["claims when a destination has room again", { backlog: { passedOver: ["hung"] }, queue: busy }, claim(240)],
  ["hands back what is stuck", { queue: { ...hanging, waiting: 3, stranded: 3 }, backlog: due }, { do: "hand_back" }],
  ["hands everything back after a failure", { phase: "failed", queue: { paced: 1 } }, { do: "hand_back" }],
  ["claims nothing after a failure", { phase: "failed", backlog: due }, { do: "finish" }],
  ["writes at once when nothing is in flight", { buffer: {}, backlog: due }, { do: "settle" }],
  ["writes hand-backs at once", { buffer: { hasHandBacks: true }, queue: busy }, { do: "settle" }],
  ["writes a full buffer", { buffer: { outcomes: 250 }, queue: busy }, { do: "settle" }],
  ["gathers outcomes", { buffer: {}, queue: busy }, wait(300)],
  ["gathers hardly at all behind a concurrency", { buffer: { freedConcurrencyAt: NOW }, queue: busy }, wait(4)],
  [
    "uses freed concurrency before it frees more",
    { buffer: { freedConcurrencyAt: NOW - 9 }, queue: busy, backlog: due },
    claim(240),
  ],
  ["but not for long", { buffer: { freedConcurrencyAt: NOW - 30 }, queue: busy, backlog: due }, { do: "settle" }],
  ["gathers briefly at a ceiling", { buffer: { outcomes: 3 }, backlog: { isAnyFull: true }, queue: busy }, wait(100)],
  [
    "claims with its settle at a ceiling",
    { buffer: { oldestAt: NOW - 300 }, backlog: { isAnyFull: true }, queue: busy },
    { ...claim(240), settlesFirst: true },
  ],
  ["makes its last settle alone", { buffer: {}, backlog: { isAnyFull: true } }, { do: "settle" }],
  ["gathers on while that would free little", { buffer: {}, backlog: { isAnyFull: true }, queue: busy }, wait(300)],
  [
    "does not wait for its slowest request when short of calls",
    { phase: "stopped", buffer: {}, left: { calls: 9 }, queue: busy },
    wait(300),
  ],
  [
    "saves its last calls while jobs wait, for as long as its leases allow",
    { phase: "stopped", buffer: { oldestAt: 0, settleBy: NOW + 50 }, left: { calls: 9 }, queue: { waiting: 2 } },
    wait(50),
  ],
  [
    "keeps its very last calls for the last write",
    { phase: "stopped", buffer: {}, left: { calls: 5 }, queue: busy },
    wait(Infinity),
  ],
  ["stops when its time is up", { backlog: due, left: { claimingMs: 0 } }, { do: "stop_claiming" }],
  ["stops before its calls run out", { backlog: due, left: { calls: 15 } }, { do: "stop_claiming" }],
  ["gives a backlog a moment before calling helpers", { backlog: counted(760), queue: hanging }, wait(250)],
  ["calls enough helpers to start it", { backlog: counted(760), queue: hanging, helpers: overdue }, helpers(4)],
  [
    "calls none for what a ceiling holds",
    { backlog: counted(9000, { startable: 760 }), queue: hanging, helpers: overdue },
    helpers(4),
  ],
  [
    "counts no full drain as help",
    { backlog: counted(760, { otherDrains: 9 }), queue: hanging, helpers: overdue },
    helpers(4),
  ],
  [
    "counts moving drains as help",
    { backlog: counted(9000, { otherDrains: 1 }), queue: { ...busy, startsPerSec: 1000 }, helpers: overdue },
    helpers(1),
  ],
  [
    "keeps to max drains",
    { backlog: counted(9000, { otherDrains: 67 }), queue: hanging, helpers: overdue },
    helpers(2),
  ],
  [
    "counts again, though it is full",
    { backlog: { rows: 760 }, queue: { inFlight: 250 }, helpers: overdue },
    claim(0, true),
  ],
])("a drain %s", (_rule, known, action) => {
  expect(nextAction(state(known))).toEqual(action);
});
