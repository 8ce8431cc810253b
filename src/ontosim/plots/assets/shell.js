"use strict";
const DATA = JSON.parse(document.getElementById("data").textContent);
const getById = (id) => document.getElementById(id);
const formatCount = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// User text enters the DOM only through textContent, so it is never parsed as markup.
function createElement(tag, text = "", ...children) {
  const node = document.createElement(tag);
  node.textContent = text;
  node.append(...children);
  return node;
}

function createButton(text, action, ...children) {
  const node = createElement("button", text, ...children);
  node.addEventListener("click", action);
  return node;
}

// Quote cells as needed, and prevent spreadsheet formula injection.
function formatTsv(rows) {
  const escapeCell = (text) => {
    const escaped = /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
    return /["\t\n\r]/.test(escaped) ? `"${escaped.replaceAll('"', '""')}"` : escaped;
  };
  return rows.map((row) => `${row.map(String).map(escapeCell).join("\t")}\n`).join("");
}

function downloadBlob(blob, fileName) {
  Object.assign(createElement("a"), { href: URL.createObjectURL(blob), download: fileName }).click();
}
