
// The root holds clusters, a cluster may hold parts, and the groups with no children hold the concepts.
// On the map, one unit is the diameter of one concept.
const groups = DATA.groups, root = groups[0];
const concepts = DATA.ids.map((id, i) => ({
  id, label: DATA.labels[i], x: DATA.x[i], y: DATA.y[i], mass: DATA.mass[i], parent: groups[DATA.group[i]],
  index: i, pValue: DATA.pValues[i], entities: DATA.entities[i],
}));
for (const group of groups) {
  group.members = [];
  group.children = group.children.map((i) => Object.assign(groups[i], { parent: group }));
}
for (const concept of concepts) {
  concept.color = concept.parent.color;
  for (let group = concept.parent; group; group = group.parent) group.members.push(concept);
}
const byCluster = root.children.flatMap((cluster) => cluster.members); // Grouped to minimize fillStyle changes.

const ROW_HEIGHT = 22, PAGE_SIZE = 200, MAX_TILES = 150, MAX_LABELS = 300, MAX_GROUP_LABELS = 60, TEXT_COLOR = "#1a1a1a";
const SAMPLES_PER_GROUP = 30, MAX_LABEL_LENGTH = 60, LABEL_CANDIDATES = 1200, GOLDEN_ANGLE = 2.39996;
// In pixels of displacement: per fully hidden group, for its own label and for another's, and per crossed label.
const OWN_OCCLUSION_PENALTY = 200, OCCLUSION_PENALTY = 3000, CROSSING_PENALTY = 80;
const canvas = getById("figure"), context = canvas.getContext("2d");
const VIEWS = { Map: drawMap, Dendrogram: drawDendrogram, Treemap: drawTreemap };
let view = "Map", current = root, selected = null, matches = null, matchedItems = new Set();
let width, height, camera, targets = [], drag = null, isDrawPending = false;

const getContents = (group) => (group.children.length ? group.children : group.members);
const getPath = (item) => (item ? [...getPath(item.parent), item] : []);
const isDimmed = (item) => matches !== null && !matchedItems.has(item);
const toScreen = ({ x, y }) => [camera.x + x * camera.scale, camera.y - y * camera.scale];

function formatDetail(item) {
  if (item.members) return formatCount(item.members.length, "concept");
  const weight = item.pValue ? `p = ${item.pValue}` : `mass ${item.mass}`;
  return `${item.id} · ${weight} · in ${getPath(item)[1].label}`;
}

function setFont(size, isBold = false) {
  context.font = `${isBold ? 600 : 400} ${size}px system-ui, sans-serif`;
  context.textBaseline = "middle";
  context.fillStyle = TEXT_COLOR;
}

function truncateText(text, maxWidth) {
  const length = context.measureText(text).width;
  if (length <= maxWidth) return text;
  return `${text.slice(0, Math.max(0, Math.floor((text.length * maxWidth) / length) - 2))}…`;
}

function wrapText(text, maxWidth, maxLines) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && (lines.length >= maxLines || context.measureText(longer).width <= maxWidth)) {
      lines[lines.length - 1] = longer;
    } else lines.push(word);
  }
  return lines.map((line) => truncateText(line, maxWidth));
}

function drawPolyline(points, color) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  context.strokeStyle = color;
  context.lineWidth = 1;
  context.stroke();
}

function drawMap() {
  for (const line of DATA.contours) drawPolyline(line.map(([x, y]) => toScreen({ x, y })), "#b4bdc5");
  const inside = new Set(current.members), visible = [];
  const radius = Math.max(0.5, Math.min(5, camera.scale * 0.38));
  let color, wasHighlighted;
  for (const concept of byCluster) {
    const [x, y] = toScreen(concept);
    if (x < 0 || y < 0 || x > width || y > height) continue;
    const isHighlighted = matches ? matchedItems.has(concept) : inside.has(concept);
    const r = matches && isHighlighted ? Math.max(radius, 2.5) : radius;
    if (isHighlighted !== wasHighlighted) context.globalAlpha = (wasHighlighted = isHighlighted) ? 1 : 0.15;
    if (concept.color !== color) context.fillStyle = color = concept.color;
    if (r < 2) context.fillRect(x - r, y - r, 2 * r, 2 * r);
    else {
      context.beginPath();
      context.arc(x, y, r, 0, 2 * Math.PI);
      context.fill();
    }
    if (isHighlighted) visible.push(concept);
  }
  context.globalAlpha = 1;
  const labelBoxes = [];
  if (selected) {
    context.strokeStyle = TEXT_COLOR;
    context.beginPath();
    context.arc(...toScreen(selected), radius + 3, 0, 2 * Math.PI);
    context.stroke();
    drawLabel(selected, labelBoxes);
  }
  if (!matches) drawGroupLabels(current.children.slice(0, MAX_GROUP_LABELS), labelBoxes);
  const hasSpace = visible.length <= MAX_LABELS && (current !== root || camera.scale > camera.fitted);
  if (matches || hasSpace || !current.children.length) {
    const named = new Set(targets.map((target) => target[4].label));
    for (const concept of visible.slice(0, MAX_LABELS)) if (!named.has(concept.label)) drawLabel(concept, labelBoxes);
  }
}

function measureLabel(item) {
  setFont(12, Boolean(item.members) || item === selected);
  const isLong = item.members && item.label.length > MAX_LABEL_LENGTH;
  const lines = wrapText(isLong ? item.shortLabel : item.label, 185, 4);
  return [lines, Math.max(...lines.map((line) => context.measureText(line).width)) + 8, 14 * lines.length + 4];
}

const contains = ([left, top, w, h], x, y) => x >= left && x < left + w && y >= top && y < top + h;

function isClear([left, top, w, h], labelBoxes) {
  const isInside = left >= 0 && top >= 0 && left + w <= width && top + h <= height;
  return isInside && labelBoxes.every(([a, b, c, d]) => left > a + c || a > left + w || top > b + d || b > top + h);
}

function paintLabel(item, lines, [left, top, w, h]) {
  targets.push([left, top, w, h, item]);
  context.fillStyle = "#ffffffd0";
  context.fillRect(left + 1, top + 1, w - 2, h - 2);
  setFont(12, Boolean(item.members) || item === selected);
  context.textAlign = "center";
  lines.forEach((line, i) => context.fillText(line, left + w / 2, top + 9 + 14 * i));
  context.textAlign = "left";
}

// Draw a concept's label above or below it, unless it would overlap an earlier label.
function drawLabel(item, labelBoxes) {
  const [lines, w, h] = measureLabel(item), [x, y] = toScreen(item);
  if (x < 0 || y < 0 || x > width || y > height) return;
  const left = Math.max(0, Math.min(width - w, x - w / 2));
  const box = [y - h - 6, y + 6].map((top) => [left, top, w, h]).find((each) => isClear(each, labelBoxes));
  if (!box) return;
  labelBoxes.push(box);
  paintLabel(item, lines, box);
}

// Search a spiral around each group for the nearest free position that hides little of any group.
function drawGroupLabels(siblings, labelBoxes) {
  const samples = siblings.flatMap((group) => Array.from({ length: SAMPLES_PER_GROUP }, (_, i) =>
    [...toScreen(group.members[Math.floor((i * group.members.length) / SAMPLES_PER_GROUP)]), group]));
  const labels = [];
  for (const group of siblings) {
    const [lines, w, h] = measureLabel(group), [x, y] = toScreen(group);
    if (x < 0 || y < 0 || x > width || y > height) continue;
    let best, minCost = Infinity;
    for (let step = 0, distance = 0; step < LABEL_CANDIDATES && distance < minCost; distance = 12 * Math.sqrt(++step)) {
      const left = x + distance * Math.cos(step * GOLDEN_ANGLE) - w / 2, top = y + distance * Math.sin(step * GOLDEN_ANGLE) - h / 2;
      if (!isClear([left, top, w, h], labelBoxes)) continue;
      let cost = distance;
      for (const [a, b, sampledGroup] of samples) {
        if (contains([left, top, w, h], a, b)) cost += (sampledGroup === group ? OWN_OCCLUSION_PENALTY : OCCLUSION_PENALTY) / SAMPLES_PER_GROUP;
      }
      const isCrossed = (box) => [0, 0.2, 0.4, 0.6, 0.8].some((t) => contains(box, x + t * (left + w / 2 - x), y + t * (top + h / 2 - y)));
      cost += CROSSING_PENALTY * labelBoxes.filter(isCrossed).length;
      if (cost < minCost) [best, minCost] = [[left, top, w, h], cost];
    }
    if (!best) continue;
    labelBoxes.push(best);
    labels.push([group, lines, best]);
    const clamp = (value, low, size) => Math.max(low, Math.min(low + size, value));
    drawPolyline([[x, y], [clamp(x, best[0], w), clamp(y, best[1], h)]], TEXT_COLOR);
  }
  for (const label of labels) paintLabel(...label); // After the leader lines, which must not cross the text.
}

function drawDendrogram() {
  const items = current.children.length ? current.order.map((i) => current.children[i]) : current.members;
  camera.scroll = Math.max(0, Math.min(camera.scroll, (items.length + 1) * ROW_HEIGHT - height));
  const maxHeight = Math.max(...current.brackets.map((corners) => corners[1][1]), 1e-9);
  const edge = current.brackets.length ? width * 0.35 : 16, getRowY = (index) => (index + 1) * ROW_HEIGHT - camera.scroll;
  for (const corners of current.brackets) {
    drawPolyline(corners.map(([index, level]) => [edge - ((edge - 16) * level) / maxHeight, getRowY(index)]), "#666");
  }
  items.forEach((item, index) => {
    const y = getRowY(index);
    if (y < -ROW_HEIGHT || y > height + ROW_HEIGHT) return;
    context.globalAlpha = isDimmed(item) ? 0.25 : 1;
    context.fillStyle = item.color;
    context.fillRect(edge, y - 6, 12, 12);
    setFont(13, item === selected);
    const count = item.members ? ` (${item.members.length.toLocaleString("en")})` : "";
    context.fillText(truncateText(item.label, width - edge - 90) + count, edge + 18, y);
    targets.push([edge, y - ROW_HEIGHT / 2, width - edge, ROW_HEIGHT, item]);
  });
}

function drawTreemap() {
  const items = current.children.length ? current.children : current.members.slice(0, MAX_TILES);
  const columns = Math.ceil(Math.sqrt(items.length * 0.7)), rows = Math.ceil(items.length / columns);
  const scaleBox = ([x, y, w, h]) => [x * width, y * height, w * width, h * height];
  items.forEach((item, i) => {
    const cell = [(i % columns) / columns, Math.floor(i / columns) / rows, 1 / columns, 1 / rows];
    const [x, y, w, h] = scaleBox(item.box ?? cell);
    Object.assign(context, { globalAlpha: isDimmed(item) ? 0.1 : 0.5, fillStyle: item.color, strokeStyle: "white" });
    context.fillRect(x, y, w, h);
    Object.assign(context, { globalAlpha: isDimmed(item) ? 0.3 : 1, lineWidth: 2 });
    context.strokeRect(x, y, w, h);
    targets.push([x, y, w, h, item]);
    if (w < 44 || h < 20) return;
    const size = Math.max(11, Math.min(17, w / 11, h / 4)), maxLines = Math.floor((h - 6) / (size + 2));
    setFont(size, item === selected);
    const lines = wrapText(item.label, w - 10, maxLines);
    if (item.members && lines.length < maxLines) lines.push(`(${item.members.length.toLocaleString("en")})`);
    lines.forEach((line, n) => context.fillText(line, x + 5, y + 4 + (n + 0.5) * (size + 2)));
  });
}

function draw() {
  isDrawPending = false;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = "white"; // A saved image would otherwise be transparent.
  context.fillRect(0, 0, width, height);
  targets = [];
  VIEWS[view]();
}

function scheduleDraw() {
  if (!isDrawPending) requestAnimationFrame(draw);
  isDrawPending = true;
}

function fitCamera() {
  [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [[left, right], [bottom, top]] = ["x", "y"].map((axis) =>
    current.members.reduce(([a, b], at) => [Math.min(a, at[axis]), Math.max(b, at[axis])], [Infinity, -Infinity]));
  const margin = 2;
  const scale = (current.children.length > 10 ? 0.76 : 0.9) * Math.min(width / (right - left + margin), height / (top - bottom + margin));
  const [x, y] = [(width - (left + right) * scale) / 2, (height + (bottom + top) * scale) / 2];
  camera = { scale, fitted: scale, x, y, scroll: current.members.indexOf(selected) * ROW_HEIGHT - height / 2 };
}

function renderList(length = PAGE_SIZE) {
  const items = matches ?? getContents(current);
  const noun = items[0]?.members ? (current === root ? "cluster" : "part") : "concept";
  getById("status").textContent = formatCount(items.length, noun) + (matches ? " found" : "");
  getById("list").replaceChildren(...items.slice(0, length).map((item) => {
    const row = createButton(item.label, () => navigateTo(item), createElement("small", formatDetail(item)));
    row.style.borderColor = item.color;
    row.classList.toggle("selected", item === selected);
    return row;
  }));
  if (items.length > length) getById("list").append(createButton("Show more", () => renderList(2 * length)));
}

function refresh() {
  for (const tab of getById("views").children) tab.setAttribute("aria-pressed", tab.textContent === view);
  getById("breadcrumbs").replaceChildren(...getPath(current).map((group) => createButton(group.label, () => navigateTo(group))));
  const isTruncated = view === "Treemap" && getContents(current) === current.members && current.members.length > MAX_TILES;
  getById("caption").textContent = isTruncated ? `The ${MAX_TILES} heaviest concepts. The list has all.` : DATA.captions[view];
  getById("tooltip").hidden = true;
  renderList();
  fitCamera();
  draw();
}

function navigateTo(item) {
  [current, selected] = item.members ? [item, null] : [item.parent, item];
  if (item.members) { // Opening a group ends the search, whose matches would hide the group's parts.
    getById("list").scrollTop = 0;
    setQuery("");
  }
  saveState("pushState");
  refresh();
}

// HP:0001250, HP_0001250 and an IRI that ends in either give the same text.
const normalizeText = (text) => text.toLowerCase().replace(/https?:\S*[/#]/g, "").replace(/[_:\s]+/g, " ").trim();

// Rank matches by exact id or label, then exact synonym, then words of the label, then words of any name.
function setQuery(text) {
  if (getById("search").value !== text) getById("search").value = text;
  const query = normalizeText(text);
  const words = text.trim().split(/\s+/).map((word) => normalizeText(word).replace(/(?<=\w{3})s$/, ""));
  const hasAllWords = (name) => words.every((word) => name.includes(word));
  const rankMatch = (concept) => {
    const { id, label, index } = concept;
    concept.names ??= [id, label, ...DATA.synonyms[index]].map(normalizeText);
    const exact = concept.names.findIndex((name) => name === query || name === words.join(" ") || name.replace(" ", "") === query);
    if (exact >= 0) return exact < 2 ? 0 : 1;
    return hasAllWords(concept.names.slice(0, 2).join(" ")) ? 2 : concept.names.some(hasAllWords) ? 3 : -1;
  };
  const ranked = query ? Object.groupBy(concepts, rankMatch) : null;
  matches = ranked && [0, 1, 2, 3].flatMap((rank) => ranked[rank] ?? []);
  matchedItems = new Set(matches?.flatMap(getPath));
}

function search() {
  const method = matches ? "replaceState" : "pushState"; // One history entry per search, not per keystroke.
  setQuery(getById("search").value);
  if (matches) [current, selected] = [root, null];
  saveState(method);
  refresh();
}

// The state is in the URL's fragment, so that Back, Reload and bookmarks restore it.
function saveState(method) {
  const state = { view, group: groups.indexOf(current), concept: selected?.id ?? "", search: getById("search").value };
  history[method](null, "", `#${new URLSearchParams(state)}`);
}

function restoreState() {
  const state = new URLSearchParams(location.hash.slice(1));
  view = Object.hasOwn(VIEWS, state.get("view")) ? state.get("view") : "Map";
  selected = concepts.find(({ id }) => id === state.get("concept")) ?? null;
  current = selected?.parent ?? groups[Number(state.get("group"))] ?? root;
  setQuery(state.get("search") ?? "");
  refresh();
}

const getFileStem = () => (matches ? "matches" : current.label.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80));

function saveMembers() {
  const optionalColumns = [["p_value", "pValue", DATA.pValues], ["entities", "entities", DATA.entities]]
    .filter(([, , values]) => values.length);
  const rows = (matches ?? current.members).map((concept) => {
    const cluster = getPath(concept)[1];
    const extras = optionalColumns.map(([, field]) => concept[field]);
    return [concept.id, concept.label, cluster.number, cluster.label, concept.parent.label, ...extras];
  });
  const header = ["concept_id", "concept_label", "cluster", "cluster_name", "part", ...optionalColumns.map(([name]) => name)];
  downloadBlob(new Blob([formatTsv([header, ...rows])], { type: "text/tab-separated-values" }), `${getFileStem()}.tsv`);
}

function findItemAt({ offsetX, offsetY }) {
  const target = targets.find((box) => contains(box, offsetX, offsetY));
  if (target || view !== "Map") return target?.[4];
  let nearest, minDistance = 12;
  for (const concept of matches ?? concepts) {
    const [x, y] = toScreen(concept), distance = Math.hypot(x - offsetX, y - offsetY);
    if (distance < minDistance) [nearest, minDistance] = [concept, distance];
  }
  return nearest;
}

function showTooltip(event) {
  const item = findItemAt(event), tip = getById("tooltip");
  tip.hidden = !item;
  canvas.style.cursor = item ? "pointer" : "";
  if (!item) return;
  tip.replaceChildren(createElement("b", item.label), createElement("small", formatDetail(item)));
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 4)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

canvas.addEventListener("pointerdown", (event) => {
  drag = { x: event.clientX, y: event.clientY, length: 0 };
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!drag) return showTooltip(event);
  const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
  drag = { x: event.clientX, y: event.clientY, length: drag.length + Math.hypot(right, down) };
  Object.assign(camera, { x: camera.x + right, y: camera.y + down, scroll: camera.scroll - down });
  scheduleDraw();
});
canvas.addEventListener("pointerup", (event) => {
  const item = drag?.length < 4 && findItemAt(event);
  drag = null;
  // A click goes down by one level, towards what is clicked.
  if (item) navigateTo(matches && !item.members ? item : getPath(item).find((step) => !getPath(current).includes(step)));
});
canvas.addEventListener("pointerleave", () => (getById("tooltip").hidden = true));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const factor = Math.max(Math.exp(-event.deltaY / 400), camera.fitted / 50 / camera.scale);
  camera.x = event.offsetX + (camera.x - event.offsetX) * factor;
  camera.y = event.offsetY + (camera.y - event.offsetY) * factor;
  camera.scale *= factor;
  camera.scroll += event.deltaY;
  scheduleDraw();
}, { passive: false });
getById("search").addEventListener("input", search);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && current.parent) navigateTo(current.parent);
});
getById("save-members").addEventListener("click", saveMembers);
getById("save-view").addEventListener("click", () => canvas.toBlob((blob) => downloadBlob(blob, `${getFileStem()}.png`)));
addEventListener("resize", refresh);
addEventListener("popstate", restoreState);
for (const title of Object.keys(VIEWS)) {
  getById("views").append(createButton(title, () => {
    view = title;
    saveState("pushState");
    refresh();
  }));
}
restoreState();
