import { Erase, EraseResult } from "../../contract/erase.js";
import { erase } from "../../operations/erase.js";
import { type Route, route } from "../route.js";

export const eraseRoutes: Route[] = [
  route({
    name: "erase",
    summary: "Erase everything stored under a tenant, a workspace or a user",
    description:
      "It takes at least one scope field, and also revokes the API keys that lie within the scope. It cannot be undone.",
    method: "post",
    path: "/erase",
    needs: "admin",
    body: Erase,
    answer: EraseResult,
    handle: (call, { body }) => erase(call, body),
  }),
];
