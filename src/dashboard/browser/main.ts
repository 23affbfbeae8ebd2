/** Runs in the browser, and `scripts/build-assets.ts` bundles it. Every page works without it. */
import { startButtons } from "./buttons.js";
import { startEditor } from "./editor.js";
import { startNavigation } from "./navigation.js";
import { startRefreshing } from "./refresh.js";
import { showLocalTimes } from "./times.js";

showLocalTimes(document);
startNavigation();
startButtons();
startEditor();
startRefreshing();
