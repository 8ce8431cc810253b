// Above this p-value, random findings often score as high as the best hit.
const SIGNIFICANCE_LEVEL = 0.05;
const getText = (index) => DATA.texts[index];
const formatScore = (score) => (score < 0 ? "−" : "+") + Math.abs(score).toFixed(2);
const formatPValue = (p) => (p < 0.001 ? "p\u00a0<\u00a00.001" : `p\u00a0=\u00a0${p.toPrecision(2)}`);
// The first word of each kind of evidence is its CSS class.
const getEvidenceClass = (evidence) => evidence.split(" ")[0];

function createStyled(tag, className, text = "", ...children) {
  const node = createElement(tag, text, ...children);
  node.className = className;
  return node;
}

function decodeFinding(row) {
  const [id, label, kind, evidence, relation, match, shared] = row.slice(0, 7).map(getText);
  return { id, label, kind, evidence, relation, match, shared, score: row[7], frequency: row[8] };
}

function decodeHit(row) {
  const [id, label, disease, nextFindings] = row.slice(0, 4).map(getText);
  const [rank, score, pValue, findings] = row.slice(4);
  return { id, label, disease, nextFindings, rank, score, pValue, findings: findings.map(decodeFinding) };
}

function describeEvidence({ evidence, relation, match, shared, frequency }) {
  if (shared) return `${evidence}, shares ${shared}`;
  if (relation === "absent") return `${evidence}: ${match} is listed as absent`;
  const detail = match && relation !== "same" ? `: ${match} (${relation})` : "";
  return evidence + detail + (frequency === null ? "" : `, in ${Math.round(100 * frequency)}%`);
}

function createFindingRow(finding, toPercent) {
  const bar = createStyled("div", `bar ${getEvidenceClass(finding.evidence)}`);
  const [zero, end] = [toPercent(0), toPercent(finding.score)];
  Object.assign(bar.style, { left: `${Math.min(zero, end)}%`, width: `${Math.abs(end - zero)}%` });
  const axis = createStyled("div", "axis");
  axis.style.left = `${zero}%`;
  const names = { observed: finding.label, excluded: `Excluded: ${finding.label}`, sex: "Sex", onset: "Age of onset" };
  const name = createElement("span", names[finding.kind]);
  name.title = finding.id;
  const track = createStyled("div", "track", "", bar, axis);
  const value = createStyled("span", "value", formatScore(finding.score));
  return createStyled("div", "finding", "", name, track, value, createElement("small", describeEvidence(finding)));
}

function createHitSection(hit, toPercent) {
  const ids = [hit.id === hit.label ? "" : hit.id, hit.disease && `best disease ${hit.disease}`].filter(Boolean);
  const score = `Score ${hit.score.toFixed(2)}${hit.pValue === null ? "" : `, ${formatPValue(hit.pValue)}`}`;
  const title = createElement("h3", `${hit.rank}. ${hit.label}`);
  const header = createElement("header", "", title, createElement("small", ids.join(", ")));
  header.append(createStyled("span", "score", score));
  const isNeutral = (finding) => finding.kind === "excluded" && finding.evidence !== "contradicted";
  const createRows = (findings) => findings.map((finding) => createFindingRow(finding, toPercent));
  const section = createStyled("section", "hit", "", header, ...createRows(hit.findings.filter((f) => !isNeutral(f))));
  const neutral = hit.findings.filter(isNeutral);
  if (neutral.length) {
    const summary = createElement("summary", `${formatCount(neutral.length, "excluded finding")} not annotated here`);
    section.append(createElement("details", "", summary, ...createRows(neutral)));
  }
  if (hit.nextFindings) {
    section.append(createStyled("p", "next", "", createElement("strong", "Examine next: "), hit.nextFindings));
  }
  return section;
}

function showQuery(index) {
  const query = DATA.queries[index];
  const hits = query.hits.map(decodeHit);
  const findings = hits.flatMap((hit) => hit.findings);
  // All hits of a query share one scale, so that their bars can be compared.
  const low = findings.reduce((bound, { score }) => Math.min(bound, score), 0);
  const high = findings.reduce((bound, { score }) => Math.max(bound, score), 0);
  const toPercent = (score) => (100 * (score - low)) / (high - low || 1);
  const countFindings = (kind) => hits[0].findings.filter((finding) => finding.kind === kind).length;
  const caveat = hits[0].pValue > SIGNIFICANCE_LEVEL ? " No hit fits clearly better than random findings would." : "";
  getById("query").textContent = query.id;
  getById("summary").textContent =
    `${formatCount(countFindings("observed"), "observed finding")}, ${countFindings("excluded")} excluded.${caveat}`;
  const createKey = (text) => createElement("span", "", createStyled("i", `swatch ${getEvidenceClass(text)}`), text);
  getById("legend").replaceChildren(...[...new Set(findings.map((finding) => finding.evidence))].map(createKey));
  getById("hits").replaceChildren(...hits.map((hit) => createHitSection(hit, toPercent)));
  queryButtons.forEach((button, position) => button.setAttribute("aria-pressed", position === index));
}

function showQueryOfUrl() {
  const index = Number(location.hash.slice(1));
  showQuery(index in DATA.queries ? index : 0);
}

const queryButtons = DATA.queries.map((query, index) => {
  const { label, pValue } = decodeHit(query.hits[0]);
  const best = createElement("small", pValue === null ? label : `${label}, ${formatPValue(pValue)}`);
  return createButton(query.id, () => (location.hash = index), best);
});
queryButtons.forEach((button) => getById("queries").append(button));
getById("cohort").hidden = DATA.queries.length < 2;
getById("search").addEventListener("input", ({ target }) => {
  const text = target.value.trim().toLowerCase();
  queryButtons.forEach((button) => (button.hidden = !button.textContent.toLowerCase().includes(text)));
});
getById("sources").append(...DATA.sources.flatMap(([name, text]) => [createElement("dt", name), createElement("dd", text)]));
addEventListener("hashchange", showQueryOfUrl);
if (DATA.queries.length) showQueryOfUrl();
else getById("summary").textContent = "No entity is left to list.";
