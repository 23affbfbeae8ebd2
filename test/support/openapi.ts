import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect } from "vitest";
import { describeApi } from "../../src/http/openapi.js";

const document = JSON.parse(JSON.stringify(describeApi("https://tickless.example.com")));

/** A query or a header is all text, so its validator converts. */
const [bodies, texts] = [false, true].map((coerceTypes) =>
  addFormats(new Ajv2020({ strict: false, coerceTypes, inlineRefs: false, allErrors: true, verbose: true })).addSchema(
    document,
    "api",
  ),
);

// Fixed words come before `{id}`, which would match them too.
const templates = Object.keys(document.paths).sort((a, b) => Number(a.includes("{")) - Number(b.includes("{")));

function check(ajv, location: (string | number)[], value: unknown, isExcused = (_error) => false) {
  const pointer = location.map((step) => encodeURIComponent(String(step).replaceAll("/", "~1"))).join("/");
  const validate = ajv.getSchema(`api#/${pointer}/schema`);
  const fault = !validate
    ? "is not described"
    : !validate(value) && !validate.errors.every(isExcused) && ajv.errorsText(validate.errors);
  if (fault) throw new Error(`OpenAPI: ${location.join(" ")}: ${fault}`);
}

/** The API takes these too, but a generated client should not be offered them. */
function isLooseSpelling({ keyword, instancePath, params, data }) {
  if (keyword === "type") return /(tenant|workspace|user)_id$/.test(instancePath) && Number.isInteger(data);
  const spelt = (word) => String(word).trim().toLowerCase();
  return keyword === "enum" && params.allowedValues.map(spelt).includes(spelt(data));
}

function checkParameters(location: string[], operation, place: string, given: Record<string, string>) {
  for (const [index, { name, required, in: where }] of operation.parameters.entries()) {
    if (where === place && (required || given[name]))
      check(texts, [...location, "parameters", index], given[name], isLooseSpelling);
  }
}

/** An answer's schema allows new fields, for the sake of older clients. Today's answers must have none. */
function checkAllDescribed(schema, value, path: string) {
  if (typeof value !== "object" || value === null) return;
  if (schema.$ref) return checkAllDescribed(document.components.schemas[schema.$ref.split("/").at(-1)], value, path);
  if (schema.anyOf?.[1].type === "null") return checkAllDescribed(schema.anyOf[0], value, path);
  if (!schema.items && !schema.properties) return;
  for (const [name, member] of Object.entries(value)) {
    const described = schema.items ?? schema.properties[name];
    if (!described) throw new Error(`OpenAPI: ${path}.${name} is not described`);
    checkAllDescribed(described, member, `${path}.${name}`);
  }
}

/**
 * Throws unless the answer, and the request if it was accepted, fit the OpenAPI document. The document gives clean JSON
 * only, so a test of looser input sends it `raw`.
 */
export function checkExchange([method, path, body, options = {}]: unknown[], { status, body: answer, headers }) {
  const url = new URL(path, "https://tickless.example.com");
  const template = templates.find((each) => new RegExp(`^${each.replace("{id}", "[^/]+")}$`).test(url.pathname));
  const location = ["paths", template, method.toLowerCase()];
  const operation = document.paths[template]?.[method.toLowerCase()];
  if (!operation) return;
  const listed = status < 400 || operation.responses[status] ? status : "default";
  const response = operation.responses[listed];
  if (!response) throw new Error(`OpenAPI: ${method} ${template} has no status ${status}`);
  if (response.content || answer !== "") {
    const [type] = headers.get("content-type").split(";");
    check(bodies, [...location, "responses", listed, "content", type], answer);
    checkAllDescribed(response.content[type].schema, answer, `${method} ${template}`);
  }
  if (status >= 400 || options.raw) return;
  checkParameters(location, operation, "query", Object.fromEntries(url.searchParams));
  if (operation.requestBody && (body !== undefined || operation.requestBody.required)) {
    check(
      bodies,
      [...location, "requestBody", "content", "application/json"],
      JSON.parse(JSON.stringify(body)),
      isLooseSpelling,
    );
  }
}

export function checkWebhook({ json, headers }) {
  const location = ["webhooks", json.type, "post"];
  const operation = document.webhooks[json.type].post;
  check(bodies, [...location, "requestBody", "content", "application/json"], json);
  checkAllDescribed(operation.requestBody.content["application/json"].schema, json, json.type);
  checkParameters(location, operation, "header", headers);
}

/** In the tests of the API, makes every call of `world.api` check itself. */
export function checkAgainstOpenApi(world) {
  if (!/test\/(api|apps|calendar|recipes)\//.test(expect.getState().testPath ?? "")) return;
  const { api } = world;
  world.api = async (...request) => {
    const response = await api(...request);
    checkExchange(request, response);
    return response;
  };
}
