import type { Note } from "../api";
import { visible } from "../names";
import { Warning } from "../panels/parts";
import { pageRoute } from "../route";
import { RouteLink } from "./controls";

/** These only say what an answer rests on. Every other note says that it may lack something. */
const calm = new Set(["coverage", "not_seen", "not_judged", "no_match", "nothing_recorded", "neighbors_dropped"]);

/** The page of gaps has the whole of these. */
const listed = new Set(["gap", "gaps_elsewhere", "dead_letters", "blind_spot", "silent_source"]);

/** Shows an answer's notes in the words that the command line has for them. */
export function Notes({ notes }: { notes: Note[] }) {
  return (
    <>
      {notes.map(({ code, text }, i) =>
        calm.has(code) ? (
          <p key={i} class="muted small note">
            {visible(text)}
          </p>
        ) : (
          <Warning key={i}>{visible(text)}</Warning>
        ),
      )}
      {notes.some(({ code }) => listed.has(code)) && (
        <RouteLink to={pageRoute("gaps")} class="text-button">
          See all gaps and blind spots
        </RouteLink>
      )}
    </>
  );
}
