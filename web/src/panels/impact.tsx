// "Can I change this?": the answer of `query impact`, for an object or a column.
import { useMemo } from "preact/hooks";
import type { Answers, Domain, Named, Use } from "../api";
import { RouteLink } from "../common/controls";
import { Export, type Sheet } from "../common/export";
import { Notes } from "../common/notes";
import { ObjectName } from "../common/object-name";
import { append } from "../graph/path";
import { fullName, idOf, nameParts, visible } from "../names";
import { useRequest, type Request } from "../request";
import { routeTo } from "../route";
import { ago, count, moment, number } from "../words";
import { BridgeTag, List, Pending, Section } from "./parts";
import { Statement } from "./statement";

type Impact = Answers["impact"];

/** One query, view or the like, with all that it names. */
type User = [Use, ...Use[]];

export function useImpact(of: Named, domain: Domain, column = ""): Request<Impact> {
  return useRequest("impact", { name: fullName(of.object, column), namespace: of.namespace, domain });
}

function usersOf(uses: Use[]): User[] {
  const users = new Map<string, Use[]>();
  for (const use of uses) append(users, use.dependent_id, use);
  return [...users.values()] as User[];
}

const counts = (user: User) => user.some((use) => use.counts);

export function ImpactSection({ request }: { request: Request<Impact> }) {
  const impact = request.loading ? undefined : request.data;
  const tools = impact && <Export file="impact" sheet={() => sheetOf(impact)} />;
  return (
    <Section title="Who uses it" note={tools}>
      {impact ? <Assessment impact={impact} /> : <Pending request={request} />}
    </Section>
  );
}

function Assessment({ impact }: { impact: Impact }) {
  const [users, older] = useMemo(() => [usersOf(impact.uses), usersOf(impact.older_uses)], [impact]);
  const breaking = users.filter(counts);
  const here = breaking.filter(([use]) => use.distance === 0);
  const downstream = breaking.filter(([use]) => use.distance > 0);
  return (
    <>
      <Verdict impact={impact} users={breaking.length} />
      <Users title="Here" users={here} open />
      <Users title="Downstream" users={downstream} open />
      <Dependents impact={impact} />
      <Notes notes={impact.notes} />
      <Users title="Would not break" users={users.filter((user) => !counts(user))} />
      <Users title="Have not run lately" users={older} />
    </>
  );
}

function Verdict({ impact, users }: { impact: Impact; users: number }) {
  const objects = new Set(impact.dependents.filter((dependent) => dependent.counts).map(idOf)).size;
  const affected = [users > 0 && count(users, "use"), objects > 0 && `${count(objects, "object")} downstream`];
  if (users + objects > 0) return <p class="verdict used">A change affects {affected.filter(Boolean).join(" and ")}.</p>;
  if (impact.objections.length > 0) return <p class="verdict unknown">What depends on it cannot be told.</p>;
  return <p class="verdict clear">Nothing recorded depends on it.</p>;
}

function Users({ title, users, open = false }: { title: string; users: User[]; open?: boolean }) {
  if (users.length === 0) return null;
  const textOf = ([use]: User) =>
    `${use.kind} ${use.used_by} ${use.user_name} ${use.application} ${use.query_text} ${use.dependent_id}`;
  return (
    <details class="group" open={open}>
      <summary>
        {title} <span class="muted">{number(users.length)}</span>
      </summary>
      <List items={users} noun="uses" textOf={textOf} first={5}>
        {(user) => <UserRow user={user} />}
      </List>
    </details>
  );
}

function UserRow({ user }: { user: User }) {
  const [use] = user;
  const isQuery = use.kind === "query";
  const hows = [...new Set(user.map(({ how }) => howWords[how]))].join(" and ");
  const named = [...new Set(user.map(({ object, column_name }) => shortName(object, column_name)))];
  const facts = [
    `${hows} ${named.slice(0, 3).join(", ")}${named.length > 3 ? ` and ${number(named.length - 3)} more` : ""}`,
    use.via && `in ${visible(use.via)}`,
    use.user_name && `as ${visible(use.user_name)}${use.application && ` (${visible(use.application)})`}`,
    use.calls !== null && count(use.calls, "call"),
    isQuery && `last ${ago(use.last_seen)}${use.or_earlier ? " or earlier" : ""}`,
  ];
  return (
    <div class="user">
      {isQuery && use.query_text ? (
        <Statement text={use.query_text} names={user.map(({ column_name }) => column_name)} />
      ) : (
        <p>
          <span class="tag">{use.kind.replace("_", " ")}</span> <span class="code">{visible(use.used_by)}</span>
        </p>
      )}
      <p class="muted small" title={isQuery ? moment(use.last_seen) : undefined}>
        {facts.filter(Boolean).join(" · ")}
      </p>
    </div>
  );
}

const howWords: Record<Use["how"], string> = { READ: "reads", WRITE: "writes", STAR: "takes by *" };

const shortName = (object: string, column: string) =>
  object.endsWith(")") ? visible(object) : nameParts(object).title + (column && `.${visible(column)}`);

/** Unlike the graph, this always has the indirect and the possible ones. */
function Dependents({ impact: { dependents, start } }: { impact: Impact }) {
  if (dependents.length === 0) return null;
  return (
    <details class="group">
      <summary>
        Tables and views <span class="muted">{number(dependents.length)}</span>
      </summary>
      <List items={dependents} noun="dependents" textOf={(item) => `${idOf(item)}.${item.column_name}`} first={10}>
        {(item) => (
          <RouteLink to={routeTo(item, item.column_name)} class="item">
            <ObjectName beside={start} of={item} column={item.column_name} />
            {item.possible && <span class="tag">possibly</span>}
            {!item.counts && <span class="tag">old values</span>}
            <BridgeTag through={item.through} />
          </RouteLink>
        )}
      </List>
    </details>
  );
}

/** The notes go along, so that a list that is passed on does not seem complete when it is not. */
function sheetOf({ dependents, uses, older_uses: older, notes }: Impact): Sheet {
  return [
    ["kind", "name", "how", "of", "namespace", "role", "application", "calls", "last_seen", "counts", "text"],
    ...dependents.map((item) => [
      "dependent", fullName(item.object, item.column_name), item.flows.join(" "), item.via.join(" "), item.namespace,
      item.process.user_name ?? "", item.process.application ?? "", "", item.process.updated_on, String(item.counts), "",
    ]),
    ...[...uses, ...older].map((use) => [
      use.kind, use.used_by, use.how, fullName(use.object, use.column_name), use.namespace,
      use.user_name, use.application, String(use.calls ?? ""), use.last_seen, String(use.counts), use.query_text,
    ]),
    ...notes.map(({ code, text }) => ["note", code, ...Array<string>(8).fill(""), text]),
  ];
}
