import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { emptyFolder, run, writeFiles } from "./run.js";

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

/** Clones and installs as the quick start does, packs the clone, and installs the tarball in an empty folder. */
export default async function setup({ provide }) {
  // With PACKAGE_TEST_DIR the installs are kept there, and a later run only brings them up to date.
  const kept = process.env.PACKAGE_TEST_DIR;
  const scratch = kept ?? mkdtempSync(join(tmpdir(), "tickless-package-"));
  const source = await snapshot(emptyFolder(scratch, "source"));

  const clone = join(scratch, "clone");
  if (!existsSync(clone)) await run(scratch, "git", "clone", "--quiet", source, clone);
  await run(clone, "git", "fetch", "--quiet", source, "HEAD");
  await run(clone, "git", "reset", "--quiet", "--hard", "FETCH_HEAD");
  await run(clone, "npm", "install");

  const tarball = (await run(clone, "npm", "pack", "--pack-destination", scratch)).trim().split("\n").at(-1);
  const project = join(scratch, "project");
  writeFiles(project, { "package.json": "{}" });
  for (const stale of ["package-lock.json", "node_modules/tickless"]) {
    rmSync(join(project, stale), { recursive: true, force: true });
  }
  await run(project, "npm", "install", join(scratch, tarball), "hono");

  provide("folders", { scratch, source, clone, project });
  return () => kept || rmSync(scratch, { recursive: true });
}
