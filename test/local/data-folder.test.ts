import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openDataFolder } from "../../src/local/data-folder.js";
import { listenForConnections } from "../../src/local/loopback.js";

function emptyFolder() {
  const path = mkdtempSync(join(tmpdir(), "tickless-folder-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

async function heldPort() {
  const listener = await listenForConnections(0);
  onTestFinished(listener.close);
  return listener.port;
}

test("of several stacks that start together, no two get the folder", async () => {
  const path = emptyFolder();
  const ports = await Promise.all([heldPort(), heldPort(), heldPort()]);
  const outcomes = await Promise.allSettled(ports.map((port) => openDataFolder(path, port)));
  expect(outcomes.filter(({ status }) => status === "fulfilled").length).toBeLessThanOrEqual(1);
});

test("a lock whose process id lives on without its port is taken over", async () => {
  const path = emptyFolder();
  const port = await heldPort();
  const crashed = await listenForConnections(0);
  await openDataFolder(path, crashed.port);
  await expect(openDataFolder(path, port)).rejects.toThrow("is in use");

  await crashed.close();
  await openDataFolder(path, port);
  expect(readdirSync(path)).toEqual([`lock-${process.pid}-${port}`]);
});

test("a store is made again only if its first opening was cut short", async () => {
  const folder = await openDataFolder(emptyFolder(), await heldPort());
  const adding = (file, fail?) => async (path) => {
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, file), "");
    if (fail) throw new Error("cut short");
    return readdirSync(path);
  };
  await expect(folder.openStore("db", adding("half", true))).rejects.toThrow();
  expect(await folder.openStore("db", adding("a"))).toEqual(["a"]);
  await expect(folder.openStore("db", adding("b", true))).rejects.toThrow();
  expect(await folder.openStore("db", adding("c"))).toEqual(["a", "b", "c"]);
});
