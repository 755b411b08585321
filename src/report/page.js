// A dot and its rows share a data-part. Names are only ever copied as text.
"use strict";

const root = document.documentElement;
const tooltip = document.getElementById("tooltip");

function element(tag, text) {
	const made = document.createElement(tag);
	made.textContent = text;
	return made;
}

function markPart(part, className) {
	for (const marked of document.querySelectorAll(`.${className}`))
		marked.classList.remove(className);
	for (const linked of part ? document.querySelectorAll(`[data-part="${part}"]`) : [])
		linked.classList.add(className);
}

function rowOf(dot) {
	return document.querySelector(`tr[data-part="${dot.dataset.part}"]`);
}

function fillTooltip(row) {
	const list = document.createElement("dl");
	const headings = row.closest("table").tHead.rows[0].cells;
	for (const cell of [...row.cells].slice(1)) {
		const level = cell.dataset.level;
		if (cell.textContent && (!level || level === root.dataset.shown))
			list.append(element("dt", headings[cell.cellIndex].textContent), element("dd", cell.textContent));
	}
	for (const loop of [...row.parentElement.querySelectorAll(".loop")].slice(0, 3))
		list.append(element("dt", "Loop"),
			element("dd", `${loop.querySelector(".place").textContent}, ${loop.cells[1].textContent}`));
	tooltip.replaceChildren(element("b", row.cells[0].textContent), list);
}

function showTooltip(dot) {
	const row = dot && rowOf(dot);
	tooltip.hidden = !row;
	if (!row)
		return;
	fillTooltip(row);
	tooltip.style.left = "0";
	const box = dot.getBoundingClientRect(), gap = 10;
	const fitsRight = box.right + gap + tooltip.offsetWidth < root.clientWidth;
	tooltip.style.left = `${fitsRight ? box.right + gap : Math.max(box.left - gap - tooltip.offsetWidth, 0)}px`;
	tooltip.style.top = `${Math.max(Math.min(box.top, root.clientHeight - tooltip.offsetHeight - gap), 0)}px`;
}

function sortKey(cell) {
	if (cell.dataset.value === undefined)
		return cell.textContent || null;
	return cell.dataset.value === "" ? null : Number(cell.dataset.value);
}

// Each body is a part with its loops. What is unknown goes last, either way.
function sortBy(heading) {
	const table = heading.closest("table"), order = heading.getAttribute("aria-sort");
	const ascending = order ? order === "descending" : heading.classList.contains("words");
	for (const other of heading.parentElement.cells)
		other.removeAttribute("aria-sort");
	heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

	const words = new Intl.Collator(undefined, {numeric: true});
	const bodies = [...table.tBodies].map(body => ({body, key: sortKey(body.rows[0].cells[heading.cellIndex])}));
	bodies.sort((a, b) => {
		if (a.key === null || b.key === null)
			return (a.key === null) - (b.key === null);
		const difference = typeof a.key === "number" ? a.key - b.key : words.compare(a.key, b.key);
		return ascending ? difference : -difference;
	});
	table.append(...bodies.map(sorted => sorted.body));
}

document.addEventListener("pointerover", event => {
	markPart(event.target.closest("[data-part]")?.dataset.part, "pointed");
	showTooltip(event.target.closest(".dot[data-part]"));
});

document.addEventListener("click", event => {
	const heading = event.target.closest("thead th"), linked = event.target.closest("[data-part]");
	if (heading)
		sortBy(heading);
	if (linked)
		markPart(linked.classList.contains("chosen") ? null : linked.dataset.part, "chosen");
	if (linked?.matches(".dot"))
		rowOf(linked)?.scrollIntoView({block: "nearest"});
});

document.addEventListener("scroll", () => showTooltip(null));
document.querySelector("fieldset").addEventListener("change", event => root.dataset.shown = event.target.value);
document.getElementById("theme").addEventListener("click", () => root.classList.toggle("dark"));

const prefersDark = matchMedia("screen and (prefers-color-scheme: dark)");
root.classList.toggle("dark", prefersDark.matches);
prefersDark.addEventListener("change", () => root.classList.toggle("dark", prefersDark.matches));
