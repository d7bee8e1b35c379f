// The graph is one stop for Tab, and arrow keys move within it.
import { middle } from "./geometry";
import type { Picture, Placed } from "./layout";
import type { Viewport } from "./viewport";

const arrows: Record<string, [x: number, y: number]> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const panStep = 120;

export const cardIdAt = (target: EventTarget | null) =>
  target instanceof Element ? target.closest<HTMLElement>("[data-card]")?.dataset.card : undefined;

/** A card's header and rows, from the top. */
export function stopsOf(frame: Element, id: string): HTMLElement[] {
  const card = [...frame.querySelectorAll<HTMLElement>("[data-card]")].find((element) => element.dataset.card === id);
  return [...(card?.querySelectorAll<HTMLElement>(".card-header, .row") ?? [])];
}

export function moveByArrow(event: KeyboardEvent, frame: Element, picture: Picture, viewport: Viewport): void {
  const arrow = arrows[event.key];
  if (!arrow || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  const [x, y] = arrow;
  const card = picture.cards.get(cardIdAt(event.target) ?? "");
  if (event.shiftKey) viewport.panBy(-x * panStep, -y * panStep, true);
  else if (!card) stopsOf(frame, picture.scene.root.id)[0]?.focus();
  else if (y !== 0) vertical(frame, picture, card, y)?.focus();
  else sideways(frame, picture, card, x)?.focus();
}

function vertical(frame: Element, picture: Picture, card: Placed, way: number): HTMLElement | undefined {
  const stops = stopsOf(frame, card.id);
  const within = stops[stops.findIndex((stop) => stop === document.activeElement) + way];
  if (within) return within;
  const rank = [...picture.cards.values()].filter((other) => other.x === card.x);
  const next = rank[rank.indexOf(card) + way];
  return next && stopsOf(frame, next.id).at(way > 0 ? 0 : -1);
}

/** From a lit column, follows the path. Otherwise goes to the card's button for one more hop, or to its nearest neighbour. */
function sideways(frame: Element, picture: Picture, card: Placed, way: number): HTMLElement | undefined {
  const here = document.activeElement as HTMLElement;
  const [near, far] = way > 0 ? (["source", "target"] as const) : (["target", "source"] as const);
  const { path } = picture.scene.graph;
  const steps = path ? [...path.upstream.edges, ...path.downstream.edges] : [];
  const step = steps.find((edge) => edge[near] === card.id && edge[`${near}_column`] === here.dataset.column && picture.cards.has(edge[far]));
  if (step) {
    const stops = stopsOf(frame, step[far]);
    return stops.find((stop) => stop.dataset.column === step[`${far}_column`]) ?? stops[0];
  }
  const hop = here.closest("[data-card]")?.querySelector<HTMLElement>(way > 0 ? ".hop.downstream" : ".hop.upstream");
  if (hop && hop !== here) return hop;
  const gap = (other: Placed) => Math.hypot(other.x - card.x, middle(other).y - middle(card).y);
  const neighbors = picture.scene.links.flatMap((link) => (link[near] === card.id ? (picture.cards.get(link[far]) ?? []) : []));
  const [nearest] = neighbors.sort((a, b) => gap(a) - gap(b));
  return nearest && stopsOf(frame, nearest.id)[0];
}
