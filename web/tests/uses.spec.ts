// The shops are those of graphtest.NewScene: one healthy, and one with gaps and hostile texts.
import { readFile } from "node:fs/promises";
import { expect, servers, test } from "./explorer";

test("a column says who uses it, here and downstream", async ({ page, explorer }) => {
  const users = explorer.region("Who uses it");
  await explorer.open("name=orders.cents", servers.healthy);
  await expect(users).toContainText("A change affects 1 use and 1 object downstream.");
  await expect(users.locator("details", { hasText: "Downstream" })).toContainText(/SELECT total FROM marts.revenue.*as analyst · 1 call · last 1 day ago/);
  await expect(users).toContainText(/Coverage: .*scan watched all roles.*bound 99.9% of 2,000 calls/);

  await explorer.column("shop.public.orders", "audited").click();
  await expect(users.getByRole("listitem")).toContainText([/routine shop.public.audit\(\)/, /trigger .*in shop.public.audit\(\)/]);

  await explorer.column("shop.public.orders", "coupon").click();
  await expect(users).toContainText("Nothing recorded depends on it.");
  await explorer.tabTo(page.getByText("Have not run lately"));
  await page.keyboard.press("Enter");
  await expect(users.getByText("SELECT coupon FROM orders")).toBeVisible();
  expect(await explorer.violations()).toEqual([]);

  await explorer.card("shop.public.orders").locator(".card-header").click();
  await expect(users).toContainText("UPDATE orders SET note");
});

test("a column has every note that impact has, and is never called free where that is unknown", async ({ page, explorer }) => {
  await explorer.open("name=orders.coupon", servers.troubled);
  const users = explorer.region("Who uses it");
  await expect(users).toContainText("What depends on it cannot be told.");
  const answer = await page.request.get(`${servers.troubled}/api/v1/impact?name=orders.coupon`);
  const { notes } = (await answer.json()) as { notes: { code: string; text: string }[] };
  expect(notes.map(({ code }) => code)).toEqual(["gap", "silent_source", "dead_letters", "gaps_elsewhere", "coverage"]);
  for (const { text } of notes) await expect(users).toContainText(text);
  await users.getByRole("link", { name: "See all gaps and blind spots" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Gaps and blind spots");
});

test("the list is copied and saved with its notes, and hostile texts stay text", async ({ page, context, explorer }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await explorer.open("name=orders.legacy", servers.troubled);
  await expect(explorer.region("Who uses it")).toContainText("SELECT legacy, '<img src=x onerror=alert(1)>' -- \\x1b[2J");

  await explorer.button("Copy the list").click();
  await expect(explorer.button("Copied")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/\t'=cmd\|.*\nnote\tcoverage\t/s);
  const [download] = await Promise.all([page.waitForEvent("download"), explorer.button("Save the list as CSV").click()]);
  expect(await readFile(await download.path(), "utf8")).toMatch(/^\ufeff"kind",.*"'=cmd\|.*\r\n"note","silent_source",/s);

  const markup = encodeURIComponent("<img src=x onerror=alert(1)>");
  for (const query of ["name=orders.legacy", `name=public.${markup}.${markup}`, "page=gaps", "page=unused", "page=tagged", `page=tagged&tag=${markup}`]) {
    await explorer.open(query, servers.troubled);
    await expect(page.locator("main")).toContainText("<img src=x onerror=alert(1)>");
    await expect(page.locator("main img")).toHaveCount(0);
  }
});

test("the keyboard alone gets from the home page through each list to a column", async ({ page, explorer }) => {
  const follow = async (name: string | RegExp) => {
    await explorer.tabTo(page.getByRole("link", { name }).first());
    await page.keyboard.press("Enter");
    await explorer.settled();
  };
  await page.goto(servers.troubled);
  await follow("Gaps and blind spots");
  await expect(page.getByRole("listitem")).toContainText([/silent source.*all of shop/, /blind spot.*all of crm/, /dead letter.*shop.public.orders/]);
  expect(await explorer.violations()).toEqual([]);

  await page.goto(servers.troubled);
  await follow("Unused columns");
  await expect(explorer.region("Unused")).toContainText(/settings.*still writtenuncertain/);
  expect(await explorer.violations()).toEqual([]);
  await follow(/customers\s?.\s?fax/);
  await expect(explorer.region("Who uses it")).toContainText("SELECT c.id, c.email, c.fax");

  await page.goto(servers.healthy);
  await expect(page.getByRole("link", { name: /^revenue/ })).toBeVisible();
  expect(await explorer.violations()).toEqual([]);
  await follow("Tags");
  await follow("pii");
  await expect(page.getByRole("listitem")).toContainText([/tagged here · read by app/, /from shop.public.customers.email · read by mailer · published in/]);
  expect(await explorer.violations()).toEqual([]);
  await follow(/^contacts/);
  await expect(explorer.region("About")).toContainText("pii from shop.public.customers.email");
});

test("bridges, expressions, types, descriptions and tags show", async ({ page, explorer }) => {
  await explorer.open("name=cohort.born", servers.healthy);
  await expect(page.getByRole("list", { name: "Key" })).toContainText("bridge");
  await expect(explorer.region("Comes from")).toContainText("through work");
  await page.locator(".wire-mark", { hasText: "⋯" }).click();
  await expect(explorer.region("Bridge")).toContainText("shop.public.work: a job’s work table");

  await explorer.open("name=revenue.total", servers.healthy);
  await expect(explorer.region("Computed as")).toContainText("sum(orders.cents)");
  await explorer.button("Statement from orders to revenue").click();
  await expect(explorer.panel).toHaveAccessibleName("Edge details");
  await expect(explorer.region("Computed as")).toContainText("sum(orders.cents)");

  await page.getByRole("combobox").fill("receipts");
  await page.getByRole("option", { name: "Where receipts are sent" }).click();
  await expect(explorer.region("About")).toContainText(/Where receipts are sent.*text.*pii/);
  await expect(explorer.column("shop.public.customers", "email")).toContainText("text");
  await expect(explorer.column("shop.marts.contacts", "address")).toContainText("Tagged pii");
  await explorer.card("shop.public.customers").locator(".card-header").click();
  await expect(explorer.region("About")).toContainText(/People who have bought something.*sales/);
  expect(await explorer.violations()).toEqual([]);
});
