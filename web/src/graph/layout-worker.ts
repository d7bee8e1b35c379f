// Runs dagre off the page's thread, since a large graph takes it seconds.
import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import type { Layout, LayoutRequest } from "./layout";

// Beyond this, the ranker that makes edges shortest is too slow.
const manyLinks = 400;

function arrange({ width, heights, links }: LayoutRequest): Layout {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", nodesep: 18, edgesep: 8, ranksep: 84, ranker: links.length > manyLinks ? "tight-tree" : "network-simplex" });
  const nodes = heights.map((height): NodeLabel => ({ width, height }));
  nodes.forEach((node, i) => graph.setNode(`n${i}`, node));
  const edges = links.map(([source, target]) => {
    const edge: EdgeLabel = {};
    graph.setEdge(`n${source}`, `n${target}`, edge);
    return edge;
  });
  layout(graph, { useDynamic: false });

  const ranks = new Set(nodes.map((node) => Math.round(node.x ?? 0)));
  return {
    boxes: nodes.map(({ x = 0, y = 0, height }) => ({ x: Math.round(x - width / 2), y: Math.round(y - height / 2), width, height })),
    passages: edges.map(({ points = [] }) => points.slice(1, -1).filter((point) => ranks.has(Math.round(point.x)))),
  };
}

addEventListener("message", (event: MessageEvent<LayoutRequest>) => postMessage(arrange(event.data)));
