// Each thing that a user can do to the graph is a step from one route to the next.
import type { Direction, Link, Pair } from "./api";
import type { Scene } from "./graph/scene";
import { namedBy } from "./names";
import { navigate, noColumn, noPanel, routeTo, type Route } from "./route";

export type Actions = ReturnType<typeof actionsFor>;

export function actionsFor(route: Route, scene: Scene | undefined) {
  const change = (changes: Partial<Route>) => navigate({ ...route, ...changes });
  const without = (list: string[], item: string) => list.filter((other) => other !== item);
  const ownerOf = (node: string) => (node === scene?.root.id ? "" : node);

  return {
    light: (node: string, column: string) => change({ ...noPanel, column, of: ownerOf(node) }),
    clearPath: () => change({ ...noPanel, ...noColumn }),
    startFrom: (node: string, column = "") => navigate(routeTo(namedBy(node), column)),
    isolate: (node: string, column: string) => navigate({ ...routeTo(namedBy(node), column), up: "0", down: "0" }),
    showObject: (details: string) => change({ ...noPanel, details }),
    showFold: (fold: string) => change({ ...noPanel, fold }),
    showEdge: ({ source, target, source_column = "", target_column = "" }: Link & Partial<Pair>) =>
      change({ ...noPanel, source, target, source_column, target_column }),
    close: () => change(route.details || route.fold || route.source ? noPanel : noColumn),
    expand: (side: string) => change({ expand: [...without(route.expand, side), side] }),
    collapse: (side: string) => change({ expand: without(route.expand, side), unfold: without(route.unfold, side) }),
    unfold: (side: string) => change({ unfold: [...route.unfold, side] }),
    /** `closedSide` is the side on which the node lies, if only a path leads there so far. */
    pin: (node: string, closedSide?: string) => change({ pin: [...without(route.pin, node), node], expand: route.expand.concat(closedSide ?? []) }),
    setHops: (direction: Direction, hops: number) => change({ [direction === "upstream" ? "up" : "down"]: String(hops) }),
    toggleIndirect: () => change({ indirect: !route.indirect }),
    toggleColumns: () => change({ columns: scene?.showsColumns ? "hide" : "show" }),
  };
}
