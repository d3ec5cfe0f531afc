// Keeps a page current. It fetches the page again and changes only what differs, so that the focus,
// the selection and the scrolling stay. What is marked data-keep belongs to the user or a script.

const PAUSE_MS = 2000;
const PATIENCE_MS = 20000;
const PAUSE_PER_WAIT = 15; // a busy station is asked less often
const TYPING_MS = 150;

const light = document.getElementById("live");
let timer;
let latest = 0;

const scriptsOf = (page) => [...page.scripts].map((each) => each.getAttribute("src")).join();

function patch(shown, fresh) {
  if (shown.nodeName !== fresh.nodeName || shown.id !== fresh.id) {
    shown.replaceWith(fresh);
  } else if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
  } else if (!shown.hasAttribute("data-keep") && !shown.isEqualNode(fresh)) {
    for (const name of shown.getAttributeNames()) {
      if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
    }
    const [had, has] = [[...shown.childNodes], [...fresh.childNodes]];
    has.forEach((child, at) => (had[at] ? patch(had[at], child) : shown.append(child)));
    had.slice(has.length).forEach((child) => child.remove());
  }
}

function showLight(isLive) {
  const text = isLive ? "Live" : "No answer from the station";
  if (light.textContent !== text) light.textContent = text;
  document.documentElement.classList.toggle("stale", !isLive);
}

async function refresh() {
  clearTimeout(timer);
  const [turn, began] = [++latest, performance.now()];
  try {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (turn !== latest) return;
    const isAnother = answer.ok && scriptsOf(page) !== scriptsOf(document); // as after an upgrade
    if (answer.status === 401 || isAnother) return location.reload();
    if (answer.ok) {
      patch(document.body, page.body);
      document.title = page.title;
      document.dispatchEvent(new Event("refreshed"));
    }
    showLight(answer.status < 429);
  } catch {
    if (turn !== latest) return;
    showLight(false);
  }
  const pause = Math.min(PAUSE_PER_WAIT * (performance.now() - began), PATIENCE_MS);
  refreshIn(Math.max(pause, PAUSE_MS));
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(() => document.hidden || refresh(), milliseconds);
}

function search(event) {
  const form = event.target.closest("#search");
  if (!form) return;
  event.preventDefault();
  const url = new URL(location);
  url.searchParams.set("search", form.elements.search.value);
  url.searchParams.delete("page");
  history.replaceState(null, "", url);
  latest++;
  refreshIn(TYPING_MS);
}

document.addEventListener("input", search);
document.addEventListener("submit", search);
document.addEventListener("visibilitychange", () => refreshIn(0));
showLight(true);
refreshIn(PAUSE_MS);
