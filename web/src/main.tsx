import { render } from "preact";
import { App } from "./app";
import "./styles/base.css";
import "./styles/pages.css";
import "./styles/search.css";
import "./styles/canvas.css";
import "./styles/cards.css";
import "./styles/panel.css";
import "./styles/report.css";

render(<App />, document.body);
