// What all the scripts use. They are joined into one, in the order of assets.S, and each names what it takes
// from the others. The user's names and source are only ever copied as text.
/* exported all, element, state, update, follow, shownSection */
"use strict";

// What the reader has chosen. All else on the page follows from it.
const state = {
	result: null,  // the index of the result whose overview and tables are shown
	level: null,   // the index of the memory level
	tab: null,     // the name of the open tab
	pointed: null, // the id of the part under the pointer, or with the focus
	chosen: null,  // the id of the part whose row is open
	stretch: null, // of the timeline, as sumOfStretch() gives it
};

const followers = [];

// Has `redraw` called after any of these keys of the state changes.
function follow(keys, redraw) {
	followers.push({keys, redraw});
}

function update(changes) {
	const changed = Object.keys(changes).filter(key => changes[key] !== state[key]);
	Object.assign(state, changes);
	for (const {keys, redraw} of followers)
		if (keys.some(key => changed.includes(key)))
			redraw();
}

function all(selector, within = document) {
	return [...within.querySelectorAll(selector)];
}

function element(tag, text, className = "") {
	return Object.assign(document.createElement(tag), {textContent: text, className});
}

function shownSection(className) {
	return document.querySelector(`.${className}[data-result="${state.result}"]`);
}
