// What is written over the canvas: the key to the wires, and what the picture lacks.
import { directions } from "../api";
import type { ViewProps } from "../toolbar";
import { number } from "../words";

export function Legend({ scene, route }: Omit<ViewProps, "actions">) {
  const { path, edges } = scene.graph;
  if (!path && edges.length === 0) return null;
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
  return (
    <p class="notice floating" role="status">
      {route.indirect ? "No recorded statement links this object to another." : "No recorded statement moves values into or out of this object."}{" "}
      {!route.indirect && (
        <button type="button" class="text-button" onClick={actions.toggleIndirect}>
          Look for indirect uses
        </button>
      )}
    </p>
  );
}
