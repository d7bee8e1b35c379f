// All that decides what the page shows is in its URL, so links can be shared and Back works.
import { useEffect, useState } from "preact/hooks";
import type { Direction, Named } from "./api";
import { namedBy } from "./names";
import { queryString, type Query } from "./request";

export interface Route {
  /** A list in place of the graph: "unused", "gaps" or "tagged", the last with its tag. */
  page: string;
  tag: string;
  name: string;
  namespace: string;
  /** Hops each way. Empty is the server's default. */
  up: string;
  down: string;
  indirect: boolean;
  /** "show" or "hide". Empty leaves it to the size of the graph. */
  columns: string;
  expand: string[];
  unfold: string[];
  pin: string[];
  /** The lit column, and its node if that is not the start. */
  column: string;
  of: string;
  /** The panel shows one of these: a node, a folded side, or an edge. */
  details: string;
  fold: string;
  source: string;
  source_column: string;
  target: string;
  target_column: string;
}

export const defaultHops = 2;
export const noPanel = { details: "", fold: "", source: "", source_column: "", target: "", target_column: "" };
export const noColumn = { column: "", of: "" };
export const home = parse("");

function parse(search: string): Route {
  const parameters = new URLSearchParams(search);
  const text = (name: string) => parameters.get(name) ?? "";
  return {
    page: text("page"),
    tag: text("tag"),
    name: text("name"),
    namespace: text("namespace"),
    up: text("up"),
    down: text("down"),
    indirect: ["true", "1"].includes(text("indirect")),
    columns: text("columns"),
    expand: parameters.getAll("expand"),
    unfold: parameters.getAll("unfold"),
    pin: parameters.getAll("pin"),
    column: text("column"),
    of: text("of"),
    details: text("details"),
    fold: text("fold"),
    source: text("source"),
    source_column: text("source_column"),
    target: text("target"),
    target_column: text("target_column"),
  };
}

export function hrefOf(route: Route): string {
  const query = queryString({ ...route });
  return query ? `?${query}` : location.pathname;
}

/** Starts afresh from an object, keeping only the choice of indirect lineage. */
export function routeTo({ object, namespace }: Named, column = ""): Route {
  return { ...home, name: object, namespace, column, indirect: parse(location.search).indirect };
}

export const pageRoute = (page: "unused" | "gaps" | "tagged", tag = ""): Route => ({ ...home, page, tag });

export const sideId = (node: string, direction: Direction) => `${direction === "upstream" ? "up" : "down"}:${node}`;

export function graphQuery(route: Route): Query {
  const { name, namespace, up, down, indirect, expand, unfold, pin, column } = route;
  const owner = route.of && column ? namedBy(route.of) : { object: "", namespace: "" };
  const lit = { column, column_object: owner.object, column_namespace: owner.namespace };
  return { name, namespace, upstream: up, downstream: down, indirect, expand, unfold, pin, ...lit };
}

export function navigate(route: Route): void {
  const href = hrefOf(route);
  if (href === hrefOf(parse(location.search))) return;
  history.pushState(null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(() => parse(location.search));
  useEffect(() => {
    const follow = () => setRoute(parse(location.search));
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  return route;
}
