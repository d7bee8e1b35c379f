import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Match } from "./api";
import { classes } from "./common/controls";
import { Icon } from "./common/icon";
import { ObjectName } from "./common/object-name";
import { useShortcuts } from "./common/shortcuts";
import { visible } from "./names";
import { isPassing, useRequest } from "./request";
import { navigate, routeTo } from "./route";
import { capitalized, domainWords } from "./words";

const pageSize = 20;
const mostMatches = 200;
const typingPause = 90;
const retryPause = 2000;

export function Search({ large = false }: { large?: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [limit, setLimit] = useState(pageSize);
  const [active, setActive] = useState(0);
  const [focused, setFocused] = useState(false);
  // Enter may come before the answer does, and must not choose among the matches of older text.
  const [entered, setEntered] = useState(false);
  const q = text.trim();
  const { data, problem, loading, retry } = useRequest("search", q ? { q, limit } : null, typingPause);
  // A failure stays in view while it is tried again.
  const [failure, setFailure] = useState<string>();
  const matches = data?.matches ?? [];
  const hasMore = typeof data?.next_offset === "number";
  const open = focused && q !== "" && (data !== undefined || failure !== undefined);

  const type = (value: string) => {
    setText(value);
    setLimit(pageSize);
    setActive(0);
    setEntered(false);
  };
  const choose = (match: Match) => {
    type("");
    input.current?.blur();
    navigate(routeTo(match, match.column_name));
  };
  const loadMore = () => {
    if (hasMore && !loading) setLimit(Math.min(limit + pageSize, mostMatches));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") setActive(Math.max(0, Math.min(active + 1, matches.length - 1)));
    else if (event.key === "ArrowUp") setActive(Math.max(active - 1, 0));
    else if (event.key === "Enter") setEntered(true);
    else if (event.key === "Escape" && text) type("");
    else if (event.key === "Escape") input.current?.blur();
    else return;
    event.preventDefault();
  };

  useEffect(() => {
    if (!loading) setFailure(problem && capitalized(problem.error) + (isPassing(problem) ? " Trying again…" : ""));
    if (!problem || !isPassing(problem) || !focused) return undefined;
    const timer = setTimeout(retry, retryPause);
    return () => clearTimeout(timer);
  }, [problem, loading, focused]);
  useShortcuts({ "/": () => input.current?.focus() });
  useLayoutEffect(() => {
    if (large) input.current?.focus();
  }, [large]);
  useLayoutEffect(() => {
    if (!entered || loading) return;
    setEntered(false);
    if (matches[active]) choose(matches[active]);
  });

  return (
    <div class={classes("search", large && "search-large")} role="search">
      <Icon name="search" />
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Search tables and columns"
        aria-autocomplete="list"
        aria-expanded={open && matches.length > 0}
        aria-controls="matches"
        aria-activedescendant={open && matches[active] ? `match-${active}` : undefined}
        placeholder="Search tables and columns"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onFocus={() => setFocused(true)}
        onBlur={() => setFocused(false)}
      />
      {!focused && <kbd aria-hidden>/</kbd>}
      {open && (
        <div class="search-popup" onMouseDown={(event) => event.preventDefault()}>
          {matches.length > 0 && <Matches {...{ matches, q, active, setActive, choose, loadMore }} />}
          <p role="status">
            {!data && failure}
            {data && matches.length === 0 && (loading ? "Searching…" : `No table or column is named like “${visible(q)}”.`)}
            {hasMore && limit === mostMatches && "There are more matches. Type more of the name."}
          </p>
        </div>
      )}
    </div>
  );
}

interface MatchesProps {
  matches: Match[];
  q: string;
  active: number;
  setActive: (index: number) => void;
  choose: (match: Match) => void;
  loadMore: () => void;
}

function Matches({ matches, q, active, setActive, choose, loadMore }: MatchesProps) {
  useLayoutEffect(() => document.getElementById(`match-${active}`)?.scrollIntoView({ block: "nearest" }), [active, q]);
  return (
    <ul
      id="matches"
      role="listbox"
      aria-label="Matches"
      onScroll={({ currentTarget: list }) => list.scrollHeight - list.scrollTop < list.clientHeight + 80 && loadMore()}
    >
      {matches.map((match, i) => (
        <li key={i} id={`match-${i}`} role="option" aria-selected={i === active} onPointerMove={() => setActive(i)} onClick={() => choose(match)}>
          <span class="stacked">
            <ObjectName of={match} column={match.column_name} domain={match.domain} mark={q} />
            {match.description && <span class="search-description">{visible(match.description.replace(/\s+/g, " "))}</span>}
          </span>
          <span class="search-domain">{domainWords[match.domain]}</span>
        </li>
      ))}
    </ul>
  );
}
