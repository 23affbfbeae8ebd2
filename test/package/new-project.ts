import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { SETTINGS_FILE } from "../../src/cli/init/templates.js";
import { emptyFolder, run, writeFiles } from "./run.js";

/** Runs the first commands of a host's guide as they stand there, but for the one that needs an account. */
export async function followGuide({ scratch, clone }, host) {
  const desk = emptyFolder(scratch, `guide-${host}`);
  symlinkSync(clone, join(desk, "tickless"));
  const blocks = [...readFileSync(`docs/${host}.md`, "utf8").matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  const commands = [...new Set([blocks[0], blocks.find((block) => block.includes("tickless init"))])].join("");
  const output = await run(desk, "sh", "-ec", commands.replace("npx vercel link\n", ""));
  return { folder: join(desk, "scheduler"), output };
}

/** The rest of the guide, by the steps that `tickless init` printed. */
export function nextSteps({ folder, output }) {
  const commands = output.split("\n").map((line) => line.trim());
  const template = readFileSync(join(folder, SETTINGS_FILE), "utf8");

  /** Runs a step as it was printed. */
  const follow = (name) =>
    run(folder, ...commands.find((command) => command.startsWith(`npx tickless ${name}`)).split(" "));
  return {
    folder,
    follow,
    settings: parseEnv(template),
    /** The steps before the deploy: fill in the blanks, and migrate. */
    async prepare(env) {
      const filled = template.replace(/^(\w+)=$/gm, (_, name) => `${name}=${env[name]}`);
      writeFiles(folder, { [SETTINGS_FILE]: `${filled}TICKLESS_ALLOWED_PRIVATE_HOSTS=127.0.0.1\n` });
      await follow("migrate");
    },
  };
}
