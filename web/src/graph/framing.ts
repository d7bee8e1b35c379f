import type { Route } from "../route";
import { union } from "./geometry";
import type { Picture, Placed } from "./layout";
import type { Viewport } from "./viewport";

/**
 * Moves the view after a change. The card that was last touched first stays where it
 * was, however the layout shifts; then the view glides to take in what is new.
 */
export function reframe(viewport: Viewport, before: Picture | undefined, picture: Picture, route: Route, touched: string): void {
  const { root, graph } = picture.scene;
  const cardsOf = (...ids: string[]) => ids.flatMap((id) => picture.cards.get(id) ?? []);
  const all = [...picture.cards.values()];
  const lit = all.filter((card) => card.light);
  const selected = cardsOf(route.details, route.fold, route.source, route.target);
  const [heart = picture.bounds] = [...selected, ...cardsOf(graph.path?.node ?? "", root.id)];

  if (before?.scene.root.id !== root.id) {
    viewport.open(picture.bounds, heart);
    if (lit.length > 0 && selected.length === 0) viewport.reveal(union(lit), heart, false);
    return;
  }
  const held = cardsOf(touched, root.id).find((card) => before.cards.has(card.id));
  const was = before.cards.get(held?.id ?? "");
  if (held && was) viewport.hold(was, held);

  const added = all.filter((card) => !before.cards.has(card.id));
  const earlier = before.scene.graph.path;
  const newPath = graph.path && (graph.path.node !== earlier?.node || graph.path.column !== earlier.column);
  const reveal = (cards: Placed[], least = cards[0]) => least && viewport.reveal(union([...cards, least]), least);
  if (newPath) reveal(lit, cardsOf(graph.path?.node ?? "")[0]);
  else if (added.length > 0) reveal(added, held);
  // Cards have gone, and those that are left may all be out of sight.
  else if (picture.cards.size < before.cards.size) reveal(all, held);
  else reveal(selected);
}
