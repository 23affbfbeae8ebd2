import type { Workflow } from "../../contract/workflows.js";
import { connect } from "../connection.js";
import { type Action, CommandError } from "../context.js";
import { fieldsOf, requireChange } from "../fields.js";
import { fieldLines, showList } from "../show.js";

const RENAMED = { to: "url", header: "headers" };

export const list: Action = async (context, options) => {
  const client = await connect(context);
  await showList(context, options, {
    name: "workflows",
    read: client.listWorkflows,
    columns: {
      ID: ({ id }: Workflow) => id,
      STATUS: ({ paused }) => (paused ? "paused" : "active"),
      APP: ({ app }) => app,
      LIMITS: limitsInWords,
      ADDRESS: ({ method, url }) => `${method} ${url}`,
    },
  });
};

function limitsInWords({ limits = [], max_concurrency, batch }: Workflow): string | undefined {
  const words = limits.map(
    ({ rate, per, concurrency, by }) =>
      (rate ? `${rate} per ${per}` : `${concurrency} at once`) + (by ? ` by ${by}` : ""),
  );
  if (batch) words.push(`batches of ${batch.size}`);
  return [...(max_concurrency ? [`${max_concurrency} at once`] : []), ...words].join(", ") || undefined;
}

export const get: Action = async (context, _options, [id = ""]) => {
  const workflow = await (await connect(context)).getWorkflow(id);
  context.output.result(
    workflow,
    fieldLines({ ...workflow, headers: Object.keys(workflow.headers).join(", ") || null }),
  );
};

export const put: Action = async (context, options, [id = ""]) => {
  if (options.to === undefined) throw new CommandError("Say where its webhooks go, with --to <url>.");
  const workflow = await (await connect(context)).putWorkflow(id, { url: options.to, ...fieldsOf(options, RENAMED) });
  const hint = "`tickless workflows secret` shows what signs its webhooks.";
  context.output.result(workflow, [`Workflow ${workflow.id} is saved. ${hint}`]);
};

export const update: Action = async (context, options, [id = ""]) => {
  const fields = requireChange(fieldsOf(options, RENAMED));
  const client = await connect(context);
  // The API replaces the whole set, and keeps the value of a header that is sent back as it was read.
  const given = Object.keys(options.header ?? {}).map((name) => name.toLowerCase());
  const present = options.header ? Object.entries((await client.getWorkflow(id)).headers) : [];
  const kept = Object.fromEntries(present.filter(([name]) => !given.includes(name.toLowerCase())));
  const workflow = await client.updateWorkflow(id, {
    ...fields,
    ...(options.header && { headers: { ...kept, ...options.header } }),
  });
  context.output.result(workflow, [`Workflow ${workflow.id} is saved.`]);
};

function switchWith(method: "pauseWorkflow" | "resumeWorkflow"): Action {
  return async (context, options, [id = ""]) => {
    const workflow = await (await connect(context))[method](id, fieldsOf(options));
    context.output.result(workflow, [`Workflow ${workflow.id} is ${workflow.paused ? "paused" : "active"}.`]);
  };
}

export const pause: Action = switchWith("pauseWorkflow");
export const resume: Action = switchWith("resumeWorkflow");

export const secret: Action = async (context, { rotate }, [id = ""]) => {
  const client = await connect(context);
  const answer = await (rotate ? client.rotateWorkflowSecret(id) : client.getWorkflowSecret(id));
  context.output.result(answer, [answer.secret]);
};

export const remove: Action = async (context, _options, [id = ""]) => {
  await (await connect(context)).deleteWorkflow(id);
  context.output.result({ id, deleted: true }, [`Workflow ${id} is deleted.`]);
};
