// What the page says when it has no graph to show.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Match } from "./api";
import { RouteLink } from "./common/controls";
import { Icon, type IconName } from "./common/icon";
import { ObjectName } from "./common/object-name";
import { nameParts, visible } from "./names";
import { hasToken, isPassing, setToken, useRequest, type Problem } from "./request";
import { home, routeTo } from "./route";
import { capitalized } from "./words";

export function Message({ icon, title, children }: { icon: IconName; title: string; children: ComponentChildren }) {
  return (
    <section class="message">
      <span class="message-icon">
        <Icon name={icon} />
      </span>
      <h1>{title}</h1>
      {children}
    </section>
  );
}

const titles: Record<string, string> = {
  not_found: "Nothing has that name",
  ambiguous: "That name fits more than one thing",
  bad_request: "This link is not valid",
  forbidden: "This lineage may not be read",
  timeout: "That took too long",
  too_many_rows: "That is too much to show at once",
  unavailable: "The lineage database is down",
  not_migrated: "The database is not set up",
};

interface FailureProps {
  problem: Problem;
  retry: () => void;
  /** What was asked for, so that other names can be offered. */
  name?: string;
  namespace?: string;
  /** Further ways out. */
  children?: ComponentChildren;
}

export function Failure({ problem, retry, name = "", namespace = "", children }: FailureProps) {
  const ofName = problem.code === "not_found" || problem.code === "ambiguous";
  const renamed = useRequest("renamed", problem.code === "not_found" && name ? { name, namespace } : null);
  if (problem.status === 401) return <TokenForm />;
  if (renamed.loading) return null;
  if (renamed.data?.matches.length) return <Renamed name={name} matches={renamed.data.matches} />;
  // These hints speak of quotes and parameters. The page has its list and its buttons for that.
  const hint = problem.code === "ambiguous" || problem.code === "too_many_rows" ? "" : problem.hint;
  return (
    <Message icon={ofName ? "search" : "warning"} title={titles[problem.code ?? ""] ?? "The lineage could not be loaded"}>
      <div role="alert">
        <p>{visible(capitalized(problem.error))}</p>
        {hint && <p class="muted">{visible(hint)}</p>}
      </div>
      {ofName && name && <Suggestions name={name} />}
      {children}
      {isPassing(problem) ? (
        <button type="button" class="button" onClick={retry}>
          Try again
        </button>
      ) : (
        <RouteLink to={home} class="button">
          Start over
        </RouteLink>
      )}
    </Message>
  );
}

function Renamed({ name, matches }: { name: string; matches: Match[] }) {
  return (
    <Message icon="search" title="That name has changed">
      <p role="alert">{visible(name)} is now called:</p>
      <Names label="Present names" matches={matches} />
    </Message>
  );
}

export function Suggestions({ name }: { name: string }) {
  const { title } = nameParts(name);
  const whole = useRequest("search", { q: title, limit: 6 });
  // A misspelt name usually begins right.
  const begun = useRequest("search", whole.data?.matches.length === 0 ? { q: title.slice(0, 3), limit: 6 } : null);
  const matches = (begun.data ?? whole.data)?.matches ?? [];
  if (matches.length === 0) return null;
  return (
    <>
      <p class="muted">Similar names</p>
      <Names label="Similar names" matches={matches} />
    </>
  );
}

export function Names({ label, matches }: { label: string; matches: Match[] }) {
  return (
    <ul class="list boxed" aria-label={label}>
      {matches.map((match, i) => (
        <li key={i}>
          <RouteLink to={routeTo(match, match.column_name)} class="item">
            <ObjectName of={match} column={match.column_name} domain={match.domain} />
          </RouteLink>
        </li>
      ))}
    </ul>
  );
}

function TokenForm() {
  const [token, setText] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    setToken(token.trim());
    location.reload();
  };
  return (
    <Message icon="lock" title="This server needs a token">
      {hasToken() ? <p role="alert">That token was not accepted.</p> : <p>Ask whoever runs it for yours. It is kept until you close this tab.</p>}
      <form class="token" onSubmit={submit}>
        <input
          class="field"
          type="password"
          aria-label="Token"
          placeholder="Token"
          required
          autofocus
          pattern="\s*[!-~]+\s*"
          title="Letters, digits and punctuation, without spaces"
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button class="button primary">Open</button>
      </form>
    </Message>
  );
}
