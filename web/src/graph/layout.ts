import { useEffect, useState } from "preact/hooks";
import type { Link } from "../api";
import { union, type Box } from "./geometry";
import { headerHeight, type Card, type Scene } from "./scene";
import { space, type Ranks, type Topology } from "./spacing";

export type Placed = Card & Box;

/** A scene with a place for everything. Its cards are in reading order. */
export interface Picture {
  scene: Scene;
  cards: Map<string, Placed>;
  passages: Map<string, Box[]>;
  bounds: Box;
}

export const linkKey = ({ source, target }: Link) => `${source}\0${target}`;

// Ranks depend on links alone, so lighting a column or going Back seldom needs the worker.
const ranksKept = 16;
const knownRanks = new Map<string, Ranks>();
let idleWorker: Worker | undefined;

/** Returns the latest picture, which is of an earlier scene while the layout runs. */
export function usePicture(scene: Scene | undefined): { picture?: Picture; failure?: string } {
  const [state, setState] = useState<{ picture?: Picture; failure?: string }>({});
  useEffect(() => {
    if (!scene) {
      setState({});
      return undefined;
    }
    const topology = topologyOf(scene);
    const key = JSON.stringify(topology);
    const known = knownRanks.get(key);
    if (known) {
      setState({ picture: place(scene, topology, known) });
      return undefined;
    }
    const worker = idleWorker ?? new Worker("layout.js", { type: "module" });
    let running = true;
    idleWorker = undefined;
    worker.onmessage = ({ data }: MessageEvent<Ranks>) => {
      [running, idleWorker] = [false, worker];
      if (knownRanks.size === ranksKept) knownRanks.clear();
      knownRanks.set(key, data);
      setState({ picture: place(scene, topology, data) });
    };
    worker.onerror = () => setState({ failure: "This graph could not be laid out." });
    worker.postMessage(topology);
    return () => {
      if (running) worker.terminate();
    };
  }, [scene]);
  return state;
}

function topologyOf({ cards, links }: Scene): Topology {
  const index = new Map([...cards.keys()].map((id, i) => [id, i]));
  return { cards: cards.size, links: links.map(({ source, target }) => [index.get(source) ?? 0, index.get(target) ?? 0]) };
}

function place(scene: Scene, topology: Topology, ranks: Ranks): Picture {
  const cards = [...scene.cards.values()];
  const { boxes, passages } = space(ranks, topology, cards, headerHeight / 2);
  const placed = cards.flatMap((card, i) => (boxes[i] ? { ...card, x: boxes[i].x, y: boxes[i].y, width: boxes[i].width } : []));
  placed.sort((a, b) => a.x - b.x || a.y - b.y);
  return {
    scene,
    cards: new Map(placed.map((card) => [card.id, card])),
    passages: new Map(scene.links.map((link, i) => [linkKey(link), passages[i] ?? []])),
    bounds: union([...boxes, ...passages.flatMap((stretches) => stretches.slice(0, 1))]),
  };
}
