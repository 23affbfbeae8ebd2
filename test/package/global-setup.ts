import { cpSync, existsSync, mkdtempSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { followGuide } from "./new-project.js";
import { emptyFolder, run } from "./run.js";

/** A repository with one commit that holds the working tree, since a git URL sees only commits. */
async function snapshot(folder) {
  const names = (await run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
  for (const name of names.filter((name) => existsSync(name))) cpSync(name, join(folder, name));
  const git = (...args) => run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args);
  await git("init", "--quiet");
  await git("add", "--all");
  await git("commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Snapshot");
  return folder;
}

/** Gigabytes of small files. Node's rmSync would block Vitest for so long that it blames the last test file. */
async function remove(scratch) {
  await Promise.all(readdirSync(scratch).map((name) => run(scratch, "rm", "-rf", name)));
  await run(".", "rm", "-rf", scratch);
}

/** Clones and installs as the quick start does, makes a project as each host's guide does, and leaves both tarballs in scratch. */
export default async function setup({ provide }) {
  // With PACKAGE_TEST_DIR the clone is kept there, and a later run only brings it up to date.
  const kept = process.env.PACKAGE_TEST_DIR;
  const scratch = kept ?? mkdtempSync(join(tmpdir(), "tickless-package-"));
  const source = await snapshot(emptyFolder(scratch, "source"));

  const clone = join(scratch, "tickless");
  if (!existsSync(clone)) await run(scratch, "git", "clone", "--quiet", source, clone);
  await run(clone, "git", "fetch", "--quiet", source, "HEAD");
  await run(clone, "git", "reset", "--quiet", "--hard", "FETCH_HEAD");
  await run(clone, "npm", "install");

  // Both pack the clone, which a test must not be building meanwhile.
  const vercel = await followGuide({ scratch, clone }, "vercel");
  const cloudflare = await followGuide({ scratch, clone }, "cloudflare");
  const project = vercel.folder;
  for (const name of readdirSync(project).filter((name) => name.endsWith(".tgz"))) {
    cpSync(join(project, name), join(scratch, name));
  }
  await run(clone, "npm", "run", "pack:sdk", "--", scratch);

  provide("folders", { scratch, source, clone, project, guides: { vercel, cloudflare } });
  return () => kept || remove(scratch);
}
