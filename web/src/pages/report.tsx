import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Failure } from "../messages";
import type { Request } from "../request";

interface Props<T> {
  title: string;
  lead: string;
  request: Request<T>;
  children: (answer: T) => ComponentChildren;
}

/** A page that lists one answer. */
export function Report<T>({ title, lead, request, children: draw }: Props<T>) {
  const { data, problem, loading, retry } = request;
  const heading = useRef<HTMLHeadingElement>(null);
  // The link that led here is gone, and the focus with it.
  useLayoutEffect(() => heading.current?.focus(), []);
  if (problem) {
    return (
      <main class="page">
        <Failure problem={problem} retry={retry} />
      </main>
    );
  }
  return (
    <main class="page listing" aria-busy={loading}>
      <div class="report">
        <header>
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          <p class="muted">{lead}</p>
        </header>
        {loading ? <p class="muted loading">Loading…</p> : data && draw(data)}
      </div>
    </main>
  );
}

export function Part({ title, note, children }: { title: string; note?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <div class="section-head">
        <h2>{title}</h2>
        <span>{note}</span>
      </div>
      {children}
    </section>
  );
}
