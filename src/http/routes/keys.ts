import * as contract from "../../contract/keys.js";
import { PageQuery } from "../../contract/workflows.js";
import * as operations from "../../operations/keys.js";
import { type Route, route } from "../route.js";

export const keyRoutes: Route[] = [
  route({
    name: "createKey",
    summary: "Create an API key",
    description: "The answer shows the key this once.",
    method: "post",
    path: "/keys",
    needs: "admin",
    body: contract.CreateKey,
    answer: contract.NewApiKey,
    statuses: [201],
    handle: (call, { body }) => operations.createKey(call, body),
  }),
  route({
    name: "listKeys",
    summary: "List API keys, newest first",
    method: "get",
    path: "/keys",
    query: PageQuery,
    answer: contract.ApiKeyPage,
    handle: (call, { query }) => operations.listKeys(call, query),
  }),
  route({
    name: "revokeKey",
    summary: "Revoke an API key",
    description: "That holds from the next request.",
    method: "delete",
    path: "/keys/{id}",
    needs: "admin",
    handle: (call, { id }) => operations.revokeKey(call, id),
  }),
  route({
    name: "resealSecrets",
    summary: "Encrypt stored secrets under the current master secret",
    method: "post",
    path: "/secrets/reseal",
    needs: "admin",
    answer: contract.ResealResult,
    handle: (call) => operations.reseal(call),
  }),
];
