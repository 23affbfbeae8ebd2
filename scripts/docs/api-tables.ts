// The reference of the REST API, made from the OpenAPI document and so from the schemas that check each request.
import { ERROR_STATUS } from "../../src/contract/errors.js";
import type { JsonSchema } from "../../src/http/json-schemas.js";
import { describeApi } from "../../src/http/openapi.js";
import { permissionOf } from "../../src/http/route.js";
import { ROUTES } from "../../src/http/routes/index.js";
import { anchorOf, capitalised, code, number, sentences, table } from "./markdown.js";

export type Report = (fault: string) => void;

interface Operation {
  operationId: string;
  summary: string;
  description?: string;
  tags: string[];
  parameters: { name: string; in: string; required: boolean; description?: string; schema: JsonSchema }[];
  requestBody?: { content: { "application/json": { schema: JsonSchema } } };
}

const api = describeApi("https://cron.example.com") as {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, JsonSchema> };
};

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    title: `${method.toUpperCase()} ${path.replaceAll(/\{(\w+)\}/g, ":$1")}`,
  })),
);

/** What the API answers and sends. The bodies and queries that it takes are found from the routes. */
const ANSWERS = ["Schedule", "Execution", "Attempt", "Workflow", "Event", "BulkResult"];

function resolve(schema: JsonSchema): JsonSchema {
  const { $ref, anyOf = [] } = schema;
  const inner = $ref ? api.components.schemas[$ref.split("/").at(-1) ?? ""] : anyOf.find((each) => each.$ref);
  return inner ? { ...resolve(inner), ...schema, $ref: undefined, anyOf: undefined } : schema;
}

function typeOf(given: JsonSchema): string {
  const { type, enum: words, anyOf, minimum, maximum, items, format } = resolve(given);
  if (words) return words.flatMap((word) => (word === null ? [] : code(String(word)))).join(", ");
  if (anyOf) return anyOf.flatMap((each) => (each.type === "null" ? [] : typeOf(each))).join(" or ");
  const kind = [type].flat()[0];
  if (kind === "array") return `list of ${typeOf(items as JsonSchema)}`;
  if (minimum !== undefined && maximum !== undefined) return `${number(minimum)} to ${number(maximum)}`;
  return format === "date-time" ? "instant" : (kind ?? "any JSON");
}

/** Writes tables of fields, and describes each field only in the first table that has it. */
class FieldTables {
  readonly sections: string[] = [];
  private readonly described: { name: string; row: string; heading: string }[] = [];

  constructor(private readonly report: Report) {}

  /** An answer repeats the fields of its request, and need not describe them again. */
  add(heading: string, schema: JsonSchema, kind: "request" | "answer"): void {
    const rows = this.rowsOf(schema, "");
    const own: string[][] = [];
    const elsewhere = new Map<string, string[]>();
    for (const { prefix, name, type, text } of rows) {
      const leaf = name.replace("?", "");
      const home = this.described.find(
        (each) => each.name === leaf && (text ? each.row === type + text : kind === "answer"),
      );
      if (home && home.heading !== heading) {
        const link = `[${home.heading}](#${anchorOf(home.heading)})`;
        const lead = prefix ? `Within ${code(prefix.slice(0, -1))}, as for ${link}` : `As for ${link}`;
        elsewhere.set(lead, [...(elsewhere.get(lead) ?? []), code(name)]);
        continue;
      }
      if (!text) this.report(`The field ${prefix}${name} of ${heading} needs a description in src/contract.`);
      this.described.push({ name: leaf, row: type + text, heading });
      own.push([code(prefix + name), type, text]);
    }
    const links = [...elsewhere].map(([lead, names]) => `- ${lead}: ${names.join(", ")}.`);
    const parts = [own.length > 0 && table(["Field", "Type", "Meaning"], own), links.join("\n")].filter(Boolean);
    this.sections.push([`## ${heading}`, ...parts].join("\n\n"));
  }

  private rowsOf(schema: JsonSchema, prefix: string): { prefix: string; name: string; type: string; text: string }[] {
    const { properties = {}, items } = resolve(schema);
    if (items) return this.rowsOf(items as JsonSchema, prefix.replace(/\.$/, "[]."));
    return Object.entries(properties).flatMap(([name, given]) => {
      const field = resolve(given as JsonSchema);
      if (field.readOnly) return [];
      const row = { prefix, name, type: typeOf(field), text: sentences(field.description) };
      const inner = field.anyOf?.find((each) => each.properties || each.items) ?? field;
      return [row, ...this.rowsOf(inner, `${prefix}${name}.`)];
    });
  }
}

function inputOf({ parameters, requestBody }: Operation): JsonSchema {
  const query = parameters.filter((each) => each.in === "query");
  const inQuery = query.map(({ name, schema, description }) => [`?${name}`, { ...schema, description }]);
  const body = requestBody && resolve(requestBody.content["application/json"].schema);
  return { properties: { ...body?.properties, ...Object.fromEntries(inQuery) } };
}

const takesInput = (operation: Operation): boolean => Object.keys(inputOf(operation).properties ?? {}).length > 0;

export function fieldTables(report: Report): string {
  const tables = new FieldTables(report);
  for (const operation of operations.filter(takesInput)) tables.add(operation.title, inputOf(operation), "request");
  for (const name of ANSWERS) tables.add(name, { $ref: name }, "answer");
  tables.add("Webhook", resolve({ $ref: "ScheduleFired" }).properties?.data as JsonSchema, "answer");
  return tables.sections.join("\n\n");
}

export function routeTables(): string {
  const groups = [...new Set(operations.map(({ tags: [tag = ""] }) => tag))];
  const rowOf = (operation: (typeof operations)[number]): string[] => {
    const { title, operationId, summary, description } = operation;
    const route = ROUTES.find(({ name }) => name === operationId);
    const needs = route && permissionOf(route);
    return [
      takesInput(operation) ? `[${code(title)}](fields.md#${anchorOf(title)})` : code(title),
      code(operationId),
      sentences(summary, description, !!needs && needs !== "schedules:write" && `It needs ${code(needs)}`),
    ];
  };
  return groups
    .map((group) => {
      const rows = operations.filter(({ tags }) => tags.includes(group)).map(rowOf);
      return `## ${capitalised(group)}\n\n${table(["Route", "In the client", "What it does"], rows)}`;
    })
    .join("\n\n");
}

export function errorTable(): string {
  const codes = Object.entries(ERROR_STATUS);
  const statuses = [...new Set(codes.map(([, status]) => status))].sort((a, b) => a - b);
  const codesOf = (wanted: number): string[] =>
    codes.flatMap(([name, status]) => (status === wanted ? code(name) : []));
  return table(
    ["Status", "Codes"],
    statuses.map((status) => [String(status), codesOf(status).join(", ")]),
  );
}
