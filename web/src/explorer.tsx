import { useMemo } from "preact/hooks";
import { actionsFor } from "./actions";
import type { Graph } from "./api";
import { RouteLink } from "./common/controls";
import { useShortcuts } from "./common/shortcuts";
import { Canvas } from "./graph/canvas";
import { usePicture } from "./graph/layout";
import { buildScene } from "./graph/scene";
import { Failure, Message, Suggestions } from "./messages";
import { visible } from "./names";
import { SidePanel } from "./panels/side-panel";
import { useRequest, type Problem } from "./request";
import { graphQuery, home, navigate, noColumn, noPanel, type Route } from "./route";
import { Toolbar } from "./toolbar";

export function Explorer({ route: given }: { route: Route }) {
  const { data: graph, problem, loading, retry } = useRequest("graph", graphQuery(given));
  const scene = useMemo(
    () => (graph?.nodes.length ? buildScene(graph, given.columns, given.details) : undefined),
    [graph, given.columns, given.details],
  );
  const { picture, failure } = usePicture(scene);
  const route = graph && !loading ? spelledOut(given, graph) : given;
  const actions = actionsFor(route, picture?.scene);
  useShortcuts({ Escape: actions.close, i: actions.toggleIndirect, c: actions.toggleColumns });

  if (problem) return <Failed problem={problem} route={given} retry={retry} />;
  if (failure) return <Failed problem={{ status: 0, error: failure, hint: "Ask for fewer hops." }} route={given} retry={() => location.reload()} />;
  if (graph?.nodes.length === 0) return <Dropped name={graph.start.object} />;
  const busy = loading || picture?.scene !== scene;
  return (
    <main class="explorer" aria-busy={busy}>
      {busy && <div class="progress" />}
      {picture ? (
        <>
          <Toolbar scene={picture.scene} route={route} actions={actions} />
          <Canvas picture={picture} route={route} actions={actions} />
          <SidePanel scene={picture.scene} route={route} actions={actions} />
        </>
      ) : (
        <p class="waiting" role="status">
          Tracing {visible(given.name)}…
        </p>
      )}
    </main>
  );
}

/** A link may give any tail of a name, even a column's. Steps from there use the full name. */
function spelledOut(route: Route, { start }: Graph): Route {
  return { ...route, name: start.object, namespace: start.namespace, column: route.column || start.column_name };
}

function Failed({ problem, route, retry }: { problem: Problem; route: Route; retry: () => void }) {
  return (
    <main class="page">
      <Failure problem={problem} retry={retry} name={route.name} />
      {route.column && problem.status !== 401 && (
        <button type="button" class="text-button" onClick={() => navigate({ ...route, ...noColumn, ...noPanel })}>
          Open it without the column
        </button>
      )}
    </main>
  );
}

function Dropped({ name }: { name: string }) {
  return (
    <main class="page">
      <Message icon="TABLE" title="This object was dropped">
        <p>{visible(name)} no longer exists, so no lineage passes through it.</p>
        <Suggestions name={name} />
        <RouteLink to={home} class="button">
          Start over
        </RouteLink>
      </Message>
    </main>
  );
}
