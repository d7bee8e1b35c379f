import { useLayoutEffect, useRef } from "preact/hooks";
import { classes } from "../common/controls";
import type { Picture } from "./layout";
import type { Viewport } from "./viewport";

const leastCards = 20;

/** Shows where the view lies in a large picture. A click or a drag moves it. */
export function Minimap({ picture, viewport }: { picture: Picture; viewport: Viewport }) {
  const seen = useRef<SVGRectElement>(null);
  useLayoutEffect(() => {
    const follow = () => {
      for (const [name, value] of Object.entries(viewport.seen)) seen.current?.setAttribute(name, String(value));
    };
    follow();
    return viewport.watch(follow);
  });
  if (picture.cards.size < leastCards) return null;

  const jump = (event: PointerEvent) => {
    const toScreen = seen.current?.getScreenCTM();
    if (event.buttons === 1 && toScreen) viewport.centerOn(new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse()));
  };
  const { x, y, width, height } = picture.bounds;
  return (
    <svg class="minimap floating" viewBox={`${x} ${y} ${width} ${height}`} aria-hidden onPointerDown={jump} onPointerMove={jump}>
      {[...picture.cards.values()].map((card) => (
        <rect key={card.id} class={classes(card.light, card.id === picture.scene.root.id && "chosen")} x={card.x} y={card.y} width={card.width} height={card.height} />
      ))}
      <rect ref={seen} class="minimap-seen" />
    </svg>
  );
}
