// What a roofline plot shows, in Flop/Byte and GFlop/s. On the integer roofline, the same fields hold Op/Byte
// and GOp/s. The terminal, SVG and HTML all draw this.
#pragma once

#include <stdbool.h>

#include "model/position.h"
#include "report/subject.h"

// A series has a colour of its own. What is common to all has NO_SERIES.
enum { NO_SERIES = -1 };

struct value_range {
	double low, high;
};

// An own roof is that for the arithmetic of one result in an overlay.
enum line_rank { LINE_ROOF, LINE_PEAK, LINE_OWN_ROOF, LINE_CEILING };

// A sloping line has a `rate` in GB/s, and rises until it `meets` a speed in GFlop/s. A horizontal line has a
// `rate` in GFlop/s, and starts where it `meets` a bandwidth. `meets` is NAN for a line without such an end.
struct chart_line {
	bool slopes;
	double rate, meets;
	enum line_rank rank;
	int series;
	char *name;
};

struct ridge {
	double intensity, gflops;
	int series;
};

// Where a row lies on the chart.
struct dot {
	size_t subject;
	struct table_row row; // all zeros for the intensity given to `rlprof model`
	char *name;
	int series;
	double intensity, gflops;
	struct value_range intensity_range, gflops_range;
	double roof_gflops;    // the roof for its own arithmetic, or NAN
	bool is_of_other_kind; // its arithmetic is not the chart's
	double size;           // its time, as a share of the longest dot's
	bool at_least;         // its intensity is higher than drawn
	bool at_most;          // its intensity may be lower than drawn
	bool is_limit;         // what the roofs allow, and no measurement
	bool major;            // it is long enough to get a label
	bool leads;            // it is, or stands for, the point that reports lead with
	bool superseded;       // an arrow leads from it to a later dot of the same name
};

// Indices of dots.
struct arrow {
	size_t from, to;
};

struct curve {
	const struct sweep_point *points;
	size_t count;
	int series;
};

// It points into the subjects, which must outlive it.
struct chart {
	const struct subjects *subjects;
	enum level level;                // whose bytes the intensities are of
	enum row_kind parts;             // ROW_LINE, or ROW_FUNCTION for functions and regions
	enum arithmetic_kind arithmetic; // never ARITHMETIC_NONE
	struct value_range intensity, gflops;
	int threads; // of the first roofline
	bool one_machine;
	bool has_own_ridges; // of each overlaid result, in place of its machine's

	struct chart_line *lines;
	struct ridge *ridges;
	struct dot *dots; // by subject, the whole first and then the longest parts
	struct arrow *arrows;
	struct curve *curves;
	size_t line_count, ridge_count, dot_count, arrow_count, curve_count;

	// Major dots that have no place on logarithmic axes, for want of flops or of counts.
	struct dot *unplaced;
	size_t unplaced_count;
};

// There must be a subject.
struct chart chart_of(const struct subjects *subjects, enum level level, enum row_kind parts);
void chart_release(struct chart *chart);

// Whether a figure is known and of a size that the axes can take.
bool chart_can_show(double value);

// Where `value` is along a logarithmic axis, from 0 to 1 within it.
double axis_position(struct value_range axis, double value);

// The intensities between which the line is in view. `low` is not below `high` if it never is.
struct value_range chart_line_extent(const struct chart *chart, const struct chart_line *line);
double chart_line_gflops(const struct chart_line *line, double intensity);

// The whole program among its parts is an outline, which must not hide them.
bool chart_dot_frames_others(const struct chart *chart, const struct dot *dot);
// What follows a dot's name: its share of the time, or its speed. The caller frees it, and it may be NULL.
char *chart_dot_detail(const struct chart *chart, const struct dot *dot);
// Why a dot is not drawn, such as "no flops".
const char *chart_why_unplaced(const struct dot *dot);

// For chart.c: the lines, ridges and curves, once the dots are there.
void chart_add_roofs(struct chart *chart);

// Appends to one of a chart's lists.
#define CHART_APPEND(list, count, item) \
	((list) = xreallocarray((list), (count) + 1, sizeof(*(list))), (list)[(count)++] = (item))
