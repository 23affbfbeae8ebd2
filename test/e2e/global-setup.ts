import { execFileSync } from "node:child_process";

/** Builds dist/, unless the run of CI or of the release check has built it for all of its suites. */
export default function setup() {
  if (process.env.TEST_DIST_IS_BUILT) return;
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts", "--quick"], { stdio: "inherit" });
}
