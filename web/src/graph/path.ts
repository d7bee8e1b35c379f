import { directions, type Direction, type Link, type Pair, type Path } from "../api";

/** How a column or a card relates to the chosen column. */
export type Light = Direction | "chosen";

export const farEnd = (link: Link, direction: Direction) => (direction === "upstream" ? link.source : link.target);
export const nearEnd = (link: Link, direction: Direction) => (direction === "upstream" ? link.target : link.source);
export const farColumn = (pair: Pair, direction: Direction) => (direction === "upstream" ? pair.source_column : pair.target_column);

/** The lit columns of each node. The empty name stands for the node as a whole. */
export function litColumns(path: Path | null): Map<string, Map<string, Light>> {
  const lit = new Map<string, Map<string, Light>>();
  if (!path) return lit;
  const light = (node: string, column: string, how: Light) => {
    const columns = lit.get(node) ?? new Map<string, Light>();
    if (!columns.has(column)) lit.set(node, columns.set(column, how));
  };
  light(path.node, path.column, "chosen");
  for (const direction of directions) {
    for (const edge of path[direction].edges) {
      light(edge.source, edge.source_column, direction);
      light(edge.target, edge.target_column, direction);
    }
    for (const link of path[direction].object_edges) light(farEnd(link, direction), "", direction);
  }
  return lit;
}

export function append<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}
