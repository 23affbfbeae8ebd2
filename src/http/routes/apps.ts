import * as contract from "../../contract/apps.js";
import { parseInput } from "../../contract/parse.js";
import { PageQuery } from "../../contract/workflows.js";
import * as operations from "../../operations/apps/apps.js";
import { type Route, route } from "../route.js";

export const appRoutes: Route[] = [
  route({
    name: "syncApp",
    summary: "Make an app's workflows and schedules match its declaration",
    description: "It changes all or nothing. An app has up to 1,000 workflows and 1,000 schedules.",
    method: "put",
    path: "/apps/{id}",
    needs: "workflows:write",
    query: contract.SyncQuery,
    body: contract.SyncApp,
    answer: contract.SyncResult,
    handle: (call, { id, query, body }) =>
      operations.syncApp(call, parseInput(contract.AppId, { app: id }).app, body, query),
  }),
  route({
    name: "listApps",
    summary: "List apps, newest first",
    method: "get",
    path: "/apps",
    query: PageQuery,
    answer: contract.AppPage,
    handle: (call, { query }) => operations.listApps(call, query),
  }),
  route({
    name: "getApp",
    summary: "Read an app",
    method: "get",
    path: "/apps/{id}",
    answer: contract.App,
    handle: (call, { id }) => operations.getApp(call, id),
  }),
  route({
    name: "deleteApp",
    summary: "Delete an app with its declared schedules and their history",
    method: "delete",
    path: "/apps/{id}",
    needs: "workflows:write",
    handle: (call, { id }) => operations.deleteApp(call, id),
  }),
];
