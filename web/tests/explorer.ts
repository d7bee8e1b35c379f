// What the tests share. The graphs are those of internal/testing/graphtest.
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

export { expect };

/** Each serves a tenant of its own. */
export const servers = {
  changes: process.env.CHANGES_URL ?? "",
  healthy: process.env.HEALTHY_URL ?? "",
  troubled: process.env.TROUBLED_URL ?? "",
};

export class Explorer {
  readonly panel: Locator;
  readonly cards: Locator;

  constructor(private readonly page: Page) {
    this.panel = page.getByRole("complementary");
    this.cards = page.locator(".card:not(.fold)");
  }

  async open(query: string, server = ""): Promise<void> {
    await this.page.goto(`${server}/?${query}`);
    await this.settled();
  }

  async settled(): Promise<void> {
    await expect(this.page.locator("main[aria-busy=false]")).toBeVisible();
  }

  card(object: string): Locator {
    return this.page.getByRole("group", { name: object, exact: true });
  }

  column(object: string, name: string): Locator {
    return this.card(object).getByRole("button", { name, exact: true });
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name });
  }

  region(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  async tabTo(target: Locator): Promise<void> {
    await expect(target).toBeVisible();
    for (let i = 0; i < 40 && !(await target.evaluate((element) => element === document.activeElement)); i++) await this.page.keyboard.press("Tab");
    await expect(target).toBeFocused();
  }

  async violations(): Promise<string[]> {
    const results = await new AxeBuilder({ page: this.page }).setLegacyMode().analyze();
    return results.violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
  }

  /** The lit columns, from left to right. */
  lit(): Promise<string[]> {
    return this.page
      .locator(".row.lit")
      .evaluateAll((rows) => rows.map((row) => `${row.closest(".card")?.ariaLabel ?? ""}.${row.ariaLabel ?? ""}`));
  }

  /** Clicks on the curve itself, as a user would, since the middle of its box may be off it. */
  async clickWire(label: string): Promise<void> {
    const line = this.page.locator(".wire", { hasText: label }).locator(".wire-line");
    const { x, y } = await line.evaluate((path: SVGPathElement) => {
      const point = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM() ?? undefined);
      return { x: point.x, y: point.y };
    });
    await this.page.mouse.click(x, y);
  }
}

export async function boxOf(locator: Locator): Promise<{ x: number; y: number; width: number; height: number }> {
  const box = await locator.boundingBox();
  if (!box) throw new Error("the element is not drawn");
  return box;
}

/** Every test also fails on a script error, a dialog, a breach of the page's policy, or a request to another host. */
export const test = base.extend<{ explorer: Explorer }>({
  explorer: [
    async ({ page }, use) => {
      const faults: string[] = [];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("dialog", (dialog) => {
        faults.push(`dialog: ${dialog.message()}`);
        void dialog.dismiss();
      });
      page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
      page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && faults.push(request.url()));
      await use(new Explorer(page));
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
});
