// Runs dagre, off the page's thread, to give cards their ranks and an order with few crossings.
import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import { append } from "./path";
import type { Ranks, Slot, Topology } from "./spacing";

// Beyond this, the ranker that makes edges shortest is too slow.
const manyLinks = 400;

function arrange({ cards, links }: Topology): Ranks {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", ranker: links.length > manyLinks ? "tight-tree" : "network-simplex" });
  const nodes = Array.from({ length: cards }, (): NodeLabel => ({ width: 100, height: 20 }));
  nodes.forEach((node, i) => graph.setNode(`n${i}`, node));
  const edges = links.map(([source, target]) => {
    const edge: EdgeLabel = {};
    graph.setEdge(`n${source}`, `n${target}`, edge);
    return edge;
  });
  layout(graph, { useDynamic: false });

  const byX = new Map<number, { y: number; slot: Slot }[]>();
  nodes.forEach(({ x = 0, y = 0 }, card) => append(byX, Math.round(x), { y, slot: { card } }));
  edges.forEach(({ points = [] }, link) => {
    for (const { x, y } of points.slice(1, -1)) byX.get(Math.round(x))?.push({ y, slot: { link } });
  });
  const ranks = [...byX].sort(([a], [b]) => a - b).map(([, rank]) => rank.sort((a, b) => a.y - b.y).map(({ slot }) => slot));
  return ranks.reduce((sum, rank) => sum + ascent(rank), 0) < 0 ? ranks.map((rank) => rank.reverse()) : ranks;
}

/** Positive if cards mostly follow the server's order, which is by name with folds last. Upside down has as few crossings. */
function ascent(rank: Slot[]): number {
  const cards = rank.flatMap((slot) => ("card" in slot ? slot.card : []));
  return cards.reduce((sum, card, i) => sum + Math.sign(card - (cards[i - 1] ?? card)), 0);
}

addEventListener("message", (event: MessageEvent<Topology>) => postMessage(arrange(event.data)));
