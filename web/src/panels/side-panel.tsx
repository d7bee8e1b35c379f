import { linkKey } from "../graph/layout";
import type { ViewProps } from "../toolbar";
import { ColumnPanel } from "./column-panel";
import { EdgePanel } from "./edge-panel";
import { FoldPanel } from "./fold-panel";
import { ObjectPanel } from "./object-panel";

/** Shows what is selected, else the lit column. Keys keep one subject's filter and answer from the next. */
export function SidePanel(view: ViewProps) {
  const { scene, route } = view;
  const card = scene.cards.get(route.details || route.fold);
  const { path } = scene.graph;
  if (route.source && route.target) return <EdgePanel key={linkKey(route)} {...view} />;
  if (card?.kind === "object") return <ObjectPanel key={card.id} node={card.node} {...view} />;
  if (card?.kind === "fold") return <FoldPanel key={card.id} fold={card} {...view} />;
  return path && <ColumnPanel key={`${path.node}\0${path.column}`} path={path} {...view} />;
}
