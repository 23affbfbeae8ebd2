import { Argument, Command, InvalidArgumentError, Option } from "commander";
import type { Plan, Platform } from "../../engine/budget.js";
import { type Written, writeProject } from "./files.js";
import { DEFAULT_REGION, HOBBY_TICK_MINUTES, SETTINGS_FILE } from "./templates.js";

interface Step {
  text: string;
  commands: string[];
}

const PLAN_NAMES: Record<Platform, Record<Plan, string>> = {
  cloudflare: { free: "Workers Free", paid: "Workers Paid" },
  vercel: { free: "Vercel Hobby", paid: "Vercel Pro" },
};

const IF_ON_FREE: Record<Platform, string> = {
  cloudflare: "On Workers Free, set TICKLESS_PLAN=free.",
  vercel: "On Hobby, delete the files just created and run init again with --plan free.",
};

export function initCommand(): Command {
  return new Command("init")
    .description("write the files that deploy Tickless from this folder, with fresh secrets")
    .addArgument(new Argument("<host>", "where it will run").choices(Object.keys(PLAN_NAMES)))
    .addOption(
      new Option("--plan <plan>", "your plan there; Vercel Hobby is free").choices(["free", "paid"]).default("paid"),
    )
    .option("--region <region>", `on Cloudflare: where your Neon and Redis are (${DEFAULT_REGION})`, readRegion)
    .option("--json", "print what was written, and the next steps, as JSON")
    .addHelpText("after", "\nNo file is overwritten. A folder that deploys already gets only the settings file.")
    .action(runInit);
}

/** Upstash shows a region as eu-central-1, Neon as aws-eu-central-1, and Cloudflare wants aws:eu-central-1. */
export function readRegion(text: string): string {
  const [, cloud, name] = /^(?:(aws|gcp|azure)[:-])?([a-z][a-z\d-]+)$/.exec(text.trim().toLowerCase()) ?? [];
  if (name && (cloud || /^[a-z]{2}-[a-z]+-\d$/.test(name))) return `${cloud ?? "aws"}:${name}`;
  throw new InvalidArgumentError("It must be a cloud's region, such as aws:eu-central-1 or gcp:europe-west1.");
}

function runInit(host: Platform, options: { plan: Plan; region?: string; json?: boolean }, command: Command): void {
  const { plan, region, json } = options;
  if (region && host === "vercel")
    command.error('--region is for Cloudflare. On Vercel, set "regions" in vercel.json.');
  let written: Written;
  try {
    written = writeProject(process.cwd(), host, plan, region);
  } catch (error) {
    command.error(`Cannot write in this folder: ${(error as Error).message}`);
  }
  const steps = nextSteps(host, plan);
  if (json) console.log(JSON.stringify({ host, plan, ...written, steps }, null, 2));
  else console.log([...describeFiles(written, host, plan), "", "Next:", ...steps.flatMap(describeStep)].join("\n"));
}

function nextSteps(host: Platform, plan: Plan): Step[] {
  const tickless = (command: string): string => `npx tickless ${command} --env-file ${SETTINGS_FILE}`;
  const deploy: Record<Platform, Step[]> = {
    cloudflare: [
      {
        text: "Deploy, with the settings as secrets.",
        commands: ["npm install --save-dev wrangler@4.86", `npx wrangler deploy --secrets-file ${SETTINGS_FILE}`],
      },
    ],
    vercel: [
      { text: "Make the Vercel project.", commands: ["npm install hono", "npx vercel link"] },
      {
        text: `Import ${SETTINGS_FILE} under the project's Settings, Environment Variables, for Production only. Deploy.`,
        commands: ["npx vercel deploy --prod"],
      },
    ],
  };
  const startTick = { text: "Start the tick.", commands: [tickless(`tick-schedule --every ${HOBBY_TICK_MINUTES}m`)] };
  return [
    { text: `Fill in the blanks in ${SETTINGS_FILE}.`, commands: [] },
    { text: "Create the tables.", commands: [tickless("migrate")] },
    ...deploy[host],
    ...(host === "vercel" && plan === "free" ? [startTick] : []),
    { text: "Check the whole loop.", commands: [tickless("doctor")] },
  ];
}

function describeFiles({ created, appended, kept, existing_project }: Written, host: Platform, plan: Plan): string[] {
  const lines = [
    ...created.map((name) => `Created   ${name}`),
    ...appended.map((name) => `Added to  ${name}`),
    ...kept.map((name) => `Kept      ${name}`),
  ];
  if (existing_project) {
    lines.push(
      "",
      `This folder has ${existing_project} already, so no entry or configuration was written. If that is another`,
      "app, mount Tickless in it (docs/embedding.md), or run init in a folder of its own.",
    );
  }
  if (created.includes(SETTINGS_FILE)) {
    lines.push("", `These are for ${PLAN_NAMES[host][plan]}.${plan === "paid" ? ` ${IF_ON_FREE[host]}` : ""}`);
  }
  if (created.includes("wrangler.toml")) lines.push("The region in wrangler.toml must be that of your Neon and Redis.");
  return lines;
}

function describeStep({ text, commands }: Step, index: number): string[] {
  return [`  ${index + 1}. ${text}`, ...commands.map((command) => `       ${command}`)];
}
