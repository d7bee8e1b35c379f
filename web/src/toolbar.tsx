import type { Actions } from "./actions";
import type { Direction } from "./api";
import { CopyButton, IconButton, Switch } from "./common/controls";
import { ObjectName } from "./common/object-name";
import type { Scene } from "./graph/scene";
import { defaultHops, type Route } from "./route";
import { capitalized, count } from "./words";

export interface ViewProps {
  scene: Scene;
  route: Route;
  actions: Actions;
}

const mostHops = 100;

export function Toolbar({ scene, route, actions }: ViewProps) {
  return (
    <div class="toolbar">
      <h1 title={scene.root.object}>
        <ObjectName of={scene.root} domain={scene.root.domain} />
      </h1>
      <span class="toolbar-count">{count(scene.graph.nodes.length, "object")}</span>
      <div class="toolbar-controls">
        <Hops direction="upstream" value={route.up} actions={actions} />
        <Hops direction="downstream" value={route.down} actions={actions} />
        <Switch label="Columns" title="List each table's columns (C)" on={scene.showsColumns} onChange={actions.toggleColumns} />
        <Switch label="Indirect" title="Also follow filters, joins, grouping and sorting (I)" on={route.indirect} onChange={actions.toggleIndirect} />
        <CopyButton icon="link" label="Copy a link to this view" text={() => location.href} />
      </div>
    </div>
  );
}

function Hops({ direction, value, actions }: { direction: Direction; value: string; actions: Actions }) {
  const hops = value === "" ? defaultHops : Number(value);
  const step = (by: number) => () => actions.setHops(direction, Math.max(0, Math.min(hops + by, mostHops)));
  return (
    <div class="hops" role="group" aria-label={`Hops ${direction}`}>
      {capitalized(direction)}
      <span class="stepper">
        <IconButton icon="minus" label={`One hop less ${direction}`} onClick={step(-1)} />
        <output>{hops}</output>
        <IconButton icon="plus" label={`One more hop ${direction}`} onClick={step(1)} />
      </span>
    </div>
  );
}
