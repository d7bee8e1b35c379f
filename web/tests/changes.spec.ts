import { boxOf, expect, servers, test } from "./explorer";

test("a link outlives a rename and a dropped column", async ({ page, explorer }) => {
  const heading = page.getByRole("heading", { level: 1 });
  await page.goto(`${servers.changes}/?name=crm.clients&column=mail`);
  await expect(heading).toHaveText("That name has changed");
  await expect(page.getByRole("list").getByRole("link")).toHaveText([/^people.mail/]);
  await explorer.tabTo(page.getByRole("list").getByRole("link"));
  await page.keyboard.press("Enter");
  await expect(explorer.column("crm.people", "mail")).toHaveAttribute("aria-pressed", "true");

  await page.goto(`${servers.changes}/?name=people.fax`);
  await expect(heading).toHaveText("This column was dropped");
  await page.getByRole("link", { name: "people crm" }).click();
  await expect(explorer.card("crm.people")).toBeVisible();
});

test("a path goes on past a stage", async ({ explorer }) => {
  await explorer.open("name=people.mail&up=0&down=0", servers.changes);
  await expect(explorer.card("lake.digest")).toHaveClass(/lit/);
  await expect(explorer.region("Affects").getByRole("listitem")).toContainText(["report", "@outbox", "loaded", "digest"]);
  await explorer.open("name=digest.mail&up=0&down=0", servers.changes);
  await expect(explorer.card("crm.people")).toHaveClass(/lit/);
});

test("a table names what lies behind a dropped work table", async ({ explorer }) => {
  await explorer.open("name=job.input");
  await explorer.button("See who uses it").click();
  await expect(explorer.region("Who uses it")).toContainText(/cannot be told.*It fed job.output through something since dropped/);
});

test("namesakes can be told apart, and no name is cut at any width", async ({ page, explorer }) => {
  const cut = () =>
    page
      .locator(".object-title, .object-place, .code, .card-place, .card-place span, .card-title span")
      .evaluateAll((names) => names.filter((name) => name.scrollWidth > name.clientWidth + 1 && name.clientWidth > 0).map((name) => name.textContent));
  await explorer.open("name=customer_accounts_merged_daily.customer_lifetime_value_in_cents", servers.changes);
  const cards = page.getByRole("group", { name: /customer_accounts in postgres:.*:543[23]$/ });
  await expect(cards).toContainText([":5432", ":5433"]);
  await page.getByRole("combobox").fill("customer_accounts");
  await expect(page.getByRole("option")).toContainText([":5432", ":5433", "merged"]);
  for (const width of [760, 900, 1024, 1280]) {
    await page.setViewportSize({ width, height: 860 });
    expect(await cut(), `at ${width} px`).toEqual([]);
    await expect(explorer.region("Comes from").getByText(":5433")).toBeInViewport({ ratio: 1 });
  }
});

test("a double click starts from a card that the panel is about to cover", async ({ page, explorer }) => {
  await explorer.open("name=core.sales");
  const header = explorer.card("marts.board").locator(".card-header");
  const { x, y, width, height } = await boxOf(header);
  await page.mouse.click(x + width - 20, y + height / 2);
  await expect(explorer.panel).toBeVisible();
  expect((await boxOf(explorer.panel)).x, "the panel is now under the pointer").toBeLessThan(x + width - 20);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("board marts");
});

test("search recovers by itself once the server is back", async ({ page, context, explorer }) => {
  await explorer.open("name=lonely");
  await context.setOffline(true);
  await page.getByRole("combobox").fill("holidays");
  await expect(page.getByRole("search").getByRole("status")).toContainText("The server did not answer");
  await context.setOffline(false);
  await expect(page.getByRole("option")).toContainText(["holidays"]);
});

test("an edge that loads shows no other's statement, and gives up in time", async ({ page, explorer }) => {
  await page.clock.install();
  await explorer.open("name=marts.revenue&source=default:core.sales&target=default:marts.revenue");
  await expect(explorer.panel.locator("pre")).toContainText("UPDATE marts.revenue");
  await page.route("**/edge?*", () => undefined, { times: 1 });
  await Promise.all([page.waitForRequest("**/edge?*"), explorer.button(/euros to total/).click()]);
  await expect(explorer.panel).toContainText("Loading");
  await expect(explorer.panel.locator("pre")).toHaveCount(0);
  await page.clock.fastForward(21_000);
  await expect(explorer.panel.getByRole("alert")).toContainText("no answer within 20 seconds");
  await explorer.button("Try again").click();
  await expect(explorer.panel.locator("pre")).toContainText("sum(euros)");
});

test("an error offers only what can help", async ({ page, explorer }) => {
  const offered = page.locator("main").getByRole("button");
  for (const [status, code, buttons] of [
    [503, "unavailable", ["Try again"]],
    [403, "forbidden", []],
    [504, "timeout", ["Show one hop each way", "Open it without the column", "Try again"]],
    [422, "too_many_rows", ["Show one hop each way", "Open it without the column"]],
  ] as const) {
    await page.route("**/graph?*", (route) => route.fulfill({ status, json: { code, error: "it failed" } }), { times: 1 });
    await page.goto("/?name=sales&column=euros");
    await expect(page.getByRole("alert")).toContainText("It failed");
    await expect(offered).toHaveText([...buttons]);
  }
  await explorer.button("Show one hop each way").click();
  await expect(explorer.card("core.sales")).toBeVisible();

  await page.goto("/?name=nowhere&column=euros");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Nothing has that name");
  await expect(offered).toHaveCount(0);
  await explorer.open("name=sales&source=default:marts.board&target=default:core.sales");
  await expect(explorer.panel.getByRole("alert")).toContainText("No edge leads");
  await expect(explorer.button("Try again")).toBeHidden();
});
