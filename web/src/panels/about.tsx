import type { Tag } from "../api";
import { RouteLink } from "../common/controls";
import { visible } from "../names";
import { pageRoute } from "../route";
import { Facts } from "./parts";

interface Props {
  description?: string;
  type?: string;
  owner?: string;
  tags: Tag[];
}

/** What people and catalogs have said of an object or a column. */
export function About({ description, type, owner, tags }: Props) {
  const names = [...new Set(tags.map(({ tag }) => tag))];
  const originOf = (name: string) => {
    const from = tags.filter(({ tag }) => tag === name).map((tag) => tag.inherited_from);
    return from.includes("") ? "" : `from ${visible(from.join(", "))}`;
  };
  if (!description && !type && !owner && names.length === 0) return null;
  return (
    <section aria-label="About">
      {description && <p class="description">{description.replace(/[^\r\n]+/g, visible)}</p>}
      <Facts facts={{ Type: visible(type ?? ""), Owner: visible(owner ?? "") }} />
      {names.map((name) => (
        <p key={name} class="note">
          <RouteLink to={pageRoute("tagged", name)} class="tag label">
            {visible(name)}
          </RouteLink>{" "}
          <span class="muted small">{originOf(name)}</span>
        </p>
      ))}
    </section>
  );
}
