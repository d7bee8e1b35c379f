import type { Actions } from "../actions";
import { directions, type Direction, type GraphNode } from "../api";
import { classes } from "../common/controls";
import { Icon } from "../common/icon";
import { nameParts, visible } from "../names";
import { sideId } from "../route";
import type { ViewProps } from "../toolbar";
import { count, domainWords, neighborWords, number, typeWord } from "../words";
import type { Box } from "./geometry";
import type { FoldCard, ObjectCard, Row } from "./scene";

const position = ({ x, y, width, height }: Box) => ({ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });

export function ObjectCardView({ card, scene, route, actions }: ViewProps & { card: ObjectCard & Box }) {
  const { node, rows, unlisted, unlistedLit } = card;
  const isRoot = node === scene.root;
  return (
    <div
      class={classes("card", card.light && `lit ${card.light}`, isRoot && "root", route.details === card.id && "selected")}
      style={position(card)}
      data-card={card.id}
      role="group"
      aria-label={card.label}
    >
      <button
        type="button"
        class="card-header"
        tabIndex={isRoot ? 0 : -1}
        title={[card.label, node.description ?? ""].filter(Boolean).map(visible).join("\n")}
        onClick={() => actions.showObject(card.id)}
      >
        <Icon name={node.domain} label={domainWords[node.domain]} />
        <span class="card-name">
          <Clipped class="card-title" text={nameParts(node.object).title} />
          <Clipped class="card-place" text={card.place} />
        </span>
        <TagMark node={node} column="" />
        {node.gaps.length > 0 && <Icon name="warning" label="Some sources are unknown" />}
      </button>
      {rows.length > 0 && (
        <div class="rows">
          {rows.map((row) => (
            <ColumnRow key={row.name} node={node} row={row} actions={actions} />
          ))}
          {unlisted > 0 && (
            <button type="button" class="row row-more" tabIndex={-1} onClick={() => actions.showObject(card.id)}>
              {unlistedLit > 0 ? `${number(unlisted)} more, ${number(unlistedLit)} on the path` : count(unlisted, "more column")}
            </button>
          )}
        </div>
      )}
      {directions.map((direction) => (
        <HopButton key={direction} {...{ node, direction, scene, route, actions }} />
      ))}
    </div>
  );
}

/** Cuts a long name in the middle, since names that begin alike are told apart by their ends. */
function Clipped({ text, class: name }: { text: string; class: string }) {
  const [, head = text, tail = ""] = /^(.{10,})([\w$-]{6})$/su.exec(text) ?? [];
  return (
    <span class={`clipped ${name}`}>
      <span>{head}</span>
      {tail}
    </span>
  );
}

function ColumnRow({ node, row, actions }: { node: GraphNode; row: Row; actions: Actions }) {
  const chosen = row.light === "chosen";
  return (
    <button
      type="button"
      class={classes("row", row.light && `lit ${row.light}`)}
      tabIndex={-1}
      data-column={row.name}
      aria-pressed={chosen}
      aria-label={visible(row.name)}
      title={[row.name, row.data_type ?? "", row.description ?? ""].filter(Boolean).map(visible).join("\n")}
      onClick={() => (chosen ? actions.clearPath() : actions.light(node.id, row.name))}
    >
      <Clipped class="row-name" text={visible(row.name)} />
      {row.data_type && <span class="row-type">{typeWord(row.data_type)}</span>}
      <TagMark node={node} column={row.name} />
      {row.masked && <Icon name="lock" label="Masked" />}
      {node.gaps.some((gap) => gap.target_column === row.name) && <Icon name="warning" label="Some sources are unknown" />}
    </button>
  );
}

function TagMark({ node, column }: { node: GraphNode; column: string }) {
  const tags = new Set(node.tags?.filter((tag) => tag.column_name === column).map(({ tag }) => visible(tag)));
  return tags.size > 0 ? <Icon name="tag" label={`Tagged ${[...tags].join(", ")}`} /> : null;
}

function HopButton({ node, direction, scene, route, actions }: ViewProps & { node: GraphNode; direction: Direction }) {
  const side = sideId(node.id, direction);
  const { hidden } = node[direction];
  const expanded = route.expand.includes(side) || route.unfold.includes(side);
  if (!expanded && (hidden === 0 || scene.cards.has(side))) return null;
  const noun = neighborWords[direction];
  const { title } = nameParts(node.object);
  const label = expanded ? `Hide the added ${noun}s of ${title}` : `Show ${count(hidden, `more ${noun}`)} of ${title}`;
  return (
    <button
      type="button"
      class={classes("hop", direction, expanded && "expanded")}
      tabIndex={-1}
      aria-label={label}
      title={label}
      onClick={() => (expanded ? actions.collapse(side) : actions.expand(side))}
    >
      {expanded ? "−" : `+${number(hidden)}`}
    </button>
  );
}

export function FoldCardView({ card, route, actions }: ViewProps & { card: FoldCard & Box }) {
  return (
    <div class={classes("card fold", card.light && `lit ${card.light}`, route.fold === card.id && "selected")} style={position(card)} data-card={card.id}>
      <button type="button" class="card-header" tabIndex={-1} onClick={() => actions.showFold(card.id)}>
        <span class="card-name">
          <span class="card-title">{card.title}</span>{" "}
          <span class="card-place">{card.place}</span>
        </span>
        <Icon name="search" />
      </button>
    </div>
  );
}
