import { useEffect, useRef, useState } from "preact/hooks";
import { IconButton, RouteLink } from "./common/controls";
import { useShortcuts } from "./common/shortcuts";
import { Explorer } from "./explorer";
import { Help } from "./help";
import { Home } from "./home";
import { fullName, visible } from "./names";
import { GapsPage } from "./pages/gaps";
import { TaggedPage, TagsPage } from "./pages/tagged";
import { UnusedPage } from "./pages/unused";
import { home, useRoute, type Route } from "./route";
import { Search } from "./search";
import { pageWords } from "./words";

export function App() {
  const route = useRoute();
  const help = useRef<HTMLDialogElement>(null);
  const showHelp = () => help.current?.showModal();
  useShortcuts({ "?": showHelp });
  const subject = pageWords.get(route.page) ?? fullName(route.name, route.of || !route.name ? "" : route.column);
  useEffect(() => {
    document.title = subject ? `${visible(subject)} · Headwater` : "Headwater";
  }, [subject]);

  return (
    <>
      <header class="top">
        <RouteLink to={home} class="brand" title="Headwater">
          <img src="icon.svg" alt="" width="26" height="26" />
          <span>Headwater</span>
        </RouteLink>
        {subject && <Search />}
        <div class="top-actions">
          <ThemeButton />
          <IconButton icon="help" label="Help and shortcuts" onClick={showHelp} />
        </div>
      </header>
      <Page route={route} />
      <Help dialog={help} />
    </>
  );
}

function Page({ route }: { route: Route }) {
  if (route.page === "unused") return <UnusedPage />;
  if (route.page === "gaps") return <GapsPage />;
  if (route.page === "tagged") return route.tag ? <TaggedPage key={route.tag} tag={route.tag} /> : <TagsPage />;
  return route.name ? <Explorer route={route} /> : <Home />;
}

const themeKey = "headwater-theme";
const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

/** Switches to the other theme. Choosing the system's own goes back to following the system. */
function ThemeButton() {
  const [chosen, setChosen] = useState(() => localStorage.getItem(themeKey));
  document.documentElement.style.colorScheme = chosen ?? "";
  const other = (chosen ?? systemTheme()) === "dark" ? "light" : "dark";
  const choose = () => {
    if (other === systemTheme()) localStorage.removeItem(themeKey);
    else localStorage.setItem(themeKey, other);
    setChosen(localStorage.getItem(themeKey));
  };
  return <IconButton icon={other === "dark" ? "moon" : "sun"} label={`Use the ${other} theme`} onClick={choose} />;
}
