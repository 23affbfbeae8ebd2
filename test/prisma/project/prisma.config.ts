import { PrismaPg } from "@prisma/adapter-pg";
import { defineConfig } from "prisma/config";

// With the engine "js", Prisma's command line downloads no native engine.
export default defineConfig({
  schema: "schema.prisma",
  experimental: { adapter: true },
  engine: "js",
  adapter: async () => new PrismaPg({}),
});
