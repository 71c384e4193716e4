// Chooses the page by the address's fragment, and signs in if that holds an invitation's code.

import { signIn, token } from "./api.js";
import { helpPage } from "./help.js";
import { homePage } from "./home.js";
import { invitePage } from "./invite.js";
import { jobPage } from "./job.js";
import { roomPage } from "./room.js";
import { show, tell } from "./screen.js";
import { signInPage } from "./sign-in.js";

const PAGES = [
  [/^#\/rooms\/([0-9a-f]{32})$/, roomPage],
  [/^#\/jobs\/([0-9a-f]{32})$/, jobPage],
  [/^#\/invite(?:\/([0-9a-f]{32}))?$/, invitePage],
  [/^#\/help$/, helpPage],
  [/^(?:#\/older\/(\d{1,9})$)?/, homePage],
];

async function route() {
  const [path, query] = location.hash.split("?");
  const code = new URLSearchParams(query).get("code");
  let refusal = null;
  if (code) {
    history.replaceState(null, "", path);
    await signIn(code).catch((error) => (refusal = error));
  }
  const [pattern, page] = PAGES.find(([candidate]) => candidate.test(path));
  show(token() ? page(path.match(pattern)[1]) : signInPage(route));
  if (!token()) tell(refusal);
}

addEventListener("hashchange", route);
route();
