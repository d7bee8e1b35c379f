// What is written over the canvas: the key to the wires, and what the picture lacks.
import { directions } from "../api";
import type { ViewProps } from "../toolbar";
import { bridgeMark, number, replacedMark } from "../words";

export function Legend({ scene, route }: Omit<ViewProps, "actions">) {
  const { path, edges } = scene.graph;
  if (!path && edges.length === 0) return null;
  const drawn = path ? [...path.upstream.edges, ...path.downstream.edges] : edges;
  return (
    <ul class="legend floating" aria-label="Key">
      {path ? (
        <>
          <li><span class="swatch upstream" />comes from</li>
          <li><span class="swatch downstream" />affects</li>
          <li><b>ƒ</b>transformed</li>
          <li><b>Σ</b>aggregated</li>
        </>
      ) : (
        <li>{scene.root.column_count > 0 ? "Click a column to light its path, or a line for its statement" : "Click a line for its statement"}</li>
      )}
      {drawn.some((edge) => edge.through) && <li><b>{bridgeMark}</b>bridge</li>}
      {drawn.some((edge) => edge.replaced) && <li><b>{replacedMark}</b>source rebuilt</li>}
      {route.indirect && <li><span class="swatch dashed" />decides rows</li>}
    </ul>
  );
}

export function Notice({ scene: { graph, root }, route, actions }: ViewProps) {
  if (graph.truncated) {
    return (
      <p class="notice floating" role="status">
        The graph stops at {number(graph.nodes.length)} objects. Each card counts the neighbours that are left out.
      </p>
    );
  }
  if (graph.nodes.length > 1 || directions.some((direction) => root[direction].hidden > 0)) return null;
  if (root.gaps.length > 0) {
    return (
      <p class="notice floating" role="status">
        This object is written, but its sources are unknown.{" "}
        <button type="button" class="text-button" onClick={() => actions.showObject(root.id)}>
          See why
        </button>
      </p>
    );
  }
  return (
    <p class="notice floating" role="status">
      {route.indirect ? "No recorded statement links this object to a live one." : "No recorded statement moves values between this object and a live one."}{" "}
      {!route.indirect && (
        <button type="button" class="text-button" onClick={actions.toggleIndirect}>
          Look for indirect uses
        </button>
      )}{" "}
      <button type="button" class="text-button" onClick={() => actions.showObject(root.id)}>
        See who uses it
      </button>
    </p>
  );
}
