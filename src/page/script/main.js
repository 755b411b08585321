// Turns what the reader does into changes of the state, and sets the first one.
/* global state, update, goToPart, sortByHeading, toggleFold, openTabOf, showTooltip */

function point(event) {
	const part = event.target.closest("[data-target], [data-part]");
	update({pointed: part && (part.dataset.target || part.dataset.part)});
	showTooltip(event.target.closest(".dot[data-part]"));
}

function toggleRow(row) {
	// Dragging across a name to copy it is no click.
	if (getSelection().isCollapsed)
		update({chosen: state.chosen === row.dataset.part ? null : row.dataset.part});
}

// The first that matches has the click.
const clicks = [
	["[data-target]", link => goToPart(link.dataset.target)],
	[".dot[data-part]", dot => goToPart(dot.dataset.part)],
	[".fold", toggleFold],
	["tbody > tr:not(.details)", line => toggleRow(line.parentElement)],
	["thead button", button => sortByHeading(button.parentElement)],
	['[role="tab"]', tab => update({tab: tab.dataset.tab})],
	["#theme", () => document.documentElement.classList.toggle("dark")],
];

document.addEventListener("click", event => {
	const match = clicks.find(([selector]) => event.target.closest(selector));
	if (match)
		match[1](event.target.closest(match[0]));
});

document.addEventListener("change", event => {
	const value = Number(event.target.value);
	if (event.target.name === "level")
		update({level: value});
	else if (event.target.name === "result")
		update({result: value, tab: openTabOf(value), chosen: null});
});

document.addEventListener("pointerover", point);
document.addEventListener("focusin", point);
document.addEventListener("scroll", () => showTooltip(document.querySelector(".dot:focus-visible")));

const prefersDark = matchMedia("screen and (prefers-color-scheme: dark)");
document.documentElement.classList.toggle("dark", prefersDark.matches);
prefersDark.addEventListener("change", () => document.documentElement.classList.toggle("dark", prefersDark.matches));

const firstResult = Number(document.querySelector(".tables:not([hidden])").dataset.result);
update({
	result: firstResult,
	tab: openTabOf(firstResult),
	level: Number(document.querySelector("#levels :checked").value),
});
