import { nudgeInbox } from "../../operations/inbox/nudge.js";
import { type Route, route } from "../route.js";

export const inboxRoutes: Route[] = [
  route({
    name: "nudgeInbox",
    summary: "Have Tickless look soon for timers that were written in an app's transaction",
    description:
      "The SDK calls this by itself. A transaction that commits before the call, or within three seconds of it, is " +
      "noticed within two seconds. Without the call, it is noticed at the next tick.",
    method: "post",
    path: "/inbox/nudge",
    handle: (call) => nudgeInbox(call),
  }),
];
