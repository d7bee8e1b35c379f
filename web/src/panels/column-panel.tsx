import type { Direction, Path, PathEdge } from "../api";
import { CopyButton, IconButton } from "../common/controls";
import { Notes } from "../common/notes";
import { ObjectName, placeOf } from "../common/object-name";
import { farColumn, farEnd, nearEnd } from "../graph/path";
import { fullName, namedBy, titleOf, visible } from "../names";
import { useRequest } from "../request";
import type { ViewProps } from "../toolbar";
import { count } from "../words";
import { About } from "./about";
import { ImpactSection, useImpact } from "./impact";
import { BridgeTag, FlowTag, List, Panel, Section, Warning } from "./parts";
import { Statement } from "./statement";

type Props = ViewProps & { path: Path };

export function ColumnPanel(props: Props) {
  const { path, scene, actions } = props;
  const owner = namedBy(path.node);
  const tools = (
    <>
      {path.node !== scene.root.id && <IconButton icon="center" label="Start from here" onClick={() => actions.startFrom(path.node, path.column)} />}
      <CopyButton label="Copy the name" text={() => fullName(owner.object, path.column)} />
    </>
  );
  const title = (
    <>
      <span class="object-owner">{titleOf(path.node)}.</span>
      <wbr />
      {visible(path.column)}
    </>
  );
  return (
    <Panel kind="Column" title={title} subtitle={placeOf(owner)} tools={tools} onClose={actions.clearPath}>
      {path.status === "DROPPED" ? <Warning>This column was dropped, so no walk starts from it.</Warning> : <LiveColumn {...props} />}
    </Panel>
  );
}

/** Notes that events are missing from the store. */
const losses = new Set(["silent_source", "blind_spot", "dead_letters"]);

function LiveColumn(props: Props) {
  const { path, scene, actions } = props;
  const owner = namedBy(path.node);
  const impact = useImpact(owner, "COLUMN", path.column);
  const node = scene.graph.nodes.find(({ id }) => id === path.node);
  // The graph has only the first columns of a wide table.
  const drawn = node?.columns.find(({ name }) => name === path.column);
  const wide = useRequest("object", drawn ? null : { name: owner.object, namespace: owner.namespace, domain: "TABLE" });
  const column = drawn ?? wide.data?.columns.find(({ name }) => name === path.column);
  const computed = path.upstream.edges.filter((edge) => edge.distance === 1 && edge.target_column && edge.flow !== "IDENTITY");
  const expressions = [...new Set(computed.flatMap((edge) => edge.expression ?? []))];
  const told = new Set(impact.data?.notes.map(({ text }) => text));
  const lostUpstream = impact.loading ? [] : path.upstream.notes.filter(({ code, text }) => losses.has(code) && !told.has(text));
  return (
    <>
      <About description={column?.description} type={column?.data_type} tags={node?.tags?.filter((tag) => tag.column_name === path.column) ?? []} />
      {expressions.length > 0 && (
        <Section title="Computed as">
          {expressions.map((expression) => (
            <Statement key={expression} text={expression} names={[]} />
          ))}
        </Section>
      )}
      <ImpactSection request={impact} />
      <Half direction="upstream" {...props} />
      <Notes notes={lostUpstream} />
      <Half direction="downstream" {...props} />
      {[...scene.cards.values()].some((card) => !card.light) && (
        <button type="button" class="button" onClick={() => actions.isolate(path.node, path.column)}>
          Show only this path
        </button>
      )}
    </>
  );
}

function Half({ direction, path, route, actions }: Props & { direction: Direction }) {
  const { edges, object_edges: unmapped, gaps, past_dropped: past, truncated } = path[direction];
  const nameOf = (edge: PathEdge) => `${farEnd(edge, direction)}.${farColumn(edge, direction)}`;
  // Edges come nearest first, so the first to reach a column is its shortest way.
  const seen = new Set([`${path.node}.${path.column}`]);
  const reached = edges.filter((edge) => !seen.has(nameOf(edge)) && seen.add(nameOf(edge)));
  const columns = reached.filter((edge) => farColumn(edge, direction)).length;
  const objects = count(new Set(reached.map((edge) => farEnd(edge, direction))).size, "object");
  const total = `${truncated ? "at least " : ""}${columns === reached.length ? `${count(columns, "column")} in ${objects}` : objects}`;
  const empty = reached.length + unmapped.length + gaps.length + past.length === 0 && !truncated;

  return (
    <Section title={direction === "upstream" ? "Comes from" : "Affects"} note={reached.length > 0 && total} tone={direction}>
      {truncated && <Warning>This path has more edges than the server returns at once. Only its nearest hops are here.</Warning>}
      <List items={reached} noun={columns === reached.length ? "columns" : "columns and objects"} textOf={nameOf} first={10}>
        {(edge) => {
          const [node, column] = [farEnd(edge, direction), farColumn(edge, direction)];
          return (
            <>
              <button type="button" class="item" title={visible(fullName(namedBy(node).object, column))} onClick={() => (column ? actions.light(node, column) : actions.showEdge(edge))}>
                <span class="distance" title={`${count(edge.distance, "hop")} away`}>
                  {edge.distance}
                </span>
                <ObjectName beside={namedBy(path.node)} of={namedBy(node)} column={column} />
                <BridgeTag through={edge.through} />
                <FlowTag flow={edge.flow} />
              </button>
              <IconButton icon="code" label={`Statement from ${titleOf(edge.source)} to ${titleOf(edge.target)}`} onClick={() => actions.showEdge(edge)} />
            </>
          );
        }}
      </List>
      {unmapped.length > 0 && (
        <List items={unmapped} noun="edges without columns" textOf={(link) => `${link.source} ${link.target}`} first={5}>
          {(link) => (
            <button type="button" class="item" title={`From ${titleOf(nearEnd(link, direction))} on, its columns are not known`} onClick={() => actions.showEdge(link)}>
              <span class="distance">?</span>
              <ObjectName beside={namedBy(path.node)} of={namedBy(farEnd(link, direction))} />
              <span class="tag">columns unknown</span>
            </button>
          )}
        </List>
      )}
      {past.length > 0 && (
        <List items={past} noun="names" textOf={(far) => `${far.namespace} ${far.object}.${far.column_name}`} first={3}>
          {(far) => (
            <Warning>
              It {direction === "upstream" ? "was fed by" : "fed"} <b>{visible(fullName(far.object, far.column_name))}</b> through something since dropped.
            </Warning>
          )}
        </List>
      )}
      {direction === "downstream" && reached.length === 0 && gaps.length > 0 && <p class="muted">No {route.indirect ? "" : "direct "}use of it is recorded, but a gap may hide one.</p>}
      {gaps.length > 0 && (
        <List items={gaps} noun="gaps" textOf={(gap) => `${gap.target}.${gap.target_column} ${gap.reason}`} first={3}>
          {(gap) => (
            <Warning>
              Some sources of <b>{visible(fullName(gap.target, gap.target_column))}</b> are unknown: {visible(gap.reason)}
            </Warning>
          )}
        </List>
      )}
      {empty && <p class="muted">{emptyWords(direction, route.indirect)}</p>}
      {direction === "downstream" && !route.indirect && (
        <button type="button" class="text-button" onClick={actions.toggleIndirect}>
          Include filters, joins and other indirect uses
        </button>
      )}
    </Section>
  );
}

function emptyWords(direction: Direction, indirect: boolean): string {
  if (direction === "upstream") return "No recorded statement fills it from a live column. It may be original data, a constant or a count of rows, or its source was dropped.";
  return indirect ? "No recorded statement fills a live object from it." : "No recorded statement carries its values to a live column.";
}
