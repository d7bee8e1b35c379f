// e2e/interop/explorer starts the servers and sets the variables.
import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  projects: [{ name: "tests" }, { name: "bench", testMatch: "*.bench.ts" }],
  workers: 1,
  reporter: "list",
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: {
    baseURL: process.env.EXPLORER_URL,
    viewport: { width: 1440, height: 860 },
    locale: "en-US",
    timezoneId: "UTC",
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: { executablePath: process.env.HEADWATER_CHROMIUM, args: ["--disable-gpu", "--disable-quic"] },
  },
});
