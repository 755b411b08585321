// The parts of the run and the links between them. A part has a row, and may have a dot in each plot.
/* global all, state, follow */
/* exported rowOf, nameOf, resultOf, linksOf, parentRow, depthOf, markParts */

const rows = new Map(all("tbody[data-part]").map(row => [row.dataset.part, row]));
const links = new Map([...rows.keys()].map(id => [id, new Set()]));

for (const [id, row] of rows) {
	for (const other of (row.dataset.links || "").split(" ").filter(linked => rows.has(linked))) {
		links.get(id).add(other);
		links.get(other).add(id);
	}
}

function rowOf(id) {
	return rows.get(id);
}

function linksOf(id) {
	return [...links.get(id) || []];
}

function nameOf(row) {
	return row.querySelector(".name").textContent;
}

function resultOf(row) {
	return Number(row.closest("[data-result]").dataset.result);
}

function depthOf(row) {
	return Number(row.dataset.depth || 0);
}

// The function of a loop, or the caller of a call. At the top, there is none.
function parentRow(row) {
	let parent = depthOf(row) > 0 ? row : null;
	while (parent && depthOf(parent) >= depthOf(row))
		parent = parent.previousElementSibling;
	return parent;
}

// Gives the class to the rows, dots and steps whose ids pass the test, and takes it from the others.
function markParts(className, isMarked, selector = "[data-part]") {
	for (const part of all(selector))
		part.classList.toggle(className, isMarked(part.dataset.part || part.dataset.function));
}

follow(["pointed"], () => {
	const lit = new Set(state.pointed ? [state.pointed, ...linksOf(state.pointed)] : []);
	markParts("pointed", id => lit.has(id), "[data-part], .step");
});

follow(["chosen"], () => markParts("chosen", id => id === state.chosen));
