import type { Hono } from "hono";
import type * as z from "zod";
import { WorkingDayCalendar } from "../contract/calendars.js";
import { Callback, CallbackReceipt } from "../contract/executions.js";
import { IdempotencyHeaders } from "../contract/idempotency.js";
import { Schedule } from "../contract/schedules.js";
import { StepReceipt, StepReport, StoredSteps } from "../contract/sequences.js";
import { Health, Problem } from "../contract/status.js";
import { takesIfMatch, VersionHeaders } from "../contract/versions.js";
import {
  BatchAnswer,
  ExecutionsAlert,
  ScheduleBatch,
  ScheduleFired,
  WebhookHeaders,
} from "../contract/webhook-schemas.js";
import { SavedWorkflow, Workflow, WorkflowWithSecret } from "../contract/workflows.js";
import type { AppEnv } from "./env.js";
import { type JsonSchema, type JsonSchemas, toJsonSchemas, withoutNull } from "./json-schemas.js";
import { type Route, statusesOf } from "./route.js";
import { ROUTES } from "./routes/index.js";

type Described = Omit<Route, "handle">;

const OPEN_ROUTES: Described[] = [
  {
    name: "callBack",
    summary: "Report on an execution, at the callback_url of its webhook",
    method: "post",
    path: "/callbacks/{id}",
    body: Callback,
    answer: CallbackReceipt,
  },
  {
    name: "reportStep",
    summary: "Store a step of a sequence, at the callback_url of its webhook",
    description:
      "Only the running attempt can store a step, and any other gets 409. A step that is stored already stays as it is, so the call can be repeated.",
    method: "post",
    path: "/callbacks/{id}/steps",
    body: StepReport,
    answer: StepReceipt,
  },
  {
    name: "listSteps",
    summary: "Read a sequence's stored steps, at the callback_url of its webhook",
    method: "get",
    path: "/callbacks/{id}/steps",
    answer: StoredSteps,
  },
  {
    name: "getHealth",
    summary: "Whether the tick is alive",
    method: "get",
    path: "/health",
    answer: Health,
    statuses: [200, 503],
  },
];

interface DescribedWebhook {
  type: string;
  name: string;
  summary: string;
  body: z.ZodType;
  /** What the consumer may answer about each execution of a batch. */
  answer?: z.ZodType;
}

const WEBHOOKS: DescribedWebhook[] = [
  { type: "schedule.fired", name: "scheduleFired", summary: "One attempt of an execution", body: ScheduleFired },
  {
    type: "schedule.batch",
    name: "scheduleBatch",
    summary: "One attempt of each of several executions, for a workflow with a batch",
    body: ScheduleBatch,
    answer: BatchAnswer,
  },
  { type: "executions.alert", name: "executionsAlert", summary: "What went wrong lately", body: ExecutionsAlert },
];

/** POSTs that pay no heed to an Idempotency-Key. */
const ALWAYS_PERFORMED = [
  "callBack",
  "reportStep",
  "createKey",
  "previewSchedule",
  "sendProbe",
  "resealSecrets",
  "adoptDatabase",
  "cancelExecution",
  "reconcileRows",
  "cancelUnlisted",
  "erase",
];

const TAGGED_ANSWERS = [Schedule, Workflow, SavedWorkflow, WorkflowWithSecret, WorkingDayCalendar];
const ETAG_HEADER = {
  description: "Names this version. Send it as If-Match, so that a write cannot undo an edit that came in between.",
  schema: { type: "string" },
};

export function routes(router: Hono<AppEnv>): void {
  let document: object | undefined;
  router.get("/openapi.json", (c) => {
    document ??= describeApi(c.env.settings.url);
    return c.json(document);
  });
}

export function describeApi(url: string): object {
  const described = [...ROUTES, ...OPEN_ROUTES];
  const used = described.flatMap(({ query, body, answer }) => [query ?? [], body ?? [], answer ?? []].flat());
  const ofWebhooks = WEBHOOKS.flatMap(({ body, answer }) => [body, answer ?? []].flat());
  const schemas = toJsonSchemas([...used, Problem, IdempotencyHeaders, VersionHeaders, WebhookHeaders, ...ofWebhooks]);
  allowLoneEntry(schemas.components.DeclaredWorkflow?.properties ?? {});
  const paths: Record<string, object> = {};
  for (const route of described) paths[route.path] = { ...paths[route.path], [route.method]: describe(route, schemas) };
  return {
    openapi: "3.1.0",
    info: { title: "Tickless", version: "1" },
    servers: [{ url }],
    paths,
    webhooks: Object.fromEntries(WEBHOOKS.map((each) => [each.type, { post: describeWebhook(each, schemas) }])),
    components: { securitySchemes: { apiKey: { type: "http", scheme: "bearer" } }, schemas: schemas.components },
  };
}

/** The contract reads a declared `schedule` of one entry as a list of one, and so shows only the list. */
function allowLoneEntry(properties: NonNullable<JsonSchema["properties"]>): void {
  const { description, ...list } = properties.schedule as JsonSchema;
  properties.schedule = { description, anyOf: [list, list.items as JsonSchema] };
}

function describe(route: Described, schemas: JsonSchemas): object {
  const { name, method, path, query, body, answer } = route;
  const headers = TAGGED_ANSWERS.some((schema) => schema === answer) ? { ETag: ETAG_HEADER } : undefined;
  const success = {
    description: "Success",
    headers,
    content: answer && { "application/json": { schema: schemas.of(answer) } },
  };
  const takesKey = method === "post" && !ALWAYS_PERFORMED.includes(name);
  return {
    operationId: name,
    summary: route.summary,
    description: route.description,
    tags: [path.split("/")[1]],
    security: OPEN_ROUTES.includes(route) ? [] : [{ apiKey: [] }],
    parameters: [
      ...(path.includes("{id}") ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : []),
      ...(query ? parameters("query", schemas.of(query)) : []),
      ...(takesKey ? parameters("header", schemas.of(IdempotencyHeaders)) : []),
      ...(takesIfMatch(route) ? parameters("header", schemas.of(VersionHeaders)) : []),
    ],
    requestBody: body && requestBody(body, schemas, !(path.includes("{id}/") && body.safeParse({}).success)),
    responses: {
      ...Object.fromEntries(statusesOf(route).map((status) => [status, success])),
      default: { description: "A problem", content: { "application/problem+json": { schema: schemas.of(Problem) } } },
    },
  };
}

function describeWebhook({ name, summary, body, answer }: DescribedWebhook, schemas: JsonSchemas): object {
  return {
    operationId: name,
    summary,
    description: "As sent by a workflow whose body is envelope.",
    security: [],
    parameters: parameters("header", schemas.of(WebhookHeaders)),
    requestBody: requestBody(body, schemas, true),
    responses: {
      "2XX": { description: "A success, unless the header Tickless-Status says otherwise." },
      410: { description: "A failure that is not retried." },
      default: { description: "A failure that is retried, after Retry-After if that is given." },
      ...(answer && {
        "2XX": {
          description: "Without results, a complete answer means that all succeeded. It is read up to 1 MiB.",
          content: { "application/json": { schema: schemas.of(answer) } },
        },
        410: { description: "A failure that is retried in smaller batches, and is final for a batch of one." },
      }),
    },
  };
}

function parameters(place: "query" | "header", { properties = {}, required = [] }: JsonSchema): object[] {
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...schema } = withoutNull(property as JsonSchema);
    return { name, in: place, required: required.includes(name), description, schema };
  });
}

function requestBody(body: z.ZodType, schemas: JsonSchemas, required: boolean): object {
  return { required, content: { "application/json": { schema: schemas.of(body) } } };
}
