import { expect, test } from "./explorer";

test("markup, quotes and escapes stay text", async ({ page, explorer }) => {
  const [table, column] = ['<img src=x onerror="alert(1)">', "</script><b>it's</b>.a&b=#"];
  await page.goto("/");
  await page.getByRole("combobox").fill("<img src");
  await page.getByRole("option", { name: table }).first().click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText(table);
  await expect(page.locator(".root .row")).toHaveText([column, "=1+1", "\\x1b[31mred\\u202e"]);

  await explorer.column("odd.plain", "copy").click();
  await explorer.button(/^Statement from/).click();
  await page.reload();
  await expect(explorer.panel.locator("pre")).toHaveText(`SELECT '<script>alert(1)</script>', \\x1b[2J "<i>"`);
  await expect(explorer.panel).toContainText("<u>mallory</u>");
  await expect(explorer.panel.getByRole("heading", { level: 2 })).toContainText(`${table}.${column}`);
  await expect(page.locator("main :is(img, script, u)")).toHaveCount(0);
});

test("a cycle is drawn whole", async ({ page, explorer }) => {
  await explorer.open("name=ping.n");
  await expect(explorer.cards).toHaveCount(3);
  await expect(page.locator(".wire.lit")).toHaveCount(4);
});

test("an empty answer says why, and where to go", async ({ page, explorer }) => {
  const heading = page.getByRole("heading", { level: 1 });
  await page.goto("/?name=raw.ordrs");
  await expect(heading).toHaveText("Nothing has that name");
  await expect(page.getByRole("alert")).toContainText("raw.orders");
  await page.getByRole("link", { name: "orders raw", exact: true }).click();
  await expect(heading).toHaveText("orders raw");

  await page.goto("/?name=twin");
  await expect(heading).toHaveText("That name fits more than one thing");
  await page.getByRole("link", { name: "twin odd · replica", exact: true }).click();
  await expect(page.getByRole("status").filter({ hasText: "No recorded statement moves values" })).toBeVisible();

  await page.goto("/?name=gone");
  await expect(heading).toHaveText("This object was dropped");
  await page.getByRole("combobox").fill("zzzzzzzz");
  await expect(page.getByRole("status")).toContainText("No table or column is named like");

  await page.goto("/?name=sales&column=renamed_since");
  await explorer.button("Open it without the column").click();
  await expect(explorer.card("core.sales")).toBeVisible();

  await page.goto(process.env.EMPTY_URL ?? "");
  await expect(heading).toHaveText("No lineage yet");
});

test("what is unknown, dropped or rebuilt never passes for plain", async ({ page, explorer }) => {
  await explorer.open("name=job.fetched");
  await explorer.button("See why").click();
  await expect(explorer.panel).toContainText("fetch() may read tables");

  const affects = explorer.panel.getByRole("region", { name: "Affects" });
  await explorer.open("name=raw.customers.id");
  await expect(affects).toContainText("Some sources of core.sales.score are unknown");
  await explorer.open("name=job.input.n");
  await expect(affects).toContainText("fed job.output.n through something since dropped");

  for (const name of ["job.summary", "job.summary.n"]) {
    await explorer.open(`name=${name}`);
    await expect(page.getByRole("list", { name: "Key" })).toContainText("source rebuilt");
    await page.locator(".wire-mark", { hasText: "↻" }).click();
    await expect(explorer.panel).toContainText("The source was rebuilt");
  }
});

test("a card is as wide as its name", async ({ page, explorer }) => {
  await explorer.open("name=job.summary");
  const cut = await page.locator(".card-title span").evaluateAll((parts) => parts.map((part) => part.scrollWidth > part.clientWidth));
  expect(cut).toEqual([false, false]);
});

test("a lost server is reported, and the page recovers", async ({ page, context, explorer }) => {
  await explorer.open("name=marts.revenue");
  await context.setOffline(true);
  await page.getByRole("switch", { name: "Indirect" }).click();
  await expect(page.getByRole("alert")).toContainText("The server did not answer");
  await context.setOffline(false);
  await explorer.button("Try again").click();
  await expect(explorer.card("raw.holidays")).toBeVisible();
});

test("a token is asked for, and stays out of the link", async ({ page, explorer }) => {
  await page.goto(`${process.env.GUARDED_URL ?? ""}/?name=acme.report`);
  const enter = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await enter("wrong");
  await expect(page.getByRole("alert")).toHaveText("That token was not accepted.");
  await enter("open-sesame");
  await expect(explorer.card("acme.secrets")).toBeVisible();
  expect(page.url()).not.toContain("sesame");
});

test("both themes pass axe's checks, and the choice is kept", async ({ page, explorer }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await explorer.open("name=marts.revenue.total&indirect=true");
  const light = await background();
  expect(await explorer.violations()).toEqual([]);

  await explorer.button("Use the dark theme").click();
  await explorer.button("Statement from sales to revenue").click();
  await page.reload();
  await expect(explorer.panel.locator("pre")).toBeVisible();
  expect(await background()).not.toBe(light);
  expect(await explorer.violations()).toEqual([]);
});
