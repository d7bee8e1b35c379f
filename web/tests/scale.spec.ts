import { boxOf, expect, test } from "./explorer";

test("300 tables open readable, overlap nothing, and pan without being drawn again", async ({ page, explorer }) => {
  await explorer.open("name=mesh.spring&down=20");
  await expect(explorer.cards).toHaveCount(300);
  const amount = explorer.column("mesh.spring", "amount");
  await expect(amount).toBeInViewport();
  expect((await boxOf(amount)).height).toBeGreaterThan(16);

  const faults = await page.evaluate(() => {
    const cards = [...document.querySelectorAll<HTMLElement>(".card")];
    const boxes = cards.map((card) => new DOMRect(card.offsetLeft, card.offsetTop, card.offsetWidth, card.offsetHeight));
    const overlap = (a: DOMRect, b: DOMRect) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const lines = [...document.querySelectorAll<SVGPathElement>(".wire-reach")];
    const crossesCard = (line: SVGPathElement) =>
      [0.2, 0.35, 0.5, 0.65, 0.8].some((part) => {
        const { x, y } = line.getPointAtLength(part * line.getTotalLength());
        return boxes.some((box) => overlap(box, new DOMRect(x, y)));
      });
    return {
      overlapping: boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b))).length,
      behindCards: lines.filter(crossesCard).length,
      wires: lines.length,
    };
  });
  expect(faults).toEqual({ overlapping: 0, behindCards: 0, wires: 627 });

  const changes = await page.evaluateHandle(() => {
    const seen: string[] = [];
    const world = document.querySelector(".world");
    const observer = new MutationObserver((records) => seen.push(...records.map((record) => (record.target === world ? "world" : "content"))));
    if (world) observer.observe(world, { subtree: true, childList: true, attributes: true });
    return seen;
  });
  for (const key of ["Shift+ArrowRight", "+", "f"]) await page.keyboard.press(key);
  expect(new Set(await changes.jsonValue())).toEqual(new Set(["world"]));
  for (const name of ["mesh.spring", "mesh.step9_00", "mesh.step9_20"]) await expect(explorer.card(name)).toBeInViewport({ ratio: 0.99 });

  await explorer.card("mesh.step9_20").click();
  await explorer.panel.getByRole("button", { name: "amount" }).click();
  await expect(page.locator(".row.lit")).toHaveCount(10);
  await explorer.button("Show only this path").click();
  await expect(explorer.cards).toHaveCount(10);
});

test("any of 500 columns is two steps away, and its card stays small", async ({ page, explorer }) => {
  await explorer.open("name=wide.features");
  await explorer.column("wide.features", "488 more columns").click();
  await page.getByRole("searchbox", { name: "Filter columns" }).fill("_321");
  await explorer.panel.getByRole("button", { name: "feature_321" }).click();
  await expect(page.locator(".row.lit")).toHaveText(["feature_321", "digest", "feature_321"]);

  await explorer.column("wide.digests", "digest").click();
  await expect(explorer.panel).toContainText("500 columns in 1 object");
  await expect(explorer.card("wide.features")).toContainText("484 on the path");
  await expect(explorer.card("wide.features")).toBeInViewport({ ratio: 0.99 });
});

test("a hub folds, and what is folded can be found", async ({ page, explorer }) => {
  await explorer.open("name=hub.calendar");
  await explorer.button("and 1,988 more").click();
  await page.getByRole("searchbox", { name: "Filter targets" }).fill("1234");
  await explorer.button("Add report_1234").click();
  await expect(explorer.card("hub.report_1234")).toBeInViewport();
  await explorer.button("Add the next 50").click();
  await expect(explorer.button("and 1,937 more")).toBeAttached();

  await explorer.open("name=hub.calendar.week");
  await expect(explorer.panel).toContainText("100 columns in 100 objects");
  await expect(explorer.button("and 1,976 more")).toContainText("88 on the path");
});

test("search lists more as one scrolls", async ({ page }) => {
  await page.goto("/");
  await page.getByRole("combobox").fill("report_1");
  await expect(page.getByRole("option")).toHaveCount(20);
  await page.getByRole("option").last().scrollIntoViewIfNeeded();
  await expect(page.getByRole("option")).toHaveCount(40);
});
