import { useEffect, useState } from "preact/hooks";
import type { Link } from "../api";
import { union, type Box, type Point } from "./geometry";
import { cardWidth, type Card, type Scene } from "./scene";

/** Cards are given by their heights, and links by the indexes of their cards. */
export interface LayoutRequest {
  width: number;
  heights: number[];
  links: [source: number, target: number][];
}

export interface Layout {
  boxes: Box[];
  /** For each link, where it passes between the cards of the ranks that it skips. */
  passages: Point[][];
}

export type Placed = Card & Box;

/** A scene with a place for everything. Its cards are in reading order. */
export interface Picture {
  scene: Scene;
  cards: Map<string, Placed>;
  passages: Map<string, Point[]>;
  bounds: Box;
}

export const linkKey = ({ source, target }: Link) => `${source}\0${target}`;

const layoutsKept = 16;
const layouts = new Map<string, Layout>();
let idleWorker: Worker | undefined;

/** Returns the latest picture, which is of an earlier scene while the layout runs. */
export function usePicture(scene: Scene | undefined): { picture?: Picture; failure?: string } {
  const [state, setState] = useState<{ picture?: Picture; failure?: string }>({});
  useEffect(() => {
    if (!scene) {
      setState({});
      return undefined;
    }
    const request = requestFor(scene);
    const key = JSON.stringify(request);
    const known = layouts.get(key);
    if (known) {
      setState({ picture: place(scene, known) });
      return undefined;
    }
    const worker = idleWorker ?? new Worker("layout.js", { type: "module" });
    let running = true;
    idleWorker = undefined;
    worker.onmessage = ({ data }: MessageEvent<Layout>) => {
      [running, idleWorker] = [false, worker];
      if (layouts.size === layoutsKept) layouts.clear();
      layouts.set(key, data);
      setState({ picture: place(scene, data) });
    };
    worker.onerror = () => setState({ failure: "This graph could not be laid out." });
    worker.postMessage(request);
    return () => {
      if (running) worker.terminate();
    };
  }, [scene]);
  return state;
}

function requestFor({ cards, links }: Scene): LayoutRequest {
  const index = new Map([...cards.keys()].map((id, i) => [id, i]));
  return {
    width: cardWidth,
    heights: [...cards.values()].map((card) => card.height),
    links: links.map(({ source, target }) => [index.get(source) ?? 0, index.get(target) ?? 0]),
  };
}

function place(scene: Scene, { boxes, passages }: Layout): Picture {
  const placed = [...scene.cards.values()].flatMap((card, i) => (boxes[i] ? { ...card, ...boxes[i] } : []));
  placed.sort((a, b) => a.x - b.x || a.y - b.y);
  return {
    scene,
    cards: new Map(placed.map((card) => [card.id, card])),
    passages: new Map(scene.links.map((link, i) => [linkKey(link), passages[i] ?? []])),
    bounds: union(boxes),
  };
}
