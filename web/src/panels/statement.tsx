import { visible } from "../names";

const keywords = new Set(
  `all and as asc between by case cast conflict copy create cross delete desc distinct do else end except exists filter from full group
   having in inner insert intersect into is join lateral left like limit matched materialized merge not null on or order outer over
   overwrite partition recursive refresh replace returning right select set table then union update using values view when where window with`.split(/\s+/),
);

// Comments, strings, quoted names and words. This only colours the text: no lineage comes from it.
const tokens = /(--[^\n]*|\/\*.*?(?:\*\/|$)|'[^']*'|"[^"]*"|[\p{L}\p{N}_$]+)/su;

/** Shows a statement as it was written, with the given column names marked. */
export function Statement({ text, names }: { text: string; names: string[] }) {
  const shown = text.trim().replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, visible);
  const marked = new Set(names.filter(Boolean).flatMap((name) => [name.toLowerCase(), `"${name.toLowerCase()}"`]));
  return (
    <pre class="statement" tabIndex={0}>
      {shown.split(tokens).map((token, i) => {
        if (i % 2 === 0) return token;
        if (marked.has(token.toLowerCase())) return <mark key={i}>{token}</mark>;
        const kind = kindOf(token);
        return kind ? <span key={i} class={kind}>{token}</span> : token;
      })}
    </pre>
  );
}

function kindOf(token: string): string | undefined {
  if (/^(--|\/\*)/.test(token)) return "sql-comment";
  if (/^('|\$?\d+$)/.test(token)) return "sql-literal";
  return keywords.has(token.toLowerCase()) ? "sql-keyword" : undefined;
}
