// The tabs and their tables: sorting, folding the call tree, and opening a row.
/* global all, element, state, update, follow, shownSection, rowOf, nameOf, resultOf, linksOf, parentRow, depthOf */
/* exported sortByHeading, toggleFold, goToPart, cellValue, openTabOf */

// A call that takes less of the run starts folded.
const LEAST_UNFOLDED_SHARE = 0.1;
const MOST_RELATED_PARTS = 12;
const collator = new Intl.Collator(undefined, {numeric: true});

// The value and the text of a cell that depends on the memory level.
function atLevel(cell) {
	return JSON.parse(cell.dataset.levels)[state.level];
}

// Null if it is unknown.
function cellValue(cell) {
	if (cell.dataset.levels)
		return atLevel(cell)[0];
	if (cell.dataset.value)
		return Number(cell.dataset.value);
	return cell.matches("th, .limit") && cell.textContent ? cell.textContent : null;
}

// Loops stay with their function, and what is unknown goes last either way.
function sortTable(heading) {
	const table = heading.closest("table"), sign = heading.getAttribute("aria-sort") === "ascending" ? 1 : -1;
	const groups = [];
	for (const row of all("tbody:not(.total)", table)) {
		if (depthOf(row) === 0)
			groups.push({key: cellValue(row.rows[0].cells[heading.cellIndex]), rows: []});
		groups[groups.length - 1].rows.push(row);
	}
	groups.sort((a, b) => {
		if (a.key === null || b.key === null)
			return (a.key === null) - (b.key === null);
		return sign * (typeof a.key === "number" ? a.key - b.key : collator.compare(a.key, b.key));
	});
	table.append(...groups.flatMap(group => group.rows));
}

function sortByHeading(heading) {
	const order = heading.getAttribute("aria-sort");
	const hasWords = heading.matches(":first-child, .points th:last-child");
	for (const other of heading.parentElement.cells)
		other.removeAttribute("aria-sort");
	heading.setAttribute("aria-sort", (order ? order === "descending" : hasWords) ? "ascending" : "descending");
	sortTable(heading);
}

follow(["level"], () => {
	const name = document.querySelector(`#levels [value="${state.level}"] + span`).textContent;
	if (all(".level-name").every(label => label.textContent === name))
		return;
	for (const label of all(".level-name"))
		label.textContent = name;
	for (const cell of all("[data-levels]"))
		cell.textContent = atLevel(cell)[1];
	all("[aria-sort]").forEach(sortTable);
});

function hideFoldedCalls(table) {
	let foldedDepth = Infinity;
	for (const row of table.tBodies) {
		row.hidden = depthOf(row) > foldedDepth;
		if (!row.hidden)
			foldedDepth = row.querySelector('.fold[aria-expanded="false"]') ? depthOf(row) : Infinity;
	}
}

function toggleFold(button) {
	button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") === "false");
	hideFoldedCalls(button.closest("table"));
}

function unfoldCallersOf(row) {
	for (let caller = parentRow(row); caller; caller = parentRow(caller))
		caller.querySelector(".fold").setAttribute("aria-expanded", true);
	hideFoldedCalls(row.closest("table"));
}

for (const table of all(".calls")) {
	for (const button of all(".fold", table))
		button.setAttribute("aria-expanded", cellValue(button.closest("tr").cells[1]) >= LEAST_UNFOLDED_SHARE);
	hideFoldedCalls(table);
}

// The tab that is open in a result's tables. A machine has none.
function openTabOf(result) {
	const tab = document.querySelector(`[data-result="${result}"] [aria-selected="true"]`);
	return tab && tab.dataset.tab;
}

follow(["result", "tab"], () => {
	for (const section of all("[data-result]"))
		section.hidden = Number(section.dataset.result) !== state.result;
	for (const choice of all("#results input"))
		choice.checked = Number(choice.value) === state.result;
	for (const tab of all('[role="tab"]', shownSection("tables")))
		tab.setAttribute("aria-selected", tab.dataset.tab === state.tab);
	for (const panel of all('[role="tabpanel"]', shownSection("tables")))
		panel.hidden = panel.dataset.tab !== state.tab;
});

// Loops and calls are told apart by the function that they are in.
function linkTo(row) {
	const kind = row.classList[0], parent = parentRow(row);
	const words = !parent ? [kind, nameOf(row)]
		: kind === "call" ? ["called by", nameOf(parent)] : [nameOf(parent), nameOf(row)];
	const link = element("button", words[1], "link"), labelled = element("span", `${words[0]} `);
	link.dataset.target = row.dataset.part;
	labelled.append(link);
	return labelled;
}

follow(["chosen"], () => {
	const row = rowOf(state.chosen), related = linksOf(state.chosen).slice(0, MOST_RELATED_PARTS);
	if (!row || related.length === 0 || row.querySelector(".related"))
		return;
	const list = element("p", "See also:", "related");
	list.append(...related.map(id => linkTo(rowOf(id))));
	row.querySelector(".details td").append(list);
});

// Opens the part's row, wherever it is, and brings it into view.
function goToPart(id) {
	const row = rowOf(id);
	update({result: resultOf(row), tab: row.closest("[data-tab]").dataset.tab, chosen: id});
	if (row.matches(".call"))
		unfoldCallersOf(row);
	row.querySelector(".name").focus({preventScroll: true});
	row.scrollIntoView({block: "nearest"});
}
