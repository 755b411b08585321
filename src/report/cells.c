#include "report/cells.h"

#include <math.h>
#include <stdio.h>

#include "model/bottlenecks.h"
#include "words/cause_text.h"
#include "words/units.h"

struct cell cell_of(struct figure (*format)(double), double value)
{
	return (struct cell){value, isfinite(value) ? format(value) : (struct figure){""}};
}

enum arithmetic_kind row_arithmetic(const struct table_row *row)
{
	enum arithmetic_kind own = arithmetic_of(&row->point->counts);
	// Code that is mostly in the kernel or waiting is not worth units of its own.
	bool follows_table = own == ARITHMETIC_NONE || row->point->bound == BOUND_NEITHER;
	return follows_table ? arithmetic_of(&row->result->total.counts) : own;
}

const char *row_own_unit(const struct table_row *row)
{
	enum arithmetic_kind kind = row_arithmetic(row);
	return kind == arithmetic_of(&row->result->total.counts) ? NULL : units_of(kind).rate;
}

struct cell cell_rate(const struct table_row *row)
{
	return cell_of(figure_in_table, position_on(row->point, row_arithmetic(row)).rate);
}

struct cell cell_rate_with_unit(const struct table_row *row)
{
	struct cell cell = cell_rate(row);
	if (row_own_unit(row) && isfinite(cell.value))
		cell.text = figure_printf("%s %s", cell.text.text, row_own_unit(row));
	return cell;
}

double intensity_at_level(const struct point *point, enum arithmetic_kind kind, enum level level)
{
	struct position position = position_on(point, kind);
	if (level == LEVEL_DRAM || kind == ARITHMETIC_NONE)
		return position.intensity;
	return position.rate == 0 ? 0 : position.rate / point->resources[level].rate;
}

struct cell cell_intensity(const struct table_row *row, enum level level)
{
	enum arithmetic_kind kind = row_arithmetic(row);
	struct position position = position_on(row->point, kind);
	double intensity = intensity_at_level(row->point, kind, level);
	bool is_dram = level == LEVEL_DRAM;
	return (struct cell){intensity, figure_intensity(intensity, is_dram && position.at_least,
							 is_dram && position.at_most)};
}

struct cell cell_bandwidth(const struct table_row *row, enum level level)
{
	return cell_of(figure_bandwidth, row->point->resources[level].rate);
}

struct cell cell_bytes(const struct table_row *row, enum level level)
{
	return cell_of(figure_bytes, counts_bytes(&row->point->counts, level));
}

const char *row_bound(const struct table_row *row)
{
	if (row->point->bound == BOUND_UNKNOWN)
		return "";
	enum cause cause = leading_cause(row->point);
	bool is_in_kernel = cause == CAUSE_PAGE_FAULTS || cause == CAUSE_SYSTEM_CALLS;
	return is_in_kernel ? "kernel" : point_bound_names[row->point->bound];
}

struct figure row_bound_in_full(const struct table_row *row)
{
	const struct point *point = row->point;
	const char *doubt = point->bound != BOUND_UNKNOWN && point_is_in_doubt(point) ? ", uncertain" : "";
	if (point->bound == BOUND_MEMORY && !point_is_judged_by_model(point) && point->limiter >= 0 &&
	    point->limiter < RESOURCE_FP)
		return figure_printf("memory (%s)%s", level_titles[point->limiter], doubt);
	return figure_printf("%s%s", row_bound(row), doubt);
}

struct figure row_cause(const struct table_row *row)
{
	const struct point *point = row->point;
	struct cause_list causes = believed_causes(point);
	if (!model_overshoots(point) && has_tied_limits(point))
		return (struct figure){"several"};
	if (causes.count == 0)
		return (struct figure){""};
	enum cause cause = leading_cause(point) == CAUSE_COUNT ? causes.items[0] : leading_cause(point);
	return cause_title(cause, point->counts.causes.evidence[cause]);
}
