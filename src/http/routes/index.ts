import type { Route } from "../route.js";
import { appRoutes } from "./apps.js";
import { calendarRoutes } from "./calendars.js";
import { doctorRoutes } from "./doctor.js";
import { eraseRoutes } from "./erase.js";
import { eventRoutes } from "./events.js";
import { executionRoutes } from "./executions.js";
import { exportRoutes } from "./export.js";
import { inboxRoutes } from "./inbox.js";
import { keyRoutes } from "./keys.js";
import { occurrenceRoutes } from "./occurrences.js";
import { reconcileRoutes } from "./reconcile.js";
import { scheduleRoutes } from "./schedules.js";
import { sequenceRoutes } from "./sequences.js";
import { workflowRoutes } from "./workflows.js";

export const ROUTES: Route[] = [
  ...scheduleRoutes,
  ...occurrenceRoutes,
  ...calendarRoutes,
  ...executionRoutes,
  ...sequenceRoutes,
  ...eventRoutes,
  ...workflowRoutes,
  ...reconcileRoutes,
  ...appRoutes,
  ...keyRoutes,
  ...eraseRoutes,
  ...exportRoutes,
  ...inboxRoutes,
  ...doctorRoutes,
];
