"use strict";
// Crawled text reaches the page only as text nodes: the policy refuses HTML made from strings.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const count = (number) => number.toLocaleString("en");
const settings = JSON.parse(one("#settings")?.textContent ?? "null");
const shownRelease = () => one("article:not([hidden])");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

// ---- Finding a page

async function askServer(page, release) {
  const { name, version } = release?.dataset ?? {};
  const response = await fetch("explain", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ page, name, version }),
  });
  if ([401, 403].includes(response.status)) throw Error("Reload the page to sign in again.");
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw Error(answer.error ?? `The server answered ${response.status}.`);
  return { fates: answer.fates, unsearched: [] };
}

/** What a page goes by, whatever its scheme, `www`, escapes or fragment. The browser parses it. */
function pageName(address) {
  const bare = address.replace(/^<|>$/g, "");
  if (/^[a-z]+:(?!\/\/|\d+(\/|$))/i.test(bare)) return address;
  const url = URL.parse(bare.replace(/^([\w+.-]*:?\/\/)?/, "http://"));
  if (!url) return address;
  const path = unescape(url.pathname + url.search).replace(/^\/+|\/+$/g, "").replaceAll("/?", "?");
  return `${url.hostname.replace(/^www\.|\.$/g, "")}/${path}`;
}

/** A mask in a stored URL stands for whatever it hid. */
function namePattern(name) {
  const literal = (text) => text.replace(/[^\w]/g, "\\$&");
  const pieces = name.split(new RegExp(settings.masks.map(literal).join("|")));
  const [first, ...rest] = pieces.map((piece, at) => literal(piece) + (at + 1 < pieces.length ? "" : "$"));
  // A lookahead is never tried again, so a URL of many masks cannot make the search exponential.
  return new RegExp("^" + first + rest.map((piece, at) => `(?=([^/&#]+?${piece}))\\${at + 1}`).join(""));
}

async function unpack() {
  const bytes = Uint8Array.from(atob(one("#fates").textContent), (each) => each.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const fates = await new Response(stream).json();
  for (const fate of fates) {
    fate.names = [fate.url, fate.spliced_url].filter(Boolean).map(pageName);
    fate.masked = fate.names.filter((name) => settings.masks.some((mask) => name.includes(mask))).map(namePattern);
  }
  return fates;
}

/** A rewrite's id begins with its source's. */
const sourceOf = (id) => id?.match(/^(.*)#synthetic-[0-9a-f]{6}-\d+$/s)?.[1];

let unpacked;
async function askFile(page, release) {
  const everyFate = await (unpacked ??= unpack());
  const anchors = release ? [release.id] : settings.current;
  const ids = [page, `<${page}>`, `<urn:uuid:${page}>`];
  const name = pageName(page);
  const matches = everyFate.filter(
    (fate) =>
      ids.includes(fate.id) ||
      ids.includes(fate.spliced_id) ||
      [fate.id, fate.spliced_id].some((id) => ids.includes(sourceOf(id))) ||
      fate.names.includes(name) ||
      fate.masked.some((pattern) => pattern.test(name)),
  );
  const survivorOf = ({ duplicate_of: id, survivor_is_in: home }) =>
    id && everyFate.find((fate) => fate.id === id && fate.release === home);
  const fates = anchors
    .flatMap((anchor) => matches.filter((fate) => anchorOf(fate) === anchor).slice(0, settings.mostFates))
    .map((fate) => ({ ...fate, survivor: survivorOf(fate) }));
  return { fates, unsearched: anchors.filter((anchor) => !settings.indexed.includes(anchor)), anchors };
}

// ---- Showing its fate

const anchorOf = (fate) => `${fate.release}@${fate.version}`;
const address = (text) => text && Object.assign(element("bdi", "address", text), { dir: "ltr" });

function fateCard(fate) {
  const { survivor } = fate;
  const facts = {
    Why: fate.meaning,
    Measured: fate.value && (fate.limit ? `${fate.value}, against a limit of ${fate.limit}` : fate.value),
    URL: address(fate.url),
    Id: address(fate.id),
    Record: address(fate.file_path && [fate.file_path, fate.offset].filter((f) => f != null).join(", offset ")),
    Crawled: fate.date,
    Synthetic: fate.synthetic && `written by ${fate.model}, prompt ${fate.prompt_digest}`,
    "Rewrite of": address(sourceOf(fate.id)),
    "Drawn from": fate.source,
    "Ends in": address(fate.spliced_url ?? fate.spliced_id),
    Language: fate.language && languageName(fate.language),
    "Duplicate of": fate.duplicate_of && element(
      "span", "",
      address(survivor?.url ?? fate.duplicate_of),
      survivor && (survivor.reason ? `, itself rejected as ${survivor.reason}` : `, kept in ${survivor.release}`),
    ),
    Duplicates: fate.duplicate_count && `${count(fate.duplicate_count)} removed in its favour`,
    Length: fate.characters && `${count(fate.characters)} characters`,
    Opening: fate.opening && Object.assign(element("blockquote", "", fate.opening), { dir: "auto" }),
  };
  const heading = element(
    "h3", "",
    element("span", `tag ${fate.reason ? "warning" : "good"}`, fate.reason ? "Rejected" : "Kept"),
    fate.reason && element("span", "", `at ${fate.stage}: ${fate.reason}`),
    element("small", "", `${fate.release}, version ${fate.version}`),
  );
  const rows = Object.entries(facts)
    .filter(([, fact]) => fact)
    .flatMap(([label, fact]) => [element("dt", "", label), element("dd", "", fact)]);
  return element("section", "card fate", heading, element("dl", "", ...rows));
}

function commandFor(page, release) {
  // A terminal would act on control characters as they were pasted, even inside quotes.
  const quoted = (text) => `'${text.replace(/[\p{Cc}\p{Bidi_C}]/gu, encodeURIComponent).replaceAll("'", "'\\''")}'`;
  const which = release ? ` --name ${quoted(release.dataset.name)} --version ${release.dataset.version}` : "";
  return `${settings.command}${which} -- ${quoted(page)}`;
}

function answerTo(page, release, { fates, unsearched, anchors }) {
  const note = (...children) => element("div", "card", ...children);
  const cards = fates.map(fateCard);
  if (Object.values(Object.groupBy(fates, anchorOf)).some((own) => own.length === settings.mostFates)) {
    cards.push(note(`Only the first ${settings.mostFates} captures in a release are shown.`));
  }
  if (unsearched.length) {
    const missing = release ? release.dataset.name : `${unsearched.length} of the ${anchors.length} releases`;
    const why = `This file can explain up to ${count(settings.mostPages)} pages, and does not cover ${missing}. Ask the store:`;
    cards.push(note(why, element("pre", "", commandFor(page, release))));
  } else if (!fates.length) {
    cards.push(note(`No page with that URL or id was in the input of ${release?.dataset.name ?? "any release"}.`));
  }
  return cards;
}

async function explain(page, release, answer) {
  const waiting = element("p", "quiet", "Looking…");
  answer.replaceChildren(waiting);
  const cards = await (one("#fates") ? askFile : askServer)(page, release).then(
    (found) => answerTo(page, release, found),
    (error) => [element("div", "card bad", error.message)],
  );
  // This does nothing if a later question has taken its place.
  waiting.replaceWith(...cards);
}

// ---- The rest of the page

const languages = new Intl.DisplayNames("en", { type: "language" });
function languageName(code) {
  if (code === "und") return "Undetermined";
  try {
    return languages.of(code.replace("_", "-"));
  } catch {
    return code; // An input row may bring any text as its language.
  }
}

/** Shows the release that the address points into, and unfolds what it points at. */
function reveal() {
  const target = one(":target");
  const release = target?.closest("article") ?? (location.hash ? shownRelease() : one("article"));
  if (release.hidden) one("#answer").replaceChildren();
  for (const each of all("article")) each.hidden = each !== release;
  for (const item of all("nav li")) item.firstElementChild.ariaCurrent = item.dataset.name === release.dataset.name ? "page" : null;
  for (let fold = target; (fold = fold?.closest("details")); fold = fold.parentElement) fold.open = true;
  if (target === release) scrollTo(0, 0);
  else target?.scrollIntoView();
}

function followAirflowsTheme() {
  const airflow = window.frameElement?.ownerDocument.documentElement;
  if (!airflow) return;
  const copy = () => (document.documentElement.dataset.theme = airflow.classList.contains("dark") ? "dark" : "light");
  new MutationObserver(copy).observe(airflow, { attributeFilter: ["class"] });
  copy();
}

followAirflowsTheme();
if (settings) {
  for (const label of all("[data-language]")) {
    const code = label.dataset.language;
    if (languageName(code) !== code) label.replaceChildren(languageName(code), " ", element("small", "", code));
  }
  reveal();
  one("nav ul").scrollTop = one("[aria-current]").offsetTop - one("nav ul").clientHeight / 2;
  addEventListener("hashchange", reveal);
  one("#explain").addEventListener("submit", (event) => {
    event.preventDefault();
    const [page, isHere] = [one("#page").value.trim(), one("#scope").value === "this"];
    if (page) explain(page, isHere ? shownRelease() : null, one("#answer"));
  });
  one("#page").addEventListener("input", ({ target }) => target.value || one("#answer").replaceChildren());
  one("main").addEventListener("click", ({ target }) => {
    if (!target.dataset.explain) return;
    const answer = target.closest("li").querySelector(".answer");
    if (answer.hasChildNodes()) answer.replaceChildren();
    else explain(target.dataset.explain, shownRelease(), answer);
  });
  one("#narrow")?.addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const item of all("nav li")) item.hidden = !item.dataset.name.toLowerCase().includes(wanted);
  });
}
