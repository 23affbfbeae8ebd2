import { EventPage, EventQuery } from "../../contract/events.js";
import { listEvents } from "../../operations/events.js";
import { type Route, route } from "../route.js";

export const eventRoutes: Route[] = [
  route({
    name: "listEvents",
    summary: "List who changed which schedule or workflow, newest first",
    method: "get",
    path: "/events",
    query: EventQuery,
    answer: EventPage,
    handle: (call, { query }) => listEvents(call, query),
  }),
];
