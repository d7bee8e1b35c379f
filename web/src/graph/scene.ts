// Decides what cards there are, and how large. Where they go is the layout's job.
import { directions, type Column, type Direction, type Graph, type GraphNode, type Link } from "../api";
import { placeOf } from "../common/object-name";
import { nameParts } from "../names";
import { sideId } from "../route";
import { count, neighborWords, number, typeWord } from "../words";
import { clamp } from "./geometry";
import { append, farEnd, litColumns, nearEnd, type Light } from "./path";
import { textWidth } from "./text-width";

// cards.css draws to these sizes.
export const headerHeight = 46;
export const rowHeight = 22;
export const rowsPadding = 4;

const leastWidth = 164;
const mostWidth = 340;
const titleFont = "620 13.5px";
const placeFont = "11px";
const mostRows = 12;
const mostLitRows = 16;

export interface Row extends Column {
  light?: Light;
}

interface Sized {
  id: string;
  width: number;
  height: number;
  light?: Light;
}

export interface ObjectCard extends Sized {
  kind: "object";
  node: GraphNode;
  /** Its full name, with its namespace where another card has the same. */
  label: string;
  place: string;
  rows: Row[];
  /** Columns without a row, and how many of them are on the path. */
  unlisted: number;
  unlistedLit: number;
}

/** Stands for the hidden neighbours on one side of a node. Its ID is the side's. */
export interface FoldCard extends Sized {
  kind: "fold";
  node: GraphNode;
  direction: Direction;
  title: string;
  place: string;
}

export type Card = ObjectCard | FoldCard;

export interface Scene {
  graph: Graph;
  root: GraphNode;
  cards: Map<string, Card>;
  links: Link[];
  showsColumns: boolean;
}

/** `columns` is the user's choice, if any, and `opened` a node whose columns are listed regardless. */
export function buildScene(graph: Graph, columns: string, opened: string): Scene | undefined {
  const [root] = graph.nodes;
  if (!root) return undefined;
  const rowsEach = columns === "hide" ? 0 : columns === "show" ? mostRows : rowsThatFit(graph, root);
  const lit = litColumns(graph.path);
  // What decides an object's rows affects all its columns, also those that lead nowhere.
  const decided = new Set(graph.path?.downstream.edges.filter((edge) => edge.target_column === "").map((edge) => edge.target));
  const cards = new Map<string, Card>();
  const spansNamespaces = graph.nodes.some((node) => node.namespace !== root.namespace);
  const namesakes = new Map<string, GraphNode[]>();
  for (const node of graph.nodes) append(namesakes, node.object, node);
  for (const node of graph.nodes) {
    const names = {
      label: namesakes.get(node.object)?.length === 1 ? node.object : `${node.object} in ${node.namespace}`,
      place: placeOf(node, spansNamespaces),
    };
    const roomy = node.id === opened || (node === root && columns !== "hide");
    cards.set(node.id, objectCard(node, names, roomy ? mostRows : rowsEach, lit.get(node.id) ?? new Map<string, Light>(), decided.has(node.id)));
  }

  const links: Link[] = graph.edges.map(({ source, target }) => ({ source, target }));
  for (const direction of directions) {
    const foldedPath = new Map<string, string[]>();
    const half = graph.path?.[direction];
    for (const link of half ? [...half.edges, ...half.object_edges] : []) {
      if (!cards.has(farEnd(link, direction))) append(foldedPath, nearEnd(link, direction), farEnd(link, direction));
    }
    for (const node of graph.nodes) {
      const onPath = new Set(foldedPath.get(node.id)).size;
      if (node[direction].hidden === 0 || (!node[direction].open && onPath === 0)) continue;
      const id = sideId(node.id, direction);
      cards.set(id, foldCard(node, direction, onPath));
      links.push(direction === "upstream" ? { source: id, target: node.id } : { source: node.id, target: id });
    }
  }
  return { graph, root, cards, links, showsColumns: rowsEach > 0 };
}

function foldCard(node: GraphNode, direction: Direction, onPath: number): FoldCard {
  const title = `and ${number(node[direction].hidden)} more`;
  const place = onPath > 0 ? `${number(onPath)} on the path` : `${neighborWords[direction]}s of ${nameParts(node.object).title}`;
  const width = Math.max(leastWidth, textWidth(title, titleFont) + 52);
  return { kind: "fold", id: sideId(node.id, direction), node, direction, title, place, width, height: headerHeight, light: onPath ? direction : undefined };
}

/** Lit columns take the places of the last unlit ones, so that a click seldom moves any card. */
function objectCard(node: GraphNode, names: Pick<ObjectCard, "label" | "place">, room: number, lit: Map<string, Light>, allAffected: boolean): ObjectCard {
  const litNames = [...lit.keys()].filter((name) => name !== "");
  const shownLit = new Set(litNames.slice(0, mostLitRows));
  // "1 more column" would take the room of that column.
  let unlitRoom = (room > 0 && node.column_count === room + 1 ? room + 1 : room) - shownLit.size;
  const rows: Row[] = [];
  for (const column of node.columns) {
    if (shownLit.delete(column.name) || unlitRoom-- > 0) rows.push({ ...column, light: lit.get(column.name) ?? (allAffected ? "downstream" : undefined) });
  }
  for (const name of shownLit) rows.push({ name, masked: false, light: lit.get(name) });

  const unlisted = Math.max(0, node.column_count - rows.length);
  const lines = rows.length + (rows.length > 0 && unlisted > 0 ? 1 : 0);
  const height = headerHeight + (lines > 0 ? lines * rowHeight + 2 * rowsPadding : 0);
  const unlistedLit = allAffected ? unlisted : litNames.length - rows.filter((row) => row.light).length;
  const place = [names.place, rows.length === 0 && unlisted > 0 && count(unlisted, "column")].filter(Boolean).join(" · ");
  const width = Math.max(widthFor(node, place, rows), unlistedLit > 0 ? 190 : 0);
  return { kind: "object", id: node.id, node, label: names.label, place, rows, unlisted, unlistedLit, width, height, light: lit.values().next().value };
}

/** A name that does not fit is clipped, and has a tooltip. The place always fits, since it tells namesakes apart. */
function widthFor(node: GraphNode, place: string, rows: Row[]): number {
  const tagged = new Set(node.tags?.map((tag) => tag.column_name));
  const margins = 52 + (node.gaps.length > 0 ? 25 : 0) + (tagged.has("") ? 25 : 0);
  const rowWidth = ({ name, data_type: type }: Row) => name.length * 7.3 + 40 + (type ? typeWord(type).length * 6.4 + 10 : 0) + (tagged.has(name) ? 17 : 0);
  const names = Math.max(textWidth(nameParts(node.object).title, titleFont) + margins, ...rows.map(rowWidth));
  return Math.round(Math.max(clamp(names, leastWidth, mostWidth), Math.min(textWidth(place, placeFont) + margins, 2 * mostWidth)));
}

/**
 * The more tables stand above one another, the fewer columns each lists. Only those that
 * the hops brought in count, so that expanding a node or lighting a path changes nothing.
 */
function rowsThatFit(graph: Graph, root: GraphNode): number {
  const unseen = new Set(graph.nodes.filter((node) => node.reason === "hops" && node !== root).map((node) => node.id));
  if (unseen.size > 40) return 0;
  let tallest = 1;
  for (const direction of directions) {
    for (let layer = new Set([root.id]); layer.size > 0; ) {
      const onward = graph.edges.filter((edge) => layer.has(nearEnd(edge, direction))).map((edge) => farEnd(edge, direction));
      layer = new Set(onward.filter((id) => unseen.delete(id)));
      tallest = Math.max(tallest, layer.size);
    }
  }
  if (tallest <= 3) return mostRows;
  if (tallest <= 5) return 7;
  return tallest <= 8 ? 3 : 0;
}
