// Choosing a stretch of the timeline, and adding up its steps.
/* global all, state, update, follow, shownSection, linksOf, parentRow, rowOf, markParts, cellValue */

const MOST_CAUSES = 4, LEAST_CAUSE_SHARE = 0.01, LEAST_LONG_SHARE = 0.05;
// In pixels. A shorter drag is a click, which chooses one step.
const LEAST_DRAG = 3;

// Three digits, as words/figure.c gives them.
function figure(value) {
	if (!isFinite(value))
		return "unknown";
	return value === 0 || value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

function stepsOf(timeline) {
	let end = 0;
	return all(".step", timeline).map(bar => {
		const seconds = Number(bar.dataset.seconds), list = json => JSON.parse(json).map(n => n === null ? NaN : n);
		end += seconds;
		return {
			bar, seconds, start: end - seconds, end, amount: Number(bar.dataset.amount),
			bytes: list(bar.dataset.bytes), saved: list(bar.dataset.saved),
		};
	});
}

// A step that the stretch cuts through is taken to be even, as `rlprof report --from --to` takes it.
function sumOfStretch(steps, from, to) {
	// The phases' ends are rounded, which must not bring in a sliver of the next step.
	const leastShare = 0.001;
	const shareOf = step => (Math.min(step.end, to) - Math.max(step.start, from)) / step.seconds;
	const within = steps.filter(step => shareOf(step) > leastShare);
	const sum = valueOf => within.reduce((total, step) => total + shareOf(step) * valueOf(step), 0);
	return {
		from, to, steps: within,
		seconds: sum(step => step.seconds),
		amount: sum(step => step.amount),
		bytes: steps[0].bytes.map((_, level) => sum(step => step.bytes[level])),
		saved: steps[0].saved.map((_, cause) => sum(step => step.saved[cause])),
	};
}

function fillReadout(readout, stretch) {
	const dramBytes = stretch.bytes[stretch.bytes.length - 1];
	const figures = [stretch.seconds, stretch.amount / stretch.seconds / 1e9, dramBytes / stretch.seconds / 1e9];
	readout.querySelector("h3 span").textContent = `${figure(stretch.from)} to ${figure(stretch.to)} s`;
	all("strong", readout).forEach((slot, i) => slot.textContent = figure(figures[i]));

	const shareOf = item => stretch.saved[item.dataset.cause] / stretch.seconds;
	const items = all("li", readout).sort((a, b) => shareOf(b) - shareOf(a));
	items.forEach((item, rank) => {
		item.hidden = rank >= MOST_CAUSES || !(shareOf(item) >= LEAST_CAUSE_SHARE);
		item.querySelector(".bar").style.setProperty("--share", shareOf(item));
		item.querySelector("span").textContent = `${Math.round(100 * shareOf(item))}%`;
	});
	readout.querySelector("ul").append(...items);
}

// A step knows only its longest function. Where kernels take turns, another long one may lead no step at all, and
// is then looked for in the steps that have its bound.
function functionsOf(stretch) {
	const bars = stretch.steps.map(step => step.bar);
	const leaders = new Set(all(".step", stretch.timeline).map(bar => bar.dataset.function));
	const unplaced = all("tbody.function", shownSection("tables")).filter(row =>
		!leaders.has(row.dataset.part) && cellValue(row.rows[0].cells[1]) >= LEAST_LONG_SHARE &&
		bars.some(bar => row.classList.contains(bar.classList[1])));
	return new Set([...bars.map(bar => bar.dataset.function), ...unplaced.map(row => row.dataset.part)]);
}

// With a function go its loops, lines and arrays, and its callers.
function partsOf(stretch) {
	const functions = functionsOf(stretch);
	const ids = new Set([...functions].flatMap(id => [id, ...linksOf(id)]));
	for (const id of [...ids].filter(rowOf))
		for (let caller = parentRow(rowOf(id)); caller; caller = parentRow(caller))
			ids.add(caller.dataset.part);
	// A line links only to its busiest kernel. In Python, the calls tell which other lines use that one too.
	for (const call of all("tbody.call").filter(row => ids.has(row.dataset.part)))
		linksOf(call.dataset.part).filter(id => rowOf(id).matches(".line")).forEach(id => ids.add(id));
	for (const loop of all("tbody.loop").filter(row => functions.has(parentRow(row).dataset.part)))
		ids.add(loop.dataset.part);
	return ids;
}

// Nothing is known of when a region or a node ran, and another result has a timeline of its own.
function fadeOutside(stretch) {
	const ids = stretch && partsOf(stretch), bars = new Set(stretch ? stretch.steps.map(step => step.bar) : []);
	const mayFade = id => rowOf(id) && shownSection("tables").contains(rowOf(id)) &&
		!rowOf(id).matches(".total, .region, .node");
	markParts("faded", id => Boolean(stretch && mayFade(id) && !ids.has(id)));
	for (const bar of all(".step"))
		bar.classList.toggle("faded", Boolean(stretch) && !bars.has(bar));
}

function showStretch(timeline, seconds, stretch) {
	const [from, to] = stretch ? [stretch.from / seconds, stretch.to / seconds] : [0, 1];
	const band = timeline.querySelector("rect"), run = timeline.parentElement;
	band.setAttribute("x", `${100 * from}%`);
	band.setAttribute("width", `${stretch ? 100 * (to - from) : 0}%`);
	all("input", timeline).forEach((slider, end) => {
		slider.value = (end ? to : from) * slider.max;
		slider.setAttribute("aria-valuetext", `${figure((end ? to : from) * seconds)} s`);
	});
	run.querySelector(".readout.whole").hidden = Boolean(stretch);
	run.querySelector(".readout.stretch").hidden = !stretch;
	if (stretch)
		fillReadout(run.querySelector(".readout.stretch"), stretch);
}

function watchDrags(tracks, steps, choose) {
	const seconds = steps[steps.length - 1].end;
	const timeAt = event => {
		const box = tracks.getBoundingClientRect();
		return seconds * Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
	};
	let press = null;
	const isDrag = event => Math.abs(event.clientX - press.clientX) >= LEAST_DRAG;
	tracks.addEventListener("pointerdown", event => {
		press = event;
		tracks.setPointerCapture(event.pointerId);
	});
	tracks.addEventListener("pointermove", event => {
		if (press && isDrag(event))
			choose(Math.min(timeAt(press), timeAt(event)), Math.max(timeAt(press), timeAt(event)));
	});
	tracks.addEventListener("pointerup", event => {
		const step = steps.find(candidate => candidate.end >= timeAt(event));
		if (press && !isDrag(event))
			choose(step.start, step.end);
	});
	tracks.addEventListener("lostpointercapture", () => press = null);
}

// Neither end may pass the other.
function watchSliders([start, end], seconds, choose) {
	const chooseBetween = (from, to) => choose(seconds * from / end.max, seconds * to / end.max);
	start.addEventListener("input", () => chooseBetween(Math.min(start.value, end.value - 1), end.value));
	end.addEventListener("input", () => chooseBetween(start.value, Math.max(end.value, start.valueAsNumber + 1)));
}

for (const timeline of all(".timeline")) {
	const steps = stepsOf(timeline), seconds = steps[steps.length - 1].end;
	const choose = (from, to) => {
		const stretch = {...sumOfStretch(steps, from, to), timeline, arithmetic: timeline.dataset.arithmetic};
		update({stretch: stretch.seconds > 0 && to - from < 0.999 * seconds ? stretch : null});
	};
	watchDrags(timeline.querySelector(".tracks"), steps, choose);
	watchSliders(all("input", timeline), seconds, choose);
	for (const phase of all(".phases button", timeline)) {
		phase.title = phase.textContent.trim();
		phase.addEventListener("click", () => choose(Number(phase.dataset.from), Number(phase.dataset.to)));
	}
	timeline.parentElement.querySelector(".stretch .link").addEventListener("click", () => {
		update({stretch: null});
		timeline.querySelector("input").focus();
	});
	follow(["stretch"], () =>
		showStretch(timeline, seconds, state.stretch && state.stretch.timeline === timeline ? state.stretch : null));
}

follow(["stretch"], () => {
	fadeOutside(state.stretch);
	for (const note of all(".note.stretch"))
		note.hidden = !state.stretch;
});

follow(["result"], () => update({stretch: null}));
