import type { Domain, Named } from "../api";
import { nameParts, visible } from "../names";
import { Icon } from "./icon";

/** Where an object lives: its schema and, unless it is the usual one, its namespace. */
export function placeOf({ object, namespace }: Named, withNamespace = namespace !== "default"): string {
  return [nameParts(object).scope, withNamespace && visible(namespace)].filter(Boolean).join(" · ");
}

/** The same, less the catalog and the namespace where it shares them with a neighbour. */
export function placeBeside(named: Named, neighbor: Named): string {
  const [catalog] = /^("(?:[^"]|"")*"|[^."]+)\.(?=(?:"(?:[^"]|"")*"|[^."]+)\.)/.exec(named.object) ?? [""];
  const object = neighbor.object.startsWith(catalog) ? named.object.slice(catalog.length) : named.object;
  return placeOf({ ...named, object }, named.namespace !== neighbor.namespace);
}

/** One line for an object or a column, in a list. Words of `mark` are highlighted. */
export function ObjectName(props: { of: Named; beside?: Named; column?: string; domain?: Domain; mark?: string }) {
  const { title } = nameParts(props.of.object);
  return (
    <span class="object-name">
      {props.domain && <Icon name={props.domain} />}
      <span class="object-title">
        {props.column && <span class="object-owner">{marked(title, props.mark)}.<wbr /></span>}
        {marked(props.column ? visible(props.column) : title, props.mark)}
      </span>{" "}
      <span class="object-place">{props.beside ? placeBeside(props.of, props.beside) : placeOf(props.of)}</span>
    </span>
  );
}

function marked(text: string, mark = "") {
  const words = mark.split(/[\s."]+/).filter(Boolean);
  if (words.length === 0) return text;
  const pattern = words.map((word) => word.replace(/[\\^$*+?()[\]{}|]/g, "\\$&")).join("|");
  return text.split(new RegExp(`(${pattern})`, "i")).map((piece, i) => (i % 2 ? <mark key={i}>{piece}</mark> : piece));
}
