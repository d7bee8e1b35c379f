import { IconButton } from "../common/controls";
import { Icon } from "../common/icon";
import { ObjectName } from "../common/object-name";
import type { FoldCard } from "../graph/scene";
import { idOf, namedBy, nameParts, titleOf } from "../names";
import { useRequest } from "../request";
import type { ViewProps } from "../toolbar";
import { capitalized, neighborWords, number } from "../words";
import { List, Panel, Pending } from "./parts";

/** As many as the server adds for each unfolding. */
const unfoldStep = 50;

/** Lists all the neighbours on one side of a hub, so that any of them can be brought into the graph. */
export function FoldPanel({ fold, scene, route, actions }: ViewProps & { fold: FoldCard }) {
  const { node, direction } = fold;
  const far = neighborWords[direction] as "source" | "target";
  const { hidden } = node[direction];
  const request = useRequest("trace", { name: node.object, namespace: node.namespace, domain: node.domain, direction, distance: 1, indirect: route.indirect });
  const ids = [...new Set(request.data?.edges.map((edge) => idOf({ object: edge[far], namespace: edge[`${far}_namespace`] })))];
  const folded = ids.filter((id) => !scene.cards.has(id) || route.pin.includes(id));
  return (
    <Panel kind="Fold" title={`${capitalized(far)}s of ${nameParts(node.object).title}`} subtitle={`${number(hidden)} are not in the graph. Choose one to add it.`} onClose={actions.close}>
      <section>
        {request.data ? (
          <List items={folded} noun={`${far}s`} textOf={(id) => id}>
            {(id) => (
              <>
                <button type="button" class="item" onClick={() => (scene.cards.has(id) ? actions.showObject(id) : actions.pin(id, node[direction].open ? undefined : fold.id))}>
                  <Icon name={scene.cards.has(id) ? "check" : "plus"} label={scene.cards.has(id) ? "Added" : "Add"} />
                  <ObjectName beside={node} of={namedBy(id)} />
                </button>
                <IconButton icon="center" label={`Start from ${titleOf(id)}`} onClick={() => actions.startFrom(id)} />
              </>
            )}
          </List>
        ) : (
          <Pending request={request} />
        )}
      </section>
      {!scene.graph.truncated && (
        <button type="button" class="button" onClick={() => actions.unfold(fold.id)}>
          Add {hidden > unfoldStep ? `the next ${unfoldStep}` : "them all"} to the graph
        </button>
      )}
    </Panel>
  );
}
