// Shows the right plot, and draws on it the ceiling of one part and the stretch of the timeline.
/* global all, element, state, follow, shownSection, rowOf, nameOf, resultOf, cellValue */

// In pixels of the plot.
const RING_GAP = 4, NO_DOT_RADIUS = 3, ROOF_REACH = 30, LEAST_ARROW = 6;

function shownFigures() {
	return all(".plot figure:not([hidden])");
}

// Tabs that have no dots of their own leave the plot as it is.
function kindOfDots() {
	if (state.tab === "arrays" || state.tab === "run")
		return shownFigures()[0].dataset.dots;
	return state.tab === "lines" && document.querySelector('[data-dots="lines"]') ? "lines" : "functions";
}

follow(["level", "tab"], () => {
	const dots = kindOfDots();
	for (const plot of all(".plot figure"))
		plot.hidden = Number(plot.dataset.level) !== state.level || plot.dataset.dots !== dots;
});

// An axis is its lowest and highest value, and their pixels. What lies beyond it lands on the frame.
function pixelOn(axis, value) {
	const [low, high, start, end] = JSON.parse(axis);
	const along = Math.log(value / low) / Math.log(high / low);
	return start + (end - start) * Math.min(Math.max(along, 0), 1);
}

function centreOn(plot, intensity, rate) {
	return {x: pixelOn(plot.dataset.across, intensity), y: pixelOn(plot.dataset.up, rate)};
}

function hasPlaceOn(plot, arithmetic, intensity, rate) {
	return arithmetic === plot.dataset.arithmetic && intensity > 0 && rate >= JSON.parse(plot.dataset.up)[0];
}

function draw(layer, tag, attributes) {
	const shape = document.createElementNS(layer.namespaceURI, tag);
	for (const [name, value] of Object.entries(attributes))
		shape.setAttribute(name, value);
	layer.append(shape);
	return shape;
}

function newLayer(plot, name) {
	all(`.${name}`, plot).forEach(old => old.remove());
	return draw(plot.querySelector("svg"), "g", {class: name});
}

// A level's own roof slopes in its plot. Any other is horizontal there.
function drawRoof(plot, layer, row, centre) {
	const y = pixelOn(plot.dataset.up, Number(row.dataset.roof));
	const [, , left, right] = JSON.parse(plot.dataset.across);
	const pixelsForADoubling = axis => {
		const [low] = JSON.parse(axis);
		return pixelOn(axis, 2 * low) - pixelOn(axis, low);
	};
	const slopes = row.dataset.limiter === plot.dataset.level;
	const slope = slopes ? pixelsForADoubling(plot.dataset.up) / pixelsForADoubling(plot.dataset.across) : 0;
	const ends = [Math.max(centre.x - ROOF_REACH, left), Math.min(centre.x + ROOF_REACH, right)];
	draw(layer, "path", {class: "roof-line", d: `M${ends.map(x => `${x} ${y + slope * (x - centre.x)}`).join("L")}`});
	if (y < centre.y - centre.radius)
		draw(layer, "path", {class: "gap-line", d: `M${centre.x} ${centre.y - centre.radius}V${y}`});
}

// An arrow, up to the speed that the part would have without the cause that holds it down.
function drawLift(plot, layer, row, centre) {
	const y = pixelOn(plot.dataset.up, Number(row.dataset.lifted)), start = centre.y - centre.radius;
	if (y < start - LEAST_ARROW)
		draw(layer, "path", {class: "lift-line", d: `M${centre.x} ${start}V${y}m-5 5l5 -5l5 5`});
}

// The ring around a part. Null if the part is not on this roofline.
// A part without a dot, such as a loop, still gets a ring where its figures lie.
function ringOf(plot, row) {
	const dot = plot.querySelector(`.dot[data-part="${row.dataset.part}"]`), cell = row.querySelector(".intensity");
	if (dot) {
		const [x, y, radius] = JSON.parse(dot.dataset.disc);
		return {x, y, radius: radius + RING_GAP};
	}
	const rate = Number(row.dataset.rate);
	return cell && hasPlaceOn(plot, row.dataset.arithmetic, cellValue(cell), rate)
		? {...centreOn(plot, cellValue(cell), rate), radius: NO_DOT_RADIUS + RING_GAP} : null;
}

function drawCeiling(plot, row) {
	const layer = newLayer(plot, "ceiling"), centre = row && ringOf(plot, row);
	if (!centre)
		return;
	// Under the dots, and so under all labels.
	plot.querySelector("svg").insertBefore(layer, plot.querySelector(".dot"));
	draw(layer, "circle", {class: "ring", cx: centre.x, cy: centre.y, r: centre.radius});
	if (row.dataset.roof)
		drawRoof(plot, layer, row, centre);
	if (row.dataset.lifted)
		drawLift(plot, layer, row, centre);
}

// The part that is pointed at, or else the one that is chosen, or else the longest in the open tab.
function rowWithCeiling() {
	const tables = shownSection("tables"), hasRoof = row => row && row.querySelector(".roof");
	const longest = ['[role="tabpanel"]:not([hidden]) [data-longest]', "[data-longest]", ".total"];
	return [rowOf(state.pointed), rowOf(state.chosen), ...longest.map(selector => tables.querySelector(selector))]
		.find(hasRoof);
}

function captionOf(row) {
	const result = document.querySelector(`#results [value="${resultOf(row)}"] + span`);
	const caption = [element("b", result ? `${nameOf(row)} in ${result.textContent}` : nameOf(row))];
	for (const sentence of all(".roof, .lift", row)) {
		const copy = element("span", sentence.textContent, sentence.className);
		copy.classList.toggle("drawn", shownFigures().some(plot => plot.querySelector(`.${sentence.className}-line`)));
		caption.push(" ", copy);
	}
	return caption;
}

for (const table of all(".points")) {
	const longest = table.querySelector("tbody:not(.total)");
	if (longest)
		longest.dataset.longest = "";
}

follow(["result", "level", "tab", "pointed", "chosen"], () => {
	const row = rowWithCeiling();
	for (const plot of shownFigures())
		drawCeiling(plot, row);
	document.getElementById("ceiling").replaceChildren(...row ? captionOf(row) : []);
});

// A small dot for each step, and a diamond for their sum.
function drawStretch(plot, layer, stretch) {
	const centreOfWork = work => {
		const intensity = work.amount / work.bytes[state.level], rate = work.amount / work.seconds / 1e9;
		return hasPlaceOn(plot, stretch.arithmetic, intensity, rate) ? centreOn(plot, intensity, rate) : null;
	};
	for (const centre of stretch.steps.map(centreOfWork).filter(Boolean))
		draw(layer, "circle", {class: "trail", cx: centre.x, cy: centre.y, r: 2.5});
	const sum = centreOfWork(stretch);
	if (sum)
		draw(layer, "path", {class: "sum", d: `M${sum.x} ${sum.y - 9}l9 9l-9 9l-9 -9z`});
}

follow(["level", "tab", "stretch"], () => {
	for (const plot of shownFigures()) {
		const layer = newLayer(plot, "stretch");
		if (state.stretch)
			drawStretch(plot, layer, state.stretch);
	}
});
