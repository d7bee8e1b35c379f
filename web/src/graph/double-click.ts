import { cardIdAt } from "./keyboard";

/**
 * Reports a double click on a table's header, until the signal aborts.
 *
 * The first click opens a panel, which may cover the card or push it aside. The second
 * then lands on something else, and the browser's own event goes there too. So the pair
 * is judged by its first click, and the second presses nothing that it happens to hit.
 */
export function bindDoubleClick(onHeader: (card: string) => void, signal: AbortSignal): void {
  let first: { card?: string; header?: boolean } = {};
  const click = (event: MouseEvent) => {
    const { target, detail } = event;
    if (detail === 1) {
      first = { card: cardIdAt(target), header: target instanceof Element && target.closest(".card:not(.fold) .card-header") !== null };
    }
    if (detail !== 2 || first.card === undefined || (!first.header && cardIdAt(target) === first.card)) return;
    event.stopPropagation();
    event.preventDefault();
    if (first.header) onHeader(first.card);
  };
  addEventListener("click", click, { capture: true, signal });
}
