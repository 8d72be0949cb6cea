import "./session/no-eval.ts";
import "@fontsource-variable/inter/wght.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/forms.css";
import "./styles/figures.css";
import "./styles/states.css";
import "./styles/shell.css";
import "./styles/text.css";
import "./styles/run.css";
import "./styles/claims.css";
import "./styles/team.css";
import "./styles/changes.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./session/conductor.ts";
import { App } from "./shell/app.tsx";

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
