// The figures of a dot's row, beside the dot.
/* global element, rowOf, nameOf, resultOf */
/* exported showTooltip */

const TOOLTIP_GAP = 12;
const tooltip = document.getElementById("tooltip");

function fillTooltip(row) {
	const list = document.createElement("dl"), headings = row.closest("table").tHead.rows[0].cells;
	const result = document.querySelector(`#results [value="${resultOf(row)}"] + span`);
	if (result)
		list.append(element("dt", "Result"), element("dd", result.textContent));
	for (const cell of [...row.rows[0].cells].slice(1)) {
		const text = [...cell.childNodes].map(piece => piece.textContent.trim()).filter(Boolean).join(", ");
		if (text)
			list.append(element("dt", headings[cell.cellIndex].textContent), element("dd", text));
	}
	const remark = row.querySelector("th small");
	tooltip.replaceChildren(element("b", nameOf(row)), element("small", remark ? remark.textContent : ""), list);
}

// It goes below the dot, since the dot's ceiling is drawn above.
function placeTooltip(dot) {
	const box = dot.getBoundingClientRect(), screen = document.documentElement;
	const within = (wanted, most) => `${Math.max(Math.min(wanted, most - TOOLTIP_GAP), 0)}px`;
	tooltip.style.left = "0";
	tooltip.style.top = within(box.bottom + TOOLTIP_GAP, screen.clientHeight - tooltip.offsetHeight);
	tooltip.style.left = within(box.right + TOOLTIP_GAP, screen.clientWidth - tooltip.offsetWidth);
}

// Without a dot, it is hidden.
function showTooltip(dot) {
	const row = dot && rowOf(dot.dataset.part);
	tooltip.hidden = !row;
	if (!row)
		return;
	fillTooltip(row);
	placeTooltip(dot);
}
