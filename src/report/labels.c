#include "report/labels.h"

#include <math.h>

#include "util/util.h"

enum { DIRECTIONS = 16, RINGS = 9, RING_SPACING = 13, LINE_STEP = 8, GAP = 5, CLEAR_GAP = 14, FAR_GAP = 20 };

// What a pixel away from the best place costs, in the units of `enum clutter`.
static const double line_slide_cost = 0.1, leader_cost = 3, stacking_cost = 120, doubt_cost = 300;

// Crossing a roof costs less than this, and lying along one or over a dot costs more.
static const double crowded_cost = 24 * CLUTTER_ROOF;

// From a line to its label, in pixels downwards.
static const struct {
	double gap, cost;
} offsets[] = {{-4, 0}, {4, 30}, {-9, 60}, {9, 90}, {-FAR_GAP, 600}, {FAR_GAP, 600}};

// Text is anchored at the end nearest to what it names, since the font may be narrower than was thought.
static void draw(struct canvas *canvas, struct placement placement, double anchor, const struct label *label)
{
	placement.start = pixel_toward(placement.start, placement.angle, anchor * label_width(label));
	canvas_label(canvas, placement, anchor, label);
}

static bool place_along(struct canvas *canvas, struct pixel from, struct pixel to, enum line_end wanted,
			const struct label *label, double most)
{
	double angle = pixel_angle(from, to), slack = pixel_distance(from, to) - label_width(label) - 2 * GAP;
	struct placement best = {0};
	double least = most;
	for (int slide = GAP; slide <= fmax(slack, GAP); slide += LINE_STEP) {
		struct pixel on_line =
			pixel_toward(from, angle, GAP + (wanted == LINE_START ? slide : slack - slide));
		for (size_t i = 0; i < ARRAY_LENGTH(offsets); i++) {
			// So far from a horizontal line, the label would seem to name the next line.
			if (angle == 0 && fabs(offsets[i].gap) == FAR_GAP)
				continue;
			double offset = offsets[i].gap + copysign(label->size / 2, offsets[i].gap);
			struct placement placement = {pixel_toward(on_line, angle + M_PI_2, offset), angle};
			double cost = canvas_cost_of_label(canvas, placement, label) +
				      line_slide_cost * slide + offsets[i].cost;
			if (cost < least) {
				least = cost;
				best = placement;
			}
		}
	}
	if (least < most)
		draw(canvas, best, wanted == LINE_END, label);
	return least < most;
}

void label_line(struct canvas *canvas, struct pixel from, struct pixel to, enum line_end wanted,
		const struct label *label)
{
	place_along(canvas, from, to, wanted, label, INFINITY);
}

bool label_line_if_clear(struct canvas *canvas, struct pixel from, struct pixel to, enum line_end wanted,
			 const struct label *label)
{
	return place_along(canvas, from, to, wanted, label, crowded_cost);
}

struct candidate {
	struct placement placement;
	double anchor;
	bool has_leader;
	struct pixel leader_from, leader_to;
	double cost;
};

static struct candidate candidate_at(const struct canvas *canvas, struct pixel centre, double radius,
				     double angle, int ring, const struct label *label)
{
	double distance = radius + GAP + ring * RING_SPACING;
	struct pixel near = pixel_toward(centre, angle, distance);
	double anchor = cos(angle) > 0.2 ? 0 : cos(angle) < -0.2 ? 1 : 0.5;
	struct candidate candidate = {
		.placement = {{near.x - anchor * label_width(label), near.y + sin(angle) * label->size / 2},
			      0},
		.anchor = anchor,
		.has_leader = ring > 0,
		.leader_from = pixel_toward(centre, angle, radius + 1),
		.leader_to = pixel_toward(centre, angle, distance - 3)};
	// Level with its marker, a label is the easiest to match to it.
	candidate.cost = canvas_cost_of_label(canvas, candidate.placement, label) +
			 leader_cost * ring * RING_SPACING + 8 * fabs(sin(angle)) + 2 * anchor;
	// Right against another label, it is hard to tell which belongs to what.
	for (int side = -1; side <= 1; side += 2) {
		struct placement beside = {
			pixel_toward(candidate.placement.start, M_PI_2, side * label->size / 2), 0};
		candidate.cost += isinf(canvas_cost_of_label(canvas, beside, label)) ? stacking_cost : 0;
	}
	if (candidate.has_leader)
		candidate.cost += canvas_cost_of_line(canvas, candidate.leader_from, candidate.leader_to) / 2;
	return candidate;
}

static double gap_to(struct disc marker, struct pixel start, const struct label *label)
{
	double across = fmax(start.x - marker.centre.x, marker.centre.x - start.x - label_width(label));
	double down = fabs(start.y - marker.centre.y) - label->size / 2;
	return hypot(fmax(across, 0), fmax(down, 0)) - marker.radius;
}

// Near another marker, a label may be taken for that one's, above all if no line leads from it.
static double cost_of_doubt(const struct discs *markers, size_t index, const struct candidate *candidate,
			    const struct label *label)
{
	for (size_t i = 0; i < markers->count; i++)
		if (i != index && gap_to(markers->items[i], candidate->placement.start, label) < CLEAR_GAP)
			return candidate->has_leader ? doubt_cost / 4 : doubt_cost;
	return 0;
}

bool label_marker(struct canvas *canvas, const struct discs *markers, size_t index, const struct label *label)
{
	struct disc marker = markers->items[index];
	struct candidate best = {.cost = INFINITY};
	for (int ring = 0; ring < RINGS && best.cost > leader_cost * ring * RING_SPACING; ring++) {
		for (int direction = 0; direction < DIRECTIONS; direction++) {
			struct candidate candidate =
				candidate_at(canvas, marker.centre, marker.radius,
					     2 * M_PI * direction / DIRECTIONS, ring, label);
			candidate.cost += cost_of_doubt(markers, index, &candidate, label);
			if (candidate.cost < best.cost)
				best = candidate;
		}
	}
	if (isinf(best.cost))
		return false;
	if (best.has_leader)
		canvas_line(canvas, best.leader_from, best.leader_to,
			    (struct stroke){label->colour, 0.7, NULL, CLUTTER_DOT});
	draw(canvas, best.placement, best.anchor, label);
	return true;
}
