import { useEffect, useMemo, useState } from "preact/hooks";
import type { Actions } from "../actions";
import { classes } from "../common/controls";
import type { Route } from "../route";
import { cardIdAt } from "./keyboard";
import type { Picture } from "./layout";
import { marksOf, objectWires, pathWires, type Wire } from "./wires";

// Past this many, the marks of flows would hide the wires.
const mostMarkedWires = 60;

/** Wires are for the pointer. The panels list the same edges for keyboards and screen readers. */
export function WireLayer({ picture, route, actions }: { picture: Picture; route: Route; actions: Actions }) {
  const [plain, lit] = useMemo(() => [objectWires(picture), pathWires(picture)], [picture]);
  const marked = (picture.scene.graph.path ? lit : plain).filter((wire) => wire.mark);
  const marks = marked.length <= mostMarkedWires ? marksOf(marked) : [];
  const open = (wire: Wire) => (wire.fold ? actions.showFold(wire.fold) : actions.showEdge(wire.edge));
  const selected = ({ edge, light }: Wire) =>
    edge.source === route.source &&
    edge.target === route.target &&
    (!light || ((edge.source_column ?? "") === route.source_column && (edge.target_column ?? "") === route.target_column));
  const ofSelectedCard = ({ edge, light }: Wire) => !light && (edge.source === route.details || edge.target === route.details);
  const litSelection = lit.some(selected);

  const draw = (wire: Wire) => (
    <g
      key={wire.key}
      class={classes("wire", wire.style, wire.bridge && "bridge", wire.light && `lit ${wire.light}`, selected(wire) && (wire.light ?? !litSelection) && "selected", ofSelectedCard(wire) && "near")}
      onClick={() => open(wire)}
    >
      <title>{wire.label}</title>
      <path class="wire-reach" d={wire.line} />
      <path class="wire-line" d={wire.line} />
      <path class="wire-arrow" d={wire.arrow} />
    </g>
  );
  return (
    <svg class="wires" aria-hidden>
      <g>{plain.map(draw)}</g>
      <PointedWires wires={plain} />
      <g>{lit.map(draw)}</g>
      {marks.map(({ wire, text, x, y }) => (
        <g key={wire.key} class={classes("wire-mark", wire.light)} transform={`translate(${x} ${y})`} onClick={() => open(wire)}>
          <title>{wire.label}</title>
          <circle r="8" />
          <text>{text}</text>
        </g>
      ))}
    </svg>
  );
}

/** Traces over the wires of the card that has the pointer or the focus. It has its own state, so that nothing else is drawn again. */
function PointedWires({ wires }: { wires: Wire[] }) {
  const [card, setCard] = useState<string>();
  useEffect(() => {
    const unmounted = new AbortController();
    for (const type of ["pointerover", "focusin"]) addEventListener(type, ({ target }) => setCard(cardIdAt(target)), { signal: unmounted.signal });
    return () => unmounted.abort();
  }, []);
  return (
    <g class="pointed">
      {wires
        .filter(({ edge }) => edge.source === card || edge.target === card)
        .map((wire) => (
          <g key={wire.key} class={`wire near ${wire.style}`}>
            <path class="wire-line" d={wire.line} />
            <path class="wire-arrow" d={wire.arrow} />
          </g>
        ))}
    </g>
  );
}
