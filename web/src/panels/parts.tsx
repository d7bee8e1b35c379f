import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Flow } from "../api";
import { IconButton } from "../common/controls";
import { Icon } from "../common/icon";
import { nameParts, visible } from "../names";
import { isPassing, type Request } from "../request";
import { capitalized, flowWords, number } from "../words";

interface PanelProps {
  kind: string;
  title: ComponentChildren;
  subtitle?: string;
  tools?: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}

export function Panel({ kind, title, subtitle, tools, onClose, children }: PanelProps) {
  return (
    <aside class="panel" aria-label={`${kind} details`}>
      <header>
        <div class="panel-kind">
          <span>{kind}</span>
          {tools}
          <IconButton icon="close" label="Close the panel" onClick={onClose} />
        </div>
        <h2>{title}</h2>
        {subtitle && <p class="muted">{subtitle}</p>}
      </header>
      <div class="panel-body" tabIndex={0}>{children}</div>
    </aside>
  );
}

export function Section({ title, note, tone, children }: { title: string; note?: ComponentChildren; tone?: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <div class="section-head">
        <h3>
          {tone && <span class={`swatch ${tone}`} />}
          {title}
        </h3>
        <span class="muted">{note}</span>
      </div>
      {children}
    </section>
  );
}

export function Warning({ children }: { children: ComponentChildren }) {
  return (
    <div class="warning">
      <Icon name="warning" />
      <p>{children}</p>
    </div>
  );
}

export const FlowTag = ({ flow }: { flow: Flow }) => <span class={`tag flow-${flow.toLowerCase()}`}>{flowWords[flow]}</span>;

export function BridgeTag({ through }: { through?: string[] }) {
  return through?.length ? <span class="tag bridge">through {through.map((name) => nameParts(name).title).join(", ")}</span> : null;
}

/** Lists those facts that have a value. */
export function Facts({ facts }: { facts: Record<string, string> }) {
  const given = Object.entries(facts).filter(([, value]) => value);
  if (given.length === 0) return null;
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Stands in for a request's answer until there is one. */
export function Pending({ request: { problem, retry } }: { request: Request<unknown> }) {
  if (!problem) return <p class="muted loading">Loading…</p>;
  return (
    <Warning>
      <span role="alert">{visible(capitalized(problem.error))}</span>{" "}
      {problem.code === "too_many_rows" && <>The command line can list more. </>}
      {isPassing(problem) && (
        <button type="button" class="text-button" onClick={retry}>
          Try again
        </button>
      )}
    </Warning>
  );
}

interface ListProps<T> {
  items: T[];
  noun: string;
  textOf: (item: T) => string;
  /** How many items are listed at first. A longer list has a filter. */
  first?: number;
  children: (item: T) => ComponentChildren;
}

const listStep = 100;

export function List<T>({ items, noun, textOf, first = 15, children: draw }: ListProps<T>) {
  const [filter, setFilter] = useState("");
  const [limit, setLimit] = useState(first);
  const wanted = filter.trim().toLowerCase();
  const matching = wanted ? items.filter((item) => textOf(item).toLowerCase().includes(wanted)) : items;
  const rest = matching.length - limit;
  return (
    <>
      {(items.length > first || filter) && (
        <input class="field" type="search" aria-label={`Filter ${noun}`} placeholder={`Filter ${number(items.length)} ${noun}`} value={filter} onInput={(event) => setFilter(event.currentTarget.value)} />
      )}
      <ul class="list">
        {matching.slice(0, limit).map((item) => (
          <li key={textOf(item)}>{draw(item)}</li>
        ))}
      </ul>
      {wanted && matching.length === 0 && <p class="muted">None of them has “{filter}” in it.</p>}
      {rest > 0 && (
        <button type="button" class="text-button" onClick={() => setLimit(limit + listStep)}>
          {rest > listStep ? `List ${listStep} more of ${number(rest)}` : `List ${rest} more`}
        </button>
      )}
    </>
  );
}
