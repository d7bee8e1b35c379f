// Times a fresh page load, up to the moment when the whole answer is on the screen.
import { expect, test } from "./explorer";

const runs = 5;

for (const [what, query, shown] of [
  ["a busy column", "name=busy.read", ".verdict.used"],
  ["a wide table", "name=wide&details=%22postgres://db:5432%22:shop.public.wide", ".panel:has(.verdict):has([aria-label='Filter columns'])"],
] as const) {
  test(`open ${what}`, async ({ page }) => {
    const times: number[] = [];
    for (let run = 0; run < runs; run++) {
      await page.goto(`/?${query}`);
      const ready = await page.waitForFunction((selector) => document.querySelector(selector) && performance.now(), shown);
      times.push(Math.round((await ready.jsonValue()) ?? Infinity));
    }
    const median = times.toSorted((a, b) => a - b)[runs >> 1];
    console.log(`${what}: a median of ${String(median)} ms, of ${times.join(", ")}`);
    expect(median).toBeLessThan(1000);
  });
}
