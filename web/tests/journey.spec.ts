import { boxOf, expect, test } from "./explorer";

const centsPath = ["raw.orders.cents", "staging.paid_orders.cents", "core.sales.euros", "marts.revenue.total", "marts.board.revenue"];

test("search, open a table, follow a column, read a statement, reload and go back", async ({ page, explorer }) => {
  await page.goto("/");
  await page.getByRole("combobox").pressSequentially("raw.ord");
  await page.getByRole("option", { name: "orders raw Table" }).click();
  await expect(explorer.cards).toHaveCount(4);
  await expect(explorer.card("marts.board")).toBeHidden();

  await explorer.column("raw.orders", "cents").click();
  await expect.poll(() => explorer.lit()).toEqual(centsPath);
  await expect(explorer.panel.getByRole("region", { name: "Affects" })).toContainText("4 columns in 4 objects");
  await expect(explorer.panel.getByRole("region", { name: "Comes from" })).toContainText("@landing");
  await expect(explorer.panel).toContainText("Some sources of core.sales.score are unknown");
  await expect(explorer.column("marts.board", "revenue")).toBeInViewport();

  await explorer.clickWire("paid_orders.cents → sales.euros");
  const showsStatement = async () => {
    await expect(explorer.panel.locator("pre")).toContainText("o.cents / 100.0");
    await expect(explorer.panel.locator("dd")).toContainText([/Mar 1, 2026, 8:00:03/, "ada", "nightly", "12,345", /^0$/, "1.84 s"]);
  };
  await showsStatement();

  await page.reload();
  await showsStatement();
  expect(await explorer.lit()).toEqual(centsPath);

  await page.goBack();
  await expect(explorer.panel).toHaveAccessibleName("Column details");
  await page.goBack();
  await expect(explorer.cards).toHaveCount(4);
  expect(await explorer.lit()).toEqual([]);
  await page.goBack();
  await expect(page.getByRole("link", { name: "calendar hub 2,000 targets" })).toBeVisible();
});

test("each pair of an edge shows its own statement", async ({ explorer }) => {
  await explorer.open("name=marts.revenue");
  await explorer.clickWire("sales → revenue");
  await expect(explorer.panel.locator("pre")).toContainText("UPDATE marts.revenue");
  await expect(explorer.panel).toContainText("could not rule out");
  await explorer.button(/euros to total/).click();
  await expect(explorer.panel.locator("pre")).toContainText("sum(euros)");
  await expect(explorer.panel).not.toContainText("could not rule out");
});

test("hops, expansion and indirect lineage", async ({ page, explorer }) => {
  await explorer.open("name=marts.revenue&up=1");
  await expect(explorer.cards).toHaveCount(3);
  const before = await boxOf(explorer.card("core.sales"));
  await explorer.button("Show 2 more sources of sales").click();
  await expect(explorer.card("raw.customers")).toBeInViewport();
  expect(await boxOf(explorer.card("core.sales")), "the expanded card stays put").toEqual(before);
  await explorer.button("Hide the added sources of sales").click();
  await expect(explorer.cards).toHaveCount(3);

  await page.getByRole("switch", { name: "Indirect" }).click();
  await explorer.column("raw.holidays", "day").click();
  await expect(explorer.region("Affects").getByRole("listitem")).toContainText([/revenue marts.*filter/, "board.month", "board.revenue"]);
  await expect(explorer.card("marts.revenue").locator(".row.lit"), "a filter affects every column").toHaveText(["day", "country", "total"]);
  await explorer.clickWire("holidays.day → revenue (filter)");
  await expect(explorer.panel.locator("pre")).toContainText("NOT IN");

  await page.getByRole("switch", { name: "Indirect" }).click();
  await page.keyboard.press("Escape");
  await expect(explorer.panel).toContainText("No recorded statement carries its values");
  await page.keyboard.press("Escape");
  await expect(explorer.cards).toHaveCount(3);
  await explorer.button("One more hop upstream").click();
  await expect(explorer.cards).toHaveCount(5);
  await explorer.card("raw.customers").locator(".card-header").dblclick();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("customers raw");
});

test("pan, zoom and fit", async ({ page, explorer }) => {
  await explorer.open("name=sales");
  const card = explorer.card("core.sales");
  const start = await boxOf(card);
  await page.mouse.move(start.x + 40, start.y + 60);
  await page.mouse.down();
  await page.mouse.move(start.x + 340, start.y + 160, { steps: 3 });
  await page.mouse.up();
  expect(await boxOf(card)).toMatchObject({ x: expect.closeTo(start.x + 300, -0.5), y: expect.closeTo(start.y + 100, -0.5) });
  expect(page.url(), "a drag is no click").not.toContain("column");

  await page.mouse.wheel(0, -200);
  await expect.poll(async () => (await boxOf(card)).width).toBeGreaterThan(start.width * 1.3);
  await explorer.button("Fit the whole graph").click();
  expect(await boxOf(card)).toEqual(start);
});

test("the keyboard alone gets from a search to a statement", async ({ page, explorer }) => {
  await explorer.open("name=lonely");
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("/");
  await page.keyboard.type("paid_orders");
  await press("Enter");
  await expect(explorer.card("staging.paid_orders")).toBeVisible();
  await press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter");
  await expect.poll(() => explorer.lit()).toEqual(centsPath);
  await press("ArrowRight", "ArrowRight", "ArrowRight");
  await expect(explorer.column("marts.board", "revenue")).toBeFocused();

  await explorer.tabTo(explorer.button("Statement from orders to paid_orders"));
  await press("Enter");
  await expect(explorer.panel.locator("pre")).toContainText("CREATE VIEW");
  await press("Escape");
  await expect(explorer.panel).toHaveAccessibleName("Column details");
  await press("Escape");
  await expect(explorer.panel).toBeHidden();
  await press("?");
  await expect(page.getByRole("dialog")).toBeVisible();
});
