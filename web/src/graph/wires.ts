// Turns a picture's edges into curves.
import { directions, type Direction, type GraphEdge, type Link, type Pair, type PathEdge } from "../api";
import { titleOf, visible } from "../names";
import { sideId } from "../route";
import { bridgeMark, flowMarks, flowWords, replacedMark } from "../words";
import type { Point } from "./geometry";
import { linkKey, type Picture, type Placed } from "./layout";
import { farEnd, nearEnd } from "./path";
import { headerHeight, rowHeight, rowsPadding } from "./scene";

export interface Wire {
  key: string;
  /** What a click opens. A wire to or from a fold has a fold instead. */
  edge: Link & Partial<Pair>;
  fold?: string;
  label: string;
  line: string;
  arrow: string;
  style: "direct" | "indirect" | "unmapped";
  bridge: boolean;
  light?: Direction;
  /** The sign of its flow, a bridge or a rebuilt source, and the places where that may stand, best first. */
  mark?: { text: string; places: Point[] };
}

export interface Mark extends Point {
  text: string;
  wire: Wire;
}

// An edge that closes a cycle runs leftwards, a little below the one that it answers.
const returnOffset = 8;
const markSpacing = 17;

/** One wire for each pair of linked cards, between their headers. */
export function objectWires(picture: Picture): Wire[] {
  const edges = new Map(picture.scene.graph.edges.map((edge) => [linkKey(edge), edge]));
  return picture.scene.links.flatMap((link) => {
    const edge = edges.get(linkKey(link));
    return wire(picture, link, edge?.direct === false ? "indirect" : "direct", edge ? describe(edge) : "", edge) ?? [];
  });
}

/** One wire for each step of the lit path. Steps whose ends have no row share one. */
export function pathWires(picture: Picture): Wire[] {
  const { path } = picture.scene.graph;
  const wires = new Map<string, Wire>();
  if (!path) return [];
  for (const light of directions) {
    const steps: (Link & Partial<PathEdge>)[] = [...path[light].edges, ...path[light].object_edges];
    for (const step of steps) {
      const fold = sideId(nearEnd(step, light), light);
      const folded = light === "upstream" ? { source: fold, source_column: "" } : { target: fold, target_column: "" };
      const edge = picture.cards.has(farEnd(step, light)) ? step : { ...step, ...folded };
      const style = step.flow === undefined ? "unmapped" : step.target_column ? "direct" : "indirect";
      const drawn = wire(picture, edge, style, flowWords[step.flow ?? ""], step);
      if (drawn && !wires.has(drawn.key)) wires.set(drawn.key, { ...drawn, light });
    }
  }
  return [...wires.values()];
}

/** Gives each mark a place of its own. In a bundle of wires, some find none. */
export function marksOf(wires: Wire[]): Mark[] {
  const marks: Mark[] = [];
  const isFree = (place: Point) => marks.every((other) => Math.hypot(other.x - place.x, other.y - place.y) > markSpacing);
  for (const wire of wires) {
    const place = wire.mark?.places.find(isFree);
    if (wire.mark && place) marks.push({ ...place, text: wire.mark.text, wire });
  }
  return marks;
}

/** A point of the curve that leaves `from` and reaches `to` level. */
function along(from: Point, to: Point, t: number): Point {
  return { x: from.x + (to.x - from.x) * (1.5 * t * (1 - t) + t ** 3), y: from.y + (to.y - from.y) * t * t * (3 - 2 * t) };
}

function describe(edge: GraphEdge): string {
  const flows = edge.direct ? [edge.flow, ...edge.indirect_flows] : edge.indirect_flows;
  return flows.map((flow) => flowWords[flow]).join(", ");
}

/** What has happened on an edge's way since its statement ran. */
type Past = Partial<Pick<GraphEdge, "replaced" | "through">>;

function wire(picture: Picture, edge: Wire["edge"], style: Wire["style"], how: string, past: Past = {}): Wire | undefined {
  const [source, target] = [picture.cards.get(edge.source), picture.cards.get(edge.target)];
  if (!source || !target) return undefined;
  const way = source.x < target.x ? 1 : -1;
  const drop = way < 0 ? returnOffset : 0;
  const from = { x: source.x + (way > 0 ? source.width : 0), y: anchor(source, edge.source_column) + drop };
  const to = { x: target.x + (way > 0 ? -1 : target.width + 1), y: anchor(target, edge.target_column) + drop };

  let [line, at] = [`M${from.x} ${from.y}`, from];
  const curveTo = (next: Point) => {
    const bend = (at.x + next.x) / 2;
    line += `C${bend} ${at.y} ${bend} ${next.y} ${next.x} ${next.y}`;
  };
  for (const { x, y, width } of (picture.passages.get(linkKey(edge)) ?? []).toSorted((a, b) => way * (a.x - b.x))) {
    curveTo({ x: way > 0 ? x : x + width, y });
    at = { x: way > 0 ? x + width : x, y };
    line += `H${at.x}`;
  }
  const end = { x: to.x - way * 6, y: to.y };
  curveTo(end);

  const fold = [source, target].find((card) => card.kind === "fold")?.id;
  const name = (id: string, column = "") => titleOf(id) + (column && `.${visible(column)}`);
  const sign = past.through ? bridgeMark : past.replaced ? replacedMark : flowMarks[edge.flow ?? ""];
  const text = fold ? undefined : sign;
  const remarks = [how, past.through && `through ${visible(past.through.join(", "))}`, past.replaced && "the source was rebuilt since"];
  return {
    key: `${linkKey(edge)}\0${from.y - source.y}\0${to.y - target.y}`,
    edge,
    fold,
    label: fold ? "Folded neighbours" : `${name(edge.source, edge.source_column)} → ${name(edge.target, edge.target_column)} (${remarks.filter(Boolean).join("; ")})`,
    bridge: past.through !== undefined,
    line,
    arrow: `M${to.x} ${to.y}l${-7 * way} -3.5v7z`,
    style,
    mark: text ? { text, places: [0.5, 0.3, 0.7, 0.14, 0.86].map((t) => along(at, end, t)) } : undefined,
  };
}

/** The height at which a wire meets a card: at its column's row, else at the line that counts the other columns. */
function anchor(card: Placed, column = ""): number {
  if (card.kind === "fold" || column === "") return card.y + headerHeight / 2;
  const row = card.rows.findIndex(({ name }) => name === column);
  return card.y + headerHeight + rowsPadding + ((row < 0 ? card.rows.length : row) + 0.5) * rowHeight;
}
