import type { Idle } from "../api";
import { RouteLink } from "../common/controls";
import { Export } from "../common/export";
import { Notes } from "../common/notes";
import { ObjectName } from "../common/object-name";
import { fullName, idOf } from "../names";
import { List } from "../panels/parts";
import { useRequest } from "../request";
import { routeTo } from "../route";
import { Part, Report } from "./report";

export function UnusedPage() {
  const lead = "What has no use but writes, and feeds nothing that has. Open one to see who still names it.";
  return (
    <Report title="Unused columns" lead={lead} request={useRequest("unused", {})}>
      {({ unused, candidates, notes }) => (
        <>
          <Notes notes={notes} />
          <Part title="Unused" note={<Export file="unused" sheet={() => sheetOf(unused)} />}>
            {unused.length === 0 && <p class="muted">Nothing is known to be unused.</p>}
            <IdleList items={unused} noun="unused names" />
          </Part>
          {candidates.length > 0 && (
            <Part title="Candidates" note={<Export file="candidates" sheet={() => sheetOf(candidates)} />}>
              <p class="muted">These are only fetched along with all of their table’s columns. The code may not need them.</p>
              <IdleList items={candidates} noun="candidates" />
            </Part>
          )}
        </>
      )}
    </Report>
  );
}

/** An object that is unused as a whole stands for its columns. */
function IdleList({ items, noun }: { items: Idle[]; noun: string }) {
  const whole = new Set(items.filter((item) => !item.column_name).map(idOf));
  const shown = items.filter((item) => !item.column_name || !whole.has(idOf(item)));
  return (
    <List items={shown} noun={noun} textOf={(item) => `${idOf(item)}.${item.column_name}`} first={30}>
      {(item) => (
        <RouteLink to={{ ...routeTo(item, item.column_name), details: item.column_name ? "" : idOf(item) }} class="item">
          <ObjectName of={item} column={item.column_name} domain={item.column_name ? "COLUMN" : "TABLE"} />
          {item.written && <span class="tag">still written</span>}
          {item.uncertain && <span class="tag caution">uncertain</span>}
        </RouteLink>
      )}
    </List>
  );
}

const sheetOf = (items: Idle[]) => [
  ["name", "namespace", "written", "uncertain"],
  ...items.map((item) => [fullName(item.object, item.column_name), item.namespace, String(item.written), String(item.uncertain)]),
];
