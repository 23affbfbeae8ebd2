import * as contract from "../../contract/reconcile.js";
import { cancelUnlisted, listReconcileSet } from "../../operations/schedules/reconcile.js";
import { reconcileRows } from "../../operations/schedules/reconcile-rows.js";
import { type Route, route } from "../route.js";

export const reconcileRoutes: Route[] = [
  route({
    name: "listReconcileSet",
    summary: "Begin a reconcile: list a workflow's live, keyed, recurring schedules",
    method: "get",
    path: "/workflows/{id}/reconcile",
    query: contract.ReconcileSetQuery,
    answer: contract.ReconcileSet,
    handle: (call, { id, query }) => listReconcileSet(call, id, query),
  }),
  route<unknown, contract.ReadRows, contract.ReconciledRows>({
    name: "reconcileRows",
    summary: "Create or update the schedules of up to 1,000 rows, and report each bad row",
    method: "post",
    path: "/workflows/{id}/reconcile",
    body: contract.ReconcileRows,
    readBody: contract.readReconcileRows,
    answer: contract.ReconciledRows,
    handle: (call, { id, body }) => reconcileRows(call, id, body),
  }),
  route({
    name: "cancelUnlisted",
    summary: "End a reconcile: cancel the schedules that no row named",
    method: "post",
    path: "/workflows/{id}/reconcile/cancel",
    body: contract.ReconcileCancel,
    answer: contract.ReconcileCancelled,
    handle: (call, { id, body }) => cancelUnlisted(call, id, body),
  }),
];
