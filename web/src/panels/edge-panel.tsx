import type { Answers, Process } from "../api";
import { CopyButton } from "../common/controls";
import { Icon } from "../common/icon";
import { placeBeside } from "../common/object-name";
import { namedBy, titleOf, visible } from "../names";
import { useRequest } from "../request";
import type { ViewProps } from "../toolbar";
import { ago, count, duration, kindWords, moment, number } from "../words";
import { Facts, FlowTag, List, Panel, Pending, Section, Warning } from "./parts";
import { Statement } from "./statement";

const doubts = {
  committed: "",
  unverified: "The producer could not rule out that this statement was undone.",
  unexecuted: "This statement was only bound, and never run.",
};

export function EdgePanel(view: ViewProps) {
  const { scene, route, actions } = view;
  const [source, target] = [namedBy(route.source), namedBy(route.target)];
  const request = useRequest("edge", {
    source: source.object,
    source_namespace: source.namespace,
    source_column: route.source_column,
    target: target.object,
    target_namespace: target.namespace,
    target_column: route.target_column,
  });
  const { data } = request;
  // While another pair of the same two objects loads, the list of pairs holds, but the statement does not.
  const process = request.loading ? undefined : data?.process;
  const replaced = scene.graph.edges.some((edge) => edge.replaced && edge.source === route.source && edge.target === route.target);
  const places = [...new Set([placeBeside(source, target), placeBeside(target, source)])].filter(Boolean);
  const title = (
    <>
      <End node={route.source} column={route.source_column} /> <Icon name="arrow" label="to" /> <End node={route.target} column={route.target_column} />
    </>
  );
  return (
    <Panel kind="Edge" title={title} subtitle={places.join(" → ")} onClose={actions.close}>
      {replaced && <Warning>The source was rebuilt after this statement ran. The edge follows its name.</Warning>}
      {process ? <Newest process={process} columns={[route.source_column, route.target_column]} /> : <Pending request={request} />}
      {data && <Pairs answer={data} {...view} />}
    </Panel>
  );
}

function End({ node, column }: { node: string; column: string }) {
  return (
    <span title={visible(namedBy(node).object)}>
      {column && <span class="object-owner">{titleOf(node)}.</span>}
      {column ? visible(column) : titleOf(node)}
    </span>
  );
}

const bridges = {
  work_table: "a job’s work table, which has since been dropped or reused",
  rebuild: "a table that has since been rebuilt from other sources",
};

function Newest({ process, columns }: { process: Process; columns: string[] }) {
  const { query_text: text, through, expression } = process;
  const doubt = doubts[process.evidence ?? "committed"];
  const given = <T,>(value: T | undefined, write: (value: T) => string) => (value === undefined ? "" : write(value));
  const facts = {
    When: `${ago(process.updated_on)}\n${moment(process.updated_on)}`,
    User: given(process.user_name, visible),
    Application: given(process.application, visible),
    "Rows written": given(process.written_rows, number),
    "Rows scanned": given(process.scan_rows, number),
    Duration: given(process.query_duration_ms, duration),
    Kind: given(process.lineage_kind, (kind) => kindWords[kind]),
    Routine: given(process.routine, visible),
    Origin: given(process.origin, visible),
    "Query ID": visible(process.query_id),
  };
  return (
    <>
      {doubt && <Warning>{doubt}</Warning>}
      {through && (
        <Section title="Bridge">
          <p class="note">
            The values passed <b>{visible(through.join(", "))}</b>: {bridges[process.bridge ?? "work_table"]}. The statement is the last on their way.
          </p>
        </Section>
      )}
      {expression && (
        <Section title="Computed as">
          <Statement text={expression} names={columns} />
        </Section>
      )}
      <Section title="Newest statement" note={text && <CopyButton label="Copy the statement" text={() => text} />}>
        {text ? <Statement text={text} names={columns} /> : <p class="muted">Its text was not recorded.</p>}
        <Facts facts={facts} />
      </Section>
    </>
  );
}

function Pairs({ answer: { pairs, process, truncated }, route, actions }: ViewProps & { answer: Answers["edge"] }) {
  const others = pairs.filter((pair) => pair.query_id !== process.query_id).length;
  return (
    <Section title="Columns" note={pairs.length > 0 && `${truncated ? "the first " : ""}${number(pairs.length)}`}>
      {pairs.length === 0 && <p class="muted">This edge links the two objects as wholes: no columns are recorded.</p>}
      {others > 0 && <p class="muted small">Other statements last wrote {count(others, "pair")}. Choose a pair to see its own.</p>}
      <List items={pairs} noun="pairs" textOf={(pair) => `${pair.source_column} ${pair.target_column} ${pair.flow}`}>
        {(pair) => (
          <button
            type="button"
            class="item pair"
            aria-current={pair.source_column !== "" && pair.source_column === route.source_column && pair.target_column === route.target_column}
            onClick={() => actions.showEdge({ source: route.source, target: route.target, ...pair })}
          >
            {pair.source_column ? <span class="code">{visible(pair.source_column)}</span> : <i class="muted">its rows</i>}
            <Icon name="arrow" label="to" />
            {pair.target_column ? <span class="code">{visible(pair.target_column)}</span> : <i class="muted">which rows</i>}
            <FlowTag flow={pair.flow} />
          </button>
        )}
      </List>
    </Section>
  );
}
