import type { Doubt } from "../api";
import { Export } from "../common/export";
import { Notes } from "../common/notes";
import { visible } from "../names";
import { List } from "../panels/parts";
import { useRequest } from "../request";
import { number } from "../words";
import { Part, Report } from "./report";

export function GapsPage() {
  const lead = "Where a use may have been missed. Each fails a gate for the tables that it holds for, unless its ID is accepted.";
  return (
    <Report title="Gaps and blind spots" lead={lead} request={useRequest("gaps", {})}>
      {({ gaps, notes }) => (
        <>
          <Part title="Objections" note={<Export file="gaps" sheet={() => sheetOf(gaps)} />}>
            {gaps.length === 0 && <p class="muted">No gap is known.</p>}
            <List items={gaps} noun="objections" textOf={(gap) => `${gap.id} ${gap.reason} ${gap.tables.join(" ")}`} first={30}>
              {(gap) => (
                <div class="user">
                  <p>
                    <span class="tag">{gap.kind.replace("_", " ")}</span> {visible(gap.reason)}
                  </p>
                  <p class="muted small">
                    Holds for {visible(holdsFor(gap))} · <span class="code">{gap.id}</span>
                  </p>
                </div>
              )}
            </List>
          </Part>
          <Notes notes={notes} />
        </>
      )}
    </Report>
  );
}

const mostTables = 8;

function holdsFor({ everywhere, namespace, database, tables }: Doubt): string {
  if (everywhere && !namespace) return "the whole tenant";
  if (everywhere) return database ? `all of ${database} in ${namespace}` : `all of ${namespace}`;
  const more = tables.length > mostTables ? ` and ${number(tables.length - mostTables)} more` : "";
  return tables.slice(0, mostTables).join(", ") + more || "no known table";
}

const sheetOf = (gaps: Doubt[]) => [
  ["id", "kind", "namespace", "database", "everywhere", "tables", "reason"],
  ...gaps.map((gap) => [gap.id, gap.kind, gap.namespace, gap.database, String(gap.everywhere), gap.tables.join(" "), gap.reason]),
];
