// Each table's rows wait in the page as JSON, and only one page of them is ever drawn. All text goes in as text nodes.
"use strict";

const fold = (text) => text.toLowerCase().replaceAll("’", "'");
const count = (number) => number.toLocaleString("en-US");
const collator = new Intl.Collator("en");

function marked(sentence, spans) {
  const characters = Array.from(sentence); // spans count code points, which string indices do not
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans) {
    const mark = document.createElement("mark");
    mark.textContent = characters.slice(start, end).join("");
    pieces.push(characters.slice(done, start).join(""), mark);
    done = end;
  }
  return [...pieces, characters.slice(done).join("")];
}

function rowsOf(columns) {
  const rows = columns.word.map(() => ({}));
  for (const [name, values] of Object.entries(columns)) values.forEach((value, place) => (rows[place][name] = value));
  return rows;
}

function setUpTable(section) {
  const find = (selector) => section.querySelector(selector);
  const rows = rowsOf(JSON.parse(find("script").textContent));
  const headers = [...section.querySelectorAll("th")];
  const selects = [...section.querySelectorAll("select")];
  const pageSize = Number(section.dataset.pageSize);
  for (const row of rows) row.searched = fold([row.word, row.sense, row.sentence, row.problem].join("\n"));
  let matches = rows;
  let first = 0;

  function draw() {
    const page = matches.slice(first, first + pageSize);
    const body = find("tbody");
    body.replaceChildren();
    for (const row of page) {
      const line = body.insertRow();
      line.classList.toggle("rejected", row.status === "rejected");
      for (const header of headers) {
        const { column, digits } = header.dataset;
        const value = row[column];
        const cell = line.insertCell();
        cell.className = header.className;
        if (column === "sentence") cell.append(...marked(value, row.spans));
        else cell.textContent = digits && value !== null ? value.toFixed(digits) : value;
      }
    }
    const last = first + page.length;
    find("output").value = last ? `${count(first + 1)}–${count(last)} of ${count(matches.length)}` : "No match";
    find(".previous").disabled = first === 0;
    find(".next").disabled = last === matches.length;
  }

  function filter() {
    const query = fold(find("input").value.trim());
    const chosen = selects.filter((select) => select.value).map((select) => [select.name, select.value]);
    matches = rows.filter((row) => row.searched.includes(query) && chosen.every(([name, value]) => row[name] === value));
    if (query && !find("[aria-sort]")) {
      const isEntry = (row) => fold(row.word) === query; // "art" comes before "party"
      matches = [...matches.filter(isEntry), ...matches.filter((row) => !isEntry(row))];
    }
    first = 0;
    draw();
  }

  function sort(header) {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const { column, digits } = header.dataset;
    const compare = digits ? (a, b) => a - b : collator.compare;
    rows.sort(({ [column]: a }, { [column]: b }) =>
      a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b),
    );
    filter();
  }

  function turn(pages) {
    first += pages * pageSize;
    draw();
  }

  for (const control of [find("input"), ...selects]) control.addEventListener("input", filter);
  for (const header of headers) header.addEventListener("click", () => sort(header));
  find(".previous").addEventListener("click", () => turn(-1));
  find(".next").addEventListener("click", () => turn(1));
  filter();
}

document.querySelectorAll("[data-page-size]").forEach(setUpTable);
