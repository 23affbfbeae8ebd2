import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { SETTINGS_FILE } from "../../src/cli/init-templates.js";
import { emptyFolder, run, writeFiles } from "./run.js";

/** A folder with the tarball installed, in which `tickless init` has run. */
export async function initProject({ scratch, project }, host) {
  const folder = emptyFolder(scratch, `init-${host}`);
  await run(scratch, "cp", "-al", join(project, "node_modules"), join(project, "package.json"), folder);
  const { steps } = JSON.parse(await run(folder, "npx", "--no", "tickless", "init", host, "--json"));
  const commands = steps.flatMap((step) => step.commands);
  const template = readFileSync(join(folder, SETTINGS_FILE), "utf8");

  /** Runs a step as it was printed. */
  const follow = (name) => run(folder, ...commands.find((command) => command.includes(`tickless ${name}`)).split(" "));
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
