import { useMemo } from "preact/hooks";
import type { Actions } from "../actions";
import { classes } from "../common/controls";
import type { Route } from "../route";
import type { Picture } from "./layout";
import { objectWires, pathWires, type Wire } from "./wires";

// Past this many, the marks of flows would hide the wires.
const mostMarks = 40;

/** Wires are for the pointer. The panels list the same edges for keyboards and screen readers. */
export function WireLayer({ picture, route, actions }: { picture: Picture; route: Route; actions: Actions }) {
  const [plain, lit] = useMemo(() => [objectWires(picture), pathWires(picture)], [picture]);
  const marked = lit.filter((wire) => wire.mark);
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
      class={classes("wire", wire.style, wire.light && `lit ${wire.light}`, selected(wire) && (wire.light ?? !litSelection) && "selected", ofSelectedCard(wire) && "near")}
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
      <g>{lit.map(draw)}</g>
      {marked.length <= mostMarks &&
        marked.map((wire) => (
          <g key={wire.key} class={classes("wire-mark", wire.light)} transform={`translate(${wire.mark?.x ?? 0} ${wire.mark?.y ?? 0})`} onClick={() => open(wire)}>
            <title>{wire.label}</title>
            <circle r="8" />
            <text>{wire.mark?.text}</text>
          </g>
        ))}
    </svg>
  );
}
