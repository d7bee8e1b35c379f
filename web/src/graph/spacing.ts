// Turns ranks into coordinates. dagre's own leave a large graph three times as tall as it needs to be.
import { clamp, type Box } from "./geometry";

/** Links are given by the indexes of their cards. */
export interface Topology {
  cards: number;
  links: [source: number, target: number][];
}

/** A place in a rank: for a card, or for a link that passes between the cards. */
export type Slot = { card: number } | { link: number };

/** Left to right, and in each rank top to bottom. */
export type Ranks = Slot[][];

export interface Layout {
  boxes: Box[];
  /** For each link, its stretches across the ranks that it skips, from the left. */
  passages: Box[][];
}

interface Item extends Box {
  /** How far below its top its wires meet it. */
  port: number;
  neighbors: Item[];
}

const cardGap = 18;
const wireGap = 8;
const leastRankGap = 76;
const mostRankGap = 220;
const sweeps = 30;

export function space(ranks: Ranks, { links }: Topology, sizes: { width: number; height: number }[], port: number): Layout {
  const boxes = sizes.map(({ width, height }): Item => ({ x: 0, y: 0, width, height, port, neighbors: [] }));
  const passages = links.map((): Item[] => []);
  const chains = links.map((): Item[] => []);
  const linksOf = boxes.map((): number[] => []);
  links.forEach((ends, link) => ends.forEach((card) => linksOf[card]?.push(link)));

  const itemFor = (slot: Slot): Item => {
    const item = ("card" in slot ? boxes[slot.card] : undefined) ?? { x: 0, y: 0, width: 0, height: 0, port: 0, neighbors: [] };
    if ("link" in slot) passages[slot.link]?.push(item);
    for (const link of "link" in slot ? [slot.link] : (linksOf[slot.card] ?? [])) {
      const previous = chains[link]?.at(-1);
      if (previous) {
        previous.neighbors.push(item);
        item.neighbors.push(previous);
      }
      chains[link]?.push(item);
    }
    return item;
  };
  const columns = ranks.map((rank) => rank.map(itemFor));

  for (const column of columns) settle(column, () => 0);
  for (let sweep = 0; sweep < sweeps; sweep++) {
    for (const column of sweep % 2 ? columns.toReversed() : columns) settle(column, levelWithNeighbors);
  }
  spread(columns);
  return { boxes, passages };
}

const portY = (item: Item) => item.y + item.port;

function levelWithNeighbors(item: Item): number {
  if (item.neighbors.length === 0) return item.y;
  return item.neighbors.reduce((sum, other) => sum + portY(other), 0) / item.neighbors.length - item.port;
}

/**
 * Puts each item as near the top that it wants as the order and the gaps allow. Items that
 * would overlap move as one block, to the mean of their wishes (pool adjacent violators).
 */
function settle(column: Item[], wanted: (item: Item) => number): void {
  const blocks: { sum: number; members: { item: Item; offset: number }[] }[] = [];
  let offset = 0;
  column.forEach((item, i) => {
    const above = column[i - 1];
    if (above) offset += above.height + (above.height + item.height > 0 ? cardGap : wireGap);
    let block = { sum: wanted(item) - offset, members: [{ item, offset }] };
    for (let last = blocks.at(-1); last && last.sum / last.members.length > block.sum / block.members.length; last = blocks.at(-1)) {
      blocks.pop();
      last.sum += block.sum;
      last.members.push(...block.members);
      block = last;
    }
    blocks.push(block);
  });
  for (const { sum, members } of blocks) {
    for (const member of members) member.item.y = Math.round(sum / members.length + member.offset);
  }
}

/** A rank is as wide as its widest card. Steep wires get a wider gap, in which they can be told apart. */
function spread(columns: Item[][]): void {
  let x = 0;
  for (const column of columns) {
    const width = Math.max(...column.map((item) => item.width));
    for (const item of column) Object.assign(item, { x, width });
    const rise = Math.max(0, ...column.map((item) => Math.max(0, ...item.neighbors.map((other) => Math.abs(portY(other) - portY(item))))));
    x += width + Math.round(clamp(rise / 3.5, leastRankGap, mostRankGap));
  }
}
