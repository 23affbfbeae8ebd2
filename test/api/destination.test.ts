import { describe, expect, it } from "vitest";
import { checkDestination } from "../../src/core/destination.js";

describe("the destination guard", () => {
  it("takes an international name however often it is asked", () => {
    for (let count = 0; count < 20_000; count++) checkDestination("https://example.com/", []);
    expect(checkDestination("https://bücher.example/", [])).toBe("https://xn--bcher-kva.example/");
  });

  it.each([
    "localhost",
    "LOCALHOST.",
    "app.localhost",
    "db.internal",
    "printer.local",
    "intranet",
    "127.0.0.1",
    "127.1",
    "2130706433",
    "0x7f.0.0.1",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.1.1",
    "100.64.0.1",
    "224.0.0.1",
    "[::1]",
    "[::]",
    "[fd00::1]",
    "[fe80::1]",
    "[::ffff:10.0.0.1]",
    "[::10.0.0.1]",
    "[64:ff9b::10.0.0.1]",
    "[2002:a00:1::]",
  ])("refuses %s", (host) => {
    expect(() => checkDestination(`https://${host}/hook`, [])).toThrow(/not a public host/);
  });

  it.each(["ftp://example.com/", "file:///etc/hosts", "javascript:1", ""])("refuses %j", (url) => {
    expect(() => checkDestination(url, [])).toThrow(/not a web address/);
  });

  it("allows a listed host over http, and no other", () => {
    expect(checkDestination("http://[::1]:3000/a#b", ["::1"])).toBe("http://[::1]:3000/a");
    expect(() => checkDestination("http://127.0.0.2/", ["127.0.0.1"])).toThrow();
  });

  it("gives public addresses in normal form", () => {
    expect(checkDestination("HTTPS://Bücher.example:443/a b?x=1", [])).toBe("https://xn--bcher-kva.example/a%20b?x=1");
  });
});
