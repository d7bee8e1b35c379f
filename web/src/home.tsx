import type { Landmark } from "./api";
import { RouteLink } from "./common/controls";
import { ObjectName } from "./common/object-name";
import { Failure, Message } from "./messages";
import { idOf } from "./names";
import { useRequest } from "./request";
import { home, routeTo } from "./route";
import { Search } from "./search";
import { ago, count, pageWords } from "./words";

export function Home() {
  const { data, problem, retry } = useRequest("overview", {});
  // Counting a large store may time out, and search works all the same.
  if (problem && problem.code !== "timeout") {
    return (
      <main class="page">
        <Failure problem={problem} retry={retry} />
      </main>
    );
  }
  if (data?.objects === 0) {
    return (
      <main class="page">
        <NothingYet retry={retry} />
      </main>
    );
  }
  return (
    <main class="page">
      <div class="home">
        <h1>Where does it come from, and what would break?</h1>
        <Search large />
        <p class="home-counts">
          {data && [count(data.objects, "object"), count(data.edges, "edge"), data.gaps > 0 && count(data.gaps, "gap")].filter(Boolean).join(" · ")}
        </p>
        <nav class="home-pages" aria-label="Lists">
          {[...pageWords].map(([page, title]) => (
            <RouteLink key={page} to={{ ...home, page }} class="button">
              {title}
            </RouteLink>
          ))}
        </nav>
        {data && data.edges > 0 && (
          <div class="home-lists">
            <Landmarks title="Recently written" items={data.recent} note={(item) => ago(item.last_seen)} />
            <Landmarks title="Most depended on" items={data.most_read} note={(item) => count(item.edges, "target")} />
          </div>
        )}
      </div>
    </main>
  );
}

function Landmarks({ title, items, note }: { title: string; items: Landmark[]; note: (item: Landmark) => string }) {
  return (
    <section>
      <h2>{title}</h2>
      <ul class="list boxed">
        {items.map((item) => (
          <li key={idOf(item)}>
            <RouteLink to={routeTo(item)} class="item">
              <ObjectName of={item} />
              <span class="item-note">{note(item)}</span>
            </RouteLink>
          </li>
        ))}
      </ul>
    </section>
  );
}

function NothingYet({ retry }: { retry: () => void }) {
  return (
    <Message icon="TABLE" title="No lineage yet">
      <p>This tenant holds no objects. They appear as soon as events are stored.</p>
      <dl class="commands">
        <dt>Publish a file of events</dt>
        <dd>ingest publish events.jsonl --wait</dd>
        <dt>Read a PostgreSQL database</dt>
        <dd>ingest scan --source postgres://…</dd>
        <dt>Look around an example warehouse</dt>
        <dd>ingest demo --serve</dd>
      </dl>
      <button type="button" class="button" onClick={retry}>
        Look again
      </button>
    </Message>
  );
}
