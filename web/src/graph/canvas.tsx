import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Actions } from "../actions";
import { classes, IconButton } from "../common/controls";
import { useShortcuts } from "../common/shortcuts";
import type { Route } from "../route";
import { FoldCardView, ObjectCardView } from "./cards";
import { bindDoubleClick } from "./double-click";
import { reframe } from "./framing";
import { middle } from "./geometry";
import { bindGestures } from "./gestures";
import { cardIdAt, moveByArrow, stopsOf } from "./keyboard";
import type { Picture } from "./layout";
import { Minimap } from "./minimap";
import { Legend, Notice } from "./notes";
import { Viewport } from "./viewport";
import { WireLayer } from "./wire-layer";

const zoomStep = 1.35;

export function Canvas({ picture, route, actions }: { picture: Picture; route: Route; actions: Actions }) {
  const frame = useRef<HTMLDivElement>(null);
  const world = useRef<HTMLDivElement>(null);
  const framed = useRef<Picture | undefined>(undefined);
  const touched = useRef("");
  const [viewport, setViewport] = useState<Viewport>();
  const { scene } = picture;

  useLayoutEffect(() => {
    if (!frame.current || !world.current) return undefined;
    const [created, unmounted] = [new Viewport(frame.current, world.current), new AbortController()];
    bindGestures(frame.current, created, unmounted.signal);
    bindDoubleClick(actions.startFrom, unmounted.signal);
    setViewport(created);
    return () => unmounted.abort();
  }, []);

  useLayoutEffect(() => {
    if (!viewport || !frame.current) return;
    reframe(viewport, framed.current, picture, route, touched.current);
    framed.current = picture;
    // What had the focus may be gone: a closed panel, a used button, the search of the first page.
    if (document.activeElement === document.body) {
      const [header] = [...stopsOf(frame.current, touched.current), ...stopsOf(frame.current, scene.root.id)];
      (touched.current && header ? header : frame.current).focus();
    }
  }, [viewport, picture, route.details, route.fold, route.source, route.target]);

  const onFocusIn = ({ target }: FocusEvent) => {
    const card = picture.cards.get(cardIdAt(target) ?? "");
    if (card && target instanceof Element && target.matches(":focus-visible")) viewport?.reveal(card);
  };
  const onClick = ({ target }: MouseEvent) => (touched.current = cardIdAt(target) ?? touched.current);
  const zoomIn = () => viewport?.zoomBy(zoomStep);
  const zoomOut = () => viewport?.zoomBy(1 / zoomStep);
  const fit = () => viewport?.fit(picture.bounds);
  const toStart = () => viewport?.centerOn(middle(picture.cards.get(scene.root.id) ?? picture.bounds), 1, true);
  useShortcuts({ "+": zoomIn, "=": zoomIn, "-": zoomOut, f: fit });

  const view = { scene, route, actions };
  return (
    <div class="stage">
      <div
        ref={frame}
        class="canvas"
        role="application"
        aria-label="Lineage graph. Arrow keys move between tables and columns."
        tabIndex={-1}
        onClickCapture={onClick}
        onFocusIn={onFocusIn}
        onKeyDown={(event) => viewport && moveByArrow(event, event.currentTarget, picture, viewport)}
      >
        <div ref={world} class="world">
          <div class={classes(scene.graph.path !== null && "has-path")}>
            <WireLayer picture={picture} route={route} actions={actions} />
            {[...picture.cards.values()].map((card) =>
              card.kind === "object" ? <ObjectCardView key={card.id} card={card} {...view} /> : <FoldCardView key={card.id} card={card} {...view} />,
            )}
          </div>
        </div>
      </div>
      <Notice {...view} />
      <Legend scene={scene} route={route} />
      {viewport && <Minimap picture={picture} viewport={viewport} />}
      <div class="zoom floating" role="group" aria-label="Zoom">
        <IconButton icon="minus" label="Zoom out" onClick={zoomOut} />
        <IconButton icon="plus" label="Zoom in" onClick={zoomIn} />
        <IconButton icon="fit" label="Fit the whole graph" onClick={fit} />
        <IconButton icon="center" label="Go to the start" onClick={toStart} />
      </div>
    </div>
  );
}
