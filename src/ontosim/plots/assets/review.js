const ROW_HEIGHT = 50;
const MAX_LISTED = 12;
const EXACT = "skos:exactMatch";
const CLOSE = "skos:closeMatch";
const RELATIONS = { [EXACT]: "=", [CLOSE]: "is close to", "skos:broadMatch": "is narrower than", "skos:narrowMatch": "is broader than" };
// Every page on the same two ontologies shares its decisions, across tabs and reruns.
const STORAGE_KEY = `ontosim decisions ${JSON.stringify(DATA.sides.map((side) => side.name))}`;

const sides = DATA.sides.map(({ edges = [[], []], domains = [[], []], ranges = [[], []], links = [[], []], ...side }) => ({
  ids: [], synonyms: [], definitions: [], unmatched: [],
  ...side,
  parents: groupValues(...edges),
  children: groupValues(edges[1], edges[0]),
  domains: groupValues(...domains),
  ranges: groupValues(...ranges),
  links: groupValues(...links),
  indicesByKey: new Map(side.keys.map((key, entity) => [key, entity])),
  pairs: new Map(),
  texts: [],
}));
const isGrounding = sides[0].isText;
const pairs = [];
for (const [subject, object, predicate, confidence, reason, group, decision, needsReview, contributions] of DATA.pairs) {
  addPair({ ends: [subject, object], predicate, confidence, reason, group, decision, priorDecision: decision, needsReview, contributions });
}

// An item of the list is a pair, or an unmatched concept, whose other end is undefined.
const unmatched = sides.map((side, sideIndex) => side.unmatched.map((n) => ({ ends: sideIndex ? [undefined, n] : [n] })));
const VIEWS = {
  Mappings: () => pairs.filter((pair) => pair.group === "mapping"),
  ...(isGrounding ? { "No candidate": () => unmatched[0] } : {
    Removed: () => pairs.filter((pair) => pair.group === "removed"),
    "Unmatched in source": () => unmatched[0],
    "Unmatched in target": () => unmatched[1],
  }),
  Decisions: () => pairs.filter((pair) => pair.decision),
};
const undoStack = [];
// The changes that storage did not take, by key. They are retried with the next change.
const unsavedChanges = new Map();
let view = "Mappings";
let items = [];
let selected;
let cursor = 0; // The position in the list. It stays while a runner-up is open.
let isDownloaded = true;

function groupValues(keys, values) {
  const groups = new Map();
  keys.forEach((key, position) => appendToGroup(groups, key, values[position]));
  return groups;
}

function appendToGroup(groups, key, value) {
  if (groups.has(key)) groups.get(key).push(value);
  else groups.set(key, [value]);
}

function addPair(pair) {
  pairs.push(pair);
  sides.forEach((side, sideIndex) => appendToGroup(side.pairs, pair.ends[sideIndex], pair));
  return pair;
}

function getOrAddPair(ends, predicate) {
  const known = getPairs(0, ends[0]).find((pair) => pair.ends[1] === ends[1] && pair.predicate === predicate);
  return known ?? addPair({ ends, predicate, reason: "", group: "added", decision: "", priorDecision: "", contributions: [] });
}

function getPairs(sideIndex, entity) {
  return sides[sideIndex].pairs.get(entity) ?? [];
}

function withClass(name, node) {
  node.className = name;
  return node;
}

const isPair = (item) => item.predicate !== undefined;
const getLabel = (item, sideIndex) => sides[sideIndex].labels[item.ends[sideIndex]] ?? "";
const getRelation = (pair) => RELATIONS[pair.predicate] ?? pair.predicate;
const isActive = (pair) => (pair.decision ? pair.decision === "accepted" : pair.group === "mapping" && !isReplaced(pair));
const isEquivalence = (pair) => pair.predicate === EXACT || pair.predicate === CLOSE;
const formatPair = (pair) => `${getLabel(pair, 0)} ${getRelation(pair)} ${getLabel(pair, 1)}`;
const needsReview = (item) => item.needsReview && !getDecision(item);
const formatScore = (value) => value?.toFixed(2) ?? "";
const getIncidentPairs = (item) => item.ends.flatMap((entity, sideIndex) => getPairs(sideIndex, entity));

// Several texts may map to one concept, so in a grounding only the candidates of one text compete.
function getCompetitors(pair) {
  const incident = isGrounding ? getPairs(0, pair.ends[0]) : getIncidentPairs(pair);
  return isEquivalence(pair) ? [...new Set(incident)].filter((other) => other !== pair && isEquivalence(other)) : [];
}

// An undecided mapping is replaced by an accepted pair that the run did not propose.
function getReplacements(pair) {
  if (pair.decision || pair.group !== "mapping") return [];
  return getCompetitors(pair).filter((other) => other.decision === "accepted" && other.group !== "mapping");
}

function isReplaced(pair) {
  return getReplacements(pair).length > 0;
}

function getConfidence(item) {
  if (isPair(item)) return item.confidence ?? undefined;
  return item.best ??= getIncidentPairs(item).reduce((best, pair) => Math.max(best, pair.confidence ?? 0), 0) || undefined;
}

function getDecision(item) {
  if (isPair(item)) return isReplaced(item) ? "replaced" : item.decision;
  const incident = getIncidentPairs(item);
  if (incident.some(isActive)) return "accepted";
  return incident.length && incident.every((pair) => pair.decision) ? "rejected" : "";
}

function getSearchText(sideIndex, entity) {
  const side = sides[sideIndex];
  if (entity === undefined) return "";
  return side.texts[entity] ??= `${side.labels[entity]} ${side.ids[entity] ?? ""} ${side.synonyms[entity] ?? ""}`.toLowerCase();
}

function createMatcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (item) => words.every((word) => item.ends.some((entity, sideIndex) => getSearchText(sideIndex, entity).includes(word)));
}

// The list

function applyFilters() {
  const isMatch = createMatcher(getById("search").value);
  const [decision, order, minConfidence, maxConfidence] = ["decision", "order", "min-confidence", "max-confidence"].map((id) => getById(id).value);
  const collator = new Intl.Collator("en");
  const key = (item) => getConfidence(item) ?? (isPair(item) ? 1 : 0);
  const name = (item) => getLabel(item, 0) || getLabel(item, 1);
  const orders = {
    // A concept with a strong candidate is the most likely missed match.
    ascending: (a, b) => (key(a) - key(b)) * (isPair(a) ? 1 : -1),
    descending: (a, b) => orders.ascending(b, a),
    label: (a, b) => collator.compare(name(a), name(b)),
  };
  items = VIEWS[view]()
    .filter((item) => key(item) >= Number(minConfidence || 0) && key(item) <= Number(maxConfidence || 1))
    .filter((item) => (decision === "any" || getDecision(item) === decision || (decision === "review" && needsReview(item))) && isMatch(item))
    .sort(orders[order]);
  getById("rows").style.height = `${items.length * ROW_HEIGHT}px`;
  getById("list").scrollTop = 0;
  getById("status").textContent = `${formatCount(items.length, "row")} listed`;
  [cursor, selected] = [0, items[0]];
  draw();
}

// Virtual scrolling: only the visible rows are in the DOM.
function drawRows() {
  const first = Math.floor(getById("list").scrollTop / ROW_HEIGHT);
  const visibleItems = items.slice(first, first + Math.ceil(getById("list").clientHeight / ROW_HEIGHT) + 1);
  getById("rows").replaceChildren(...visibleItems.map((item, position) => {
    const sideIndex = item.ends[0] === undefined ? 1 : 0;
    const subtitle = isPair(item) ? `${getRelation(item)} ${getLabel(item, 1)}` : sides[sideIndex].ids[item.ends[sideIndex]];
    const row = createButton(
      "", () => selectItem(item),
      createElement("b", getLabel(item, sideIndex)), createElement("small", formatScore(getConfidence(item))),
      createElement("span", subtitle), createElement("small", needsReview(item) ? "needs review" : getDecision(item)),
    );
    row.style.top = `${(first + position) * ROW_HEIGHT}px`;
    return withClass(`${getDecision(item)} ${item === selected ? "selected" : ""}`, row);
  }));
}

function selectItem(item) {
  selected = item;
  const [list, top] = [getById("list"), items.indexOf(item) * ROW_HEIGHT];
  if (top >= 0) cursor = top / ROW_HEIGHT;
  if (top >= 0) list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + ROW_HEIGHT - list.clientHeight);
  getById("detail").scrollTop = 0;
  draw();
}

function draw() {
  getById("views").replaceChildren(...Object.entries(VIEWS).map(([name, members]) => {
    const tab = createButton(`${name} (${members().length.toLocaleString("en")})`, () => {
      view = name;
      applyFilters();
    });
    tab.setAttribute("aria-pressed", name === view);
    return tab;
  }));
  const countDecisions = (decision) => pairs.filter((pair) => pair.decision === decision).length;
  const [accepted, rejected] = [countDecisions("accepted"), countDecisions("rejected")];
  getById("progress").textContent = `${accepted.toLocaleString("en")} accepted, ${rejected.toLocaleString("en")} rejected`;
  if (unsavedChanges.size) getById("progress").append(createElement("b", ". The browser cannot store them: download them."));
  getById("download").disabled = accepted + rejected === 0;
  getById("accept-all").hidden = view !== "Mappings" || items.every(getDecision);
  drawRows();
  getById("detail").replaceChildren(...(selected ? renderDetail(selected) : [createElement("p", "Nothing is listed here.")]));
}

// The selected item

function renderDetail(item) {
  const cards = item.ends.flatMap((entity, sideIndex) => (entity === undefined || sides[sideIndex].isText ? [] : [renderCard(sideIndex, entity)]));
  const alternatives = (isGrounding ? getPairs(0, item.ends[0]) : getIncidentPairs(item)).filter((pair) => pair !== item && (pair.group !== "added" || pair.decision));
  alternatives.sort((a, b) => (b.confidence ?? 1) - (a.confidence ?? 1));
  const others = alternatives.length ? [createElement("h3", "Runners-up and other matches"), renderPairTable([...new Set(alternatives)])] : [];
  const context = withClass("cards", createElement("div", "", ...cards));
  if (!isPair(item)) {
    const title = createElement("h2", getLabel(item, 0) || getLabel(item, 1), createElement("small", " was not matched"));
    return [title, context, ...others, ...renderPartnerSearch(item)];
  }
  const relation = createElement("small", ` ${getRelation(item)} `);
  const facts = [item.group === "mapping" ? "" : item.group, item.confidence == null ? "" : `confidence ${formatScore(item.confidence)}`];
  return [
    createElement("h2", getLabel(item, 0), relation, getLabel(item, 1)),
    renderDecisionButtons(item, ...(item.predicate === CLOSE ? [createButton("Accept as exact", () => acceptAsExact(item))] : []), createElement("small", facts.filter(Boolean).join(", "))),
    createElement("p", item.reason),
    ...renderReplacements(item),
    context,
    ...renderEvidence(item),
    ...others,
    ...renderPartnerSearch(item),
  ];
}

function renderReplacements(pair) {
  const displaced = pair.group === "mapping" || pair.decision === "rejected" ? [] : getCompetitors(pair).filter((other) => other.group === "mapping" && !other.decision);
  const notes = [
    ...getReplacements(pair).map((other) => `Replaced by the accepted ${formatPair(other)}.`),
    ...displaced.map((other) => `${pair.decision ? "This replaces" : "Accepting this would replace"} ${formatPair(other)}.`),
  ];
  return notes.map((text) => withClass("replacement", createElement("p", text)));
}

function renderCard(sideIndex, entity) {
  const side = sides[sideIndex];
  const parents = side.parents.get(entity) ?? [];
  const path = [];
  for (let ancestor = parents[0]; ancestor !== undefined && !path.includes(ancestor) && path.length < MAX_LISTED; ) {
    path.push(ancestor);
    ancestor = side.parents.get(ancestor)?.[0];
  }
  const kind = DATA.kinds[side.kinds[entity]] ?? "unknown";
  const facts = {
    Synonyms: side.synonyms[entity] ? [side.synonyms[entity]] : [],
    Definition: side.definitions[entity] ? [side.definitions[entity]] : [],
    Path: path.length > 1 ? renderNames(sideIndex, path.reverse(), " \u203a ") : [],
    Parents: renderNames(sideIndex, parents),
    Children: renderNames(sideIndex, side.children.get(entity)),
    [kind === "individual" ? "Classes" : "Domain"]: renderNames(sideIndex, side.domains.get(entity)),
    Range: renderNames(sideIndex, side.ranges.get(entity)),
  };
  const links = side.links.get(entity) ?? [];
  const linked = groupValues(links.map(([relation]) => side.relations[relation]), links.map(([, target]) => target));
  const related = [...linked].map(([relation, targets]) => [relation, renderNames(sideIndex, [...new Set(targets)])]);
  const rows = [...Object.entries(facts), ...related].filter(([, parts]) => parts.length);
  return withClass("card", createElement(
    "div", "",
    createElement("h3", side.labels[entity]),
    createElement("small", `${side.ids[entity]}, ${kind} in ${side.title}`),
    createElement("dl", "", ...rows.flatMap(([name, parts]) => [createElement("dt", name), createElement("dd", "", ...parts)])),
  ));
}

// Highlight names that have a match, with the partner as the tooltip.
function renderNames(sideIndex, numbers = [], separator = "; ") {
  const parts = numbers.slice(0, MAX_LISTED).flatMap((entity, position) => {
    const partners = getPairs(sideIndex, entity).filter((pair) => isActive(pair) && pair.predicate === EXACT);
    const name = createElement(partners.length ? "mark" : "span", sides[sideIndex].labels[entity]);
    name.title = partners.map((pair) => `= ${getLabel(pair, 1 - sideIndex)}`).join("\n");
    return position ? [separator, name] : [name];
  });
  return numbers.length > MAX_LISTED ? [...parts, ` and ${numbers.length - MAX_LISTED} more`] : parts;
}

function renderEvidence(pair) {
  const maxContribution = Math.max(1, ...pair.contributions.map(Math.abs));
  const rows = [...pair.contributions.entries()].sort((a, b) => b[1] - a[1]).flatMap(([kind, contribution]) => {
    const bar = withClass(contribution < 0 ? "bar against" : "bar", createElement("dd"));
    bar.style.width = `${(100 * Math.abs(contribution)) / maxContribution}%`;
    return contribution ? [createElement("dt", DATA.evidence[kind]), createElement("dd", `${(100 * contribution).toFixed(1)}%`), bar] : [];
  });
  const caption = createElement("small", "Shares of all the evidence for this pair; negative ones count against it. " +
    "They do not add up to the confidence, which also falls when another candidate scores nearly as high.");
  return rows.length ? [createElement("h3", "Evidence"), caption, withClass("evidence", createElement("dl", "", ...rows))] : [];
}

function renderPairTable(listed) {
  return createElement("table", "", ...listed.slice(0, 2 * MAX_LISTED).map((pair) => createElement(
    "tr", "",
    createElement(
      "td", "",
      createButton(formatPair(pair), () => selectItem(pair)),
      createElement("small", pair.group === "added" ? pair.ends.map((n, sideIndex) => sides[sideIndex].ids[n]).filter(Boolean).join(", ") : `${isReplaced(pair) ? "replaced" : pair.group}: ${pair.reason}`),
    ),
    withClass("number", createElement("td", formatScore(pair.confidence))),
    createElement("td", "", renderDecisionButtons(pair)),
  )));
}

function renderPartnerSearch(item) {
  const sideIndex = item.ends[0] === undefined ? 0 : 1;
  const [input, results] = [createElement("input"), createElement("div")];
  Object.assign(input, { id: "partner", type: "search", placeholder: `Search ${sides[sideIndex].title}` });
  input.setAttribute("aria-label", input.placeholder);
  input.addEventListener("input", () => {
    const isMatch = createMatcher(input.value);
    const only = (entity) => ({ ends: sideIndex ? [undefined, entity] : [entity] });
    const { labels, kinds } = sides[sideIndex];
    const kind = sides[1 - sideIndex].kinds[item.ends[1 - sideIndex]];
    const hits = input.value.trim() ? [...kinds.keys()].filter((n) => kinds[n] >= 0 && kinds[n] === kind && isMatch(only(n))) : [];
    hits.sort((a, b) => labels[a].length - labels[b].length);
    const endsWith = (entity) => (sideIndex ? [item.ends[0], entity] : [entity, item.ends[1]]);
    results.replaceChildren(renderPairTable(hits.slice(0, MAX_LISTED).map((entity) => getOrAddPair(endsWith(entity), EXACT))));
  });
  return [createElement("h3", `Find a match for ${getLabel(item, 1 - sideIndex)}`), input, results];
}

// Decisions

function renderDecisionButtons(pair, ...siblings) {
  const choices = Object.entries({ Accept: "accepted", Reject: "rejected" }).map(([name, decision]) => {
    const choice = withClass(decision, createButton(name, () => setDecision([pair], pair.decision === decision ? "" : decision)));
    choice.setAttribute("aria-pressed", pair.decision === decision);
    return choice;
  });
  return withClass("decide", createElement("div", "", ...choices, ...siblings));
}

function acceptAsExact(pair) {
  setDecision([getOrAddPair(pair.ends, EXACT)], "accepted");
}

function setDecision(decided, decision) {
  undoStack.push({ item: selected, changes: decided.map((pair) => [pair, pair.decision]) });
  applyChanges(decided.map((pair) => [pair, decision]));
}

function undoDecision() {
  const { item, changes } = undoStack.pop() ?? { item: selected, changes: isPair(selected) ? [[selected, ""]] : [] };
  applyChanges(changes);
  selectItem(item);
}

// Storage maps [source key, target key, predicate] to [decision, the run's own decision at that time]. Only the changed
// entries are written, so those of other tabs, and of pairs that this page lacks, are kept.
function applyChanges(changes) {
  for (const [pair, decision] of changes) {
    pair.decision = decision;
    const key = JSON.stringify([...pair.ends.map((entity, sideIndex) => sides[sideIndex].keys[entity]), pair.predicate]);
    unsavedChanges.set(key, [decision, pair.priorDecision]);
  }
  isDownloaded = false;
  try {
    const entries = [...new Map([...readStorage(), ...unsavedChanges])].filter(([, [decision, prior]]) => decision || prior);
    localStorage.setItem(STORAGE_KEY, JSON.stringify(entries));
    unsavedChanges.clear();
  } catch {
    // Storage is full or forbidden, so the page says so, and leaving it asks first.
  }
  draw();
}

function readStorage() {
  try {
    return new Map(JSON.parse(localStorage.getItem(STORAGE_KEY)));
  } catch {
    return new Map(); // Storage is unavailable or corrupt.
  }
}

function restoreDecisions() {
  for (const pair of pairs) pair.decision = pair.priorDecision;
  for (const [key, [decision, prior]] of new Map([...readStorage(), ...unsavedChanges])) {
    const [sourceKey, targetKey, predicate] = JSON.parse(key);
    const ends = [sides[0].indicesByKey.get(sourceKey), sides[1].indicesByKey.get(targetKey)];
    if (ends.includes(undefined)) continue;
    const pair = getOrAddPair(ends, predicate);
    // A decision that came through --known after this one was stored is the newer.
    if (!pair.priorDecision || pair.priorDecision === prior) pair.decision = decision;
  }
}

function downloadDecisions() {
  const table = formatTsv([
    ["subject_id", "subject_label", "predicate_id", "predicate_modifier", "object_id", "object_label", "mapping_justification", "comment"],
    ...VIEWS.Decisions().map((pair) => [
      sides[0].ids[pair.ends[0]] ?? "", isGrounding ? sides[0].keys[pair.ends[0]] : getLabel(pair, 0),
      pair.predicate, pair.decision === "rejected" ? "Not" : "",
      sides[1].ids[pair.ends[1]], getLabel(pair, 1), DATA.justification, `${pair.decision} in review`,
    ]),
  ].map((row) => row.slice(isGrounding ? 1 : 0)));
  downloadBlob(new Blob([DATA.header, table], { type: "text/tab-separated-values" }), "decisions.sssom.tsv");
  isDownloaded = true;
}

function handleKey(event) {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey || !selected) return;
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, a: 1, r: 1, u: 0 }[event.key];
  const decision = { a: "accepted", r: "rejected" }[event.key];
  if (step === undefined || (decision && !isPair(selected))) return;
  event.preventDefault();
  if (event.key === "u") return undoDecision();
  if (decision) setDecision([selected], decision);
  // A runner-up stays open after its decision, to show what it replaces.
  if (items.length && (!decision || selected === items[cursor])) selectItem(items[cursor + step] ?? items[cursor]);
}

for (const id of ["search", "decision", "order", "min-confidence", "max-confidence"]) getById(id).addEventListener("input", applyFilters);
getById("list").addEventListener("scroll", drawRows);
getById("download").addEventListener("click", downloadDecisions);
getById("accept-all").addEventListener("click", () => {
  const undecided = items.filter((pair) => !getDecision(pair));
  if (confirm(`Accept ${formatCount(undecided.length, "mapping")}?`)) setDecision(undecided, "accepted");
});
addEventListener("keydown", handleKey);
addEventListener("resize", drawRows);
addEventListener("beforeunload", (event) => isDownloaded || !unsavedChanges.size || event.preventDefault());
addEventListener("storage", (event) => {
  if (event.key !== STORAGE_KEY) return;
  restoreDecisions();
  draw();
});
getById("caption").textContent =
  "Keys: a accepts, r rejects, u undoes the last decision, j and k move. Names on green have a match. " +
  `Give the download to ontosim ${isGrounding ? "ground" : "match"} --known. ${DATA.method && `Method: ${DATA.method}`}`;
restoreDecisions();
applyFilters();
