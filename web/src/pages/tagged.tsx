import type { Place } from "../api";
import { RouteLink } from "../common/controls";
import { Export } from "../common/export";
import { Notes } from "../common/notes";
import { ObjectName } from "../common/object-name";
import { fullName, idOf, visible } from "../names";
import { FlowTag, List } from "../panels/parts";
import { useRequest } from "../request";
import { pageRoute, routeTo } from "../route";
import { Part, Report } from "./report";

const lead = "A tag follows a column’s values, but not a filter or a join key.";

export function TagsPage() {
  return (
    <Report title="Tags" lead={lead} request={useRequest("tags", {})}>
      {({ tags }) => (
        <Part title="Choose one">
          {tags.length === 0 && (
            <p class="muted">
              Nothing has a tag yet. Give one with <span class="code">ingest tag customers.email pii</span>, or in dbt.
            </p>
          )}
          <List items={tags} noun="tags" textOf={(tag) => tag} first={30}>
            {(tag) => (
              <RouteLink to={pageRoute("tagged", tag)} class="item">
                {visible(tag)}
              </RouteLink>
            )}
          </List>
        </Part>
      )}
    </Report>
  );
}

export function TaggedPage({ tag }: { tag: string }) {
  const textOf = (place: Place) => `${idOf(place)}.${place.column_name} ${factsOf(place)} ${place.inherited_from_namespace}`;
  return (
    <Report title={`Where ${visible(tag)} has spread`} lead={lead} request={useRequest("tagged", { tag })}>
      {({ places, notes }) => (
        <>
          <Notes notes={notes} />
          <Part title="Places" note={<Export file="tagged" sheet={() => sheetOf(places)} />}>
            <List items={places} noun="places" textOf={textOf} first={30}>
              {(place) => (
                <RouteLink to={routeTo(place, place.column_name)} class="item">
                  <span class="stacked">
                    <ObjectName of={place} column={place.column_name} />
                    <span class="muted small">{factsOf(place)}</span>
                  </span>
                  {place.flow && <FlowTag flow={place.flow} />}
                </RouteLink>
              )}
            </List>
          </Part>
        </>
      )}
    </Report>
  );
}

function factsOf({ inherited_from: from, roles, publications }: Place): string {
  const facts = [
    from ? `from ${from}` : "tagged here",
    roles.length > 0 && `read by ${roles.join(", ")}`,
    publications.length > 0 && `published in ${publications.join(", ")}`,
  ];
  return visible(facts.filter(Boolean).join(" · "));
}

const sheetOf = (places: Place[]) => [
  ["name", "namespace", "inherited_from", "flow", "roles", "publications"],
  ...places.map((place) => [
    fullName(place.object, place.column_name), place.namespace, place.inherited_from, place.flow,
    place.roles.join(" "), place.publications.join(" "),
  ]),
];
