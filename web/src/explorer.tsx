import { useMemo } from "preact/hooks";
import { actionsFor } from "./actions";
import type { Graph, Match } from "./api";
import { RouteLink } from "./common/controls";
import { useShortcuts } from "./common/shortcuts";
import { Canvas } from "./graph/canvas";
import { usePicture } from "./graph/layout";
import { buildScene } from "./graph/scene";
import { Failure, Message, Names, Suggestions } from "./messages";
import { fullName, namedBy, visible } from "./names";
import { SidePanel } from "./panels/side-panel";
import { useRequest, type Problem } from "./request";
import { defaultHops, graphQuery, home, navigate, noColumn, noPanel, type Route } from "./route";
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
  if (failure) return <Failed problem={{ status: 0, code: "too_many_rows", error: failure }} route={given} retry={() => location.reload()} />;
  if (graph?.nodes.length === 0) return <Dropped start={graph.start} />;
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

/** Offers only the steps that can help: to ask for less where that was too much, or for what still exists. */
function Failed({ problem, route, retry }: { problem: Problem; route: Route; retry: () => void }) {
  const tooMuch = problem.code === "too_many_rows" || problem.code === "timeout";
  const hops = Math.max(...[route.up, route.down].map((given) => (given === "" ? defaultHops : Number(given))));
  const { name, namespace, column, of } = route;
  const unknown = problem.code === "not_found";
  // Either the start or the lit column is unknown.
  const start = useRequest("object", unknown && column ? { name, namespace } : null);
  if (start.loading) return <main class="page" />;
  const owner = of && start.data ? namedBy(of) : { object: name, namespace };
  const step = (label: string, changes: Partial<Route>) => (
    <button type="button" class="text-button" onClick={() => navigate({ ...route, ...noPanel, ...changes })}>
      {label}
    </button>
  );
  return (
    <main class="page">
      <Failure problem={problem} retry={retry} name={fullName(owner.object, start.data || !of ? column : "")} namespace={owner.namespace}>
        {tooMuch && hops > 1 && step("Show one hop each way", { up: "1", down: "1", expand: [], unfold: [] })}
        {column && (tooMuch || start.data) && step("Open it without the column", noColumn)}
      </Failure>
    </main>
  );
}

function Dropped({ start }: { start: Match }) {
  const { object, namespace, column_name: column } = start;
  const owner = useRequest("object", column ? { name: object, namespace, domain: "TABLE" } : null);
  // Another object may have had the name too, and live on under a new one.
  const renamed = useRequest("renamed", { name: fullName(object, column), namespace });
  if (owner.loading) return <main class="page" />;
  const table = owner.data?.match.status === "DROPPED" ? undefined : owner.data?.match;
  return (
    <main class="page">
      <Message icon={table ? "COLUMN" : "TABLE"} title={`This ${table ? "column" : "object"} was dropped`}>
        <p>{visible(fullName(object, table ? column : ""))} no longer exists, so no walk starts from it.</p>
        {table && <Names label="Its table" matches={[table]} />}
        {!!renamed.data?.matches.length && (
          <>
            <p class="muted">This once had the name too</p>
            <Names label="Present names" matches={renamed.data.matches} />
          </>
        )}
        {!table && <Suggestions name={object} />}
        <RouteLink to={home} class="button">
          Start over
        </RouteLink>
      </Message>
    </main>
  );
}
