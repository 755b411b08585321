// Tab reaches every control and every row, and one dot of the plot. The arrow keys go on from there.
/* global all, update, goToPart, rowOf, nameOf, cellValue, showTooltip */

const STEPS = {ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity};

// The longest first. The plot has them in the order in which they are drawn.
function dotsOf(plot) {
	const shareOf = dot => cellValue(rowOf(dot.dataset.part).rows[0].cells[1]);
	return all(".dot[data-part]", plot).sort((a, b) => shareOf(b) - shareOf(a));
}

// The controls among which the arrow keys move from this one.
function peersOf(control) {
	if (control.matches(".dot"))
		return dotsOf(control.closest("svg"));
	if (control.matches(".name"))
		return all("tbody:not([hidden]) .name", control.closest("table"));
	return control.matches('[role="tab"]') ? [...control.parentElement.children] : [];
}

function moveFocus(event) {
	const peers = peersOf(event.target);
	if (peers.length === 0)
		return;
	event.preventDefault();
	const next = peers[Math.min(Math.max(peers.indexOf(event.target) + STEPS[event.key], 0), peers.length - 1)];
	next.focus();
	if (next.matches('[role="tab"]'))
		next.click();
}

for (const plot of all(".plot svg"))
	dotsOf(plot).forEach((dot, rank) => {
		dot.tabIndex = rank === 0 ? 0 : -1;
		dot.setAttribute("role", "button");
		dot.setAttribute("aria-label", nameOf(rowOf(dot.dataset.part)));
	});

document.addEventListener("keydown", event => {
	if (event.altKey || event.ctrlKey || event.metaKey)
		return;
	if (event.key in STEPS) {
		moveFocus(event);
	} else if (event.key === "Escape") {
		update({chosen: null, stretch: null});
		showTooltip(null);
	} else if ((event.key === "Enter" || event.key === " ") && event.target.matches(".dot")) {
		event.preventDefault();
		goToPart(event.target.dataset.part);
	}
});
