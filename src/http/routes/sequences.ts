import { Execution } from "../../contract/executions.js";
import { ScopeQuery } from "../../contract/schedules.js";
import * as contract from "../../contract/sequences.js";
import { endStep, sendSignal } from "../../operations/executions/signals.js";
import { type Route, route } from "../route.js";

export const sequenceRoutes: Route[] = [
  route({
    name: "sendSignal",
    summary: "Send a signal to a schedule's sequence",
    description:
      "The signal is kept until a wait takes it. It belongs to a one-off's run, even before that begins, or to a recurring schedule's oldest open run that has begun. The answer is 409 if there is no such run, or if it has 100 signals that no wait has taken.",
    method: "post",
    path: "/schedules/{id}/signals",
    query: ScopeQuery,
    body: contract.SendSignal,
    answer: contract.SignalReceipt,
    statuses: [202],
    handle: (call, { id, query, body }) => sendSignal(call, { id, ...query }, body),
  }),
  route({
    name: "wakeExecution",
    summary: "End a sequence's sleep now, or time out its wait",
    description: "The sequence then goes on at once, unless a pause holds it or it is outside its allowed hours.",
    method: "post",
    path: "/executions/{id}/wake",
    body: contract.EndStep,
    answer: Execution,
    handle: (call, { id, body }) => endStep(call, id, body),
  }),
];
