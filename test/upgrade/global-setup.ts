import { RELEASE_1, RELEASE_2 } from "../../scripts/upgrade/old-releases.js";

export default async function setup() {
  await Promise.all([RELEASE_1.build(), RELEASE_2.build()]);
}
