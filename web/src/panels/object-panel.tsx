import { directions, type Direction, type GraphNode } from "../api";
import { CopyButton, IconButton } from "../common/controls";
import { Icon } from "../common/icon";
import { ObjectName, placeOf } from "../common/object-name";
import { farEnd, nearEnd } from "../graph/path";
import { namedBy, nameParts, titleOf, visible } from "../names";
import { useRequest } from "../request";
import { sideId } from "../route";
import type { ViewProps } from "../toolbar";
import { capitalized, count, domainWords, neighborWords, number } from "../words";
import { About } from "./about";
import { ImpactSection, useImpact } from "./impact";
import { BridgeTag, FlowTag, List, Panel, Pending, Section, Warning } from "./parts";

type Props = ViewProps & { node: GraphNode };

export function ObjectPanel(props: Props) {
  const { node, scene, actions } = props;
  const impact = useImpact(node, node.domain);
  const tools = (
    <>
      {node !== scene.root && <IconButton icon="center" label="Start from here" onClick={() => actions.startFrom(node.id)} />}
      <CopyButton label="Copy the name" text={() => node.object} />
    </>
  );
  return (
    <Panel kind={domainWords[node.domain]} title={nameParts(node.object).title} subtitle={placeOf(node)} tools={tools} onClose={actions.close}>
      {node.gaps.map((gap, i) => (
        <Warning key={i}>
          Some sources of <b>{gap.target_column ? visible(gap.target_column) : "this object"}</b> are unknown: {visible(gap.reason)}
        </Warning>
      ))}
      <About description={node.description} owner={node.owner} tags={node.tags?.filter((tag) => !tag.column_name) ?? []} />
      {node.column_count > 0 && <Columns {...props} />}
      {directions.map((direction) => (
        <Neighbors key={direction} direction={direction} {...props} />
      ))}
      <ImpactSection request={impact} />
    </Panel>
  );
}

function Columns({ node, actions }: Props) {
  const partial = node.columns.length < node.column_count;
  const request = useRequest("object", partial ? { name: node.object, namespace: node.namespace, domain: node.domain } : null);
  const columns = partial ? request.data?.columns : node.columns;
  return (
    <Section title="Columns" note={number(node.column_count)}>
      {columns ? (
        <List items={columns} noun="columns" textOf={(column) => column.name} first={12}>
          {(column) => (
            <button type="button" class="item" title={column.description && visible(column.description)} onClick={() => actions.light(node.id, column.name)}>
              <span class="code">{visible(column.name)}</span>
              {column.masked && <Icon name="lock" label="Masked" />}
              {node.tags?.some((tag) => tag.column_name === column.name) && <Icon name="tag" label="Tagged" />}
              {column.data_type && <span class="item-type">{visible(column.data_type)}</span>}
            </button>
          )}
        </List>
      ) : (
        <Pending request={request} />
      )}
    </Section>
  );
}

function Neighbors({ node, direction, scene, route, actions }: Props & { direction: Direction }) {
  const edges = scene.graph.edges.filter((edge) => nearEnd(edge, direction) === node.id);
  const { hidden } = node[direction];
  const [noun, side] = [neighborWords[direction], sideId(node.id, direction)];
  return (
    <Section title={`${capitalized(noun)}s`} note={number(edges.length + hidden)} tone={direction}>
      {edges.length + hidden === 0 && <p class="muted">{route.indirect ? "None is recorded." : "No direct one is recorded."}</p>}
      <List items={edges} noun={`${noun}s`} textOf={(edge) => farEnd(edge, direction)}>
        {(edge) => (
          <>
            <button type="button" class="item" onClick={() => actions.showObject(farEnd(edge, direction))}>
              <ObjectName beside={node} of={namedBy(farEnd(edge, direction))} />
              <BridgeTag through={edge.through} />
              <FlowTag flow={edge.direct ? edge.flow : (edge.indirect_flows[0] ?? "")} />
            </button>
            <IconButton icon="code" label={`Statement from ${titleOf(edge.source)} to ${titleOf(edge.target)}`} onClick={() => actions.showEdge(edge)} />
          </>
        )}
      </List>
      {hidden > 0 && (
        <button type="button" class="text-button" onClick={() => (scene.cards.has(side) ? actions.showFold(side) : actions.expand(side))}>
          Show {count(hidden, edges.length > 0 ? `more ${noun}` : noun)}
        </button>
      )}
    </Section>
  );
}
