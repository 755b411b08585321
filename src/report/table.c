#include "report/table.h"

#include <math.h>
#include <stdio.h>

#include "model/joint.h"
#include "util/util.h"

const char *const row_kind_names[ROW_KIND_COUNT] = {"total",  "function", "loop", "region", "node",
						    "thread", "caller",   "line", "array",  "call"};

static const struct parts *parts_of_kind(const struct result *result, enum row_kind kind)
{
	const struct parts *lists[ROW_KIND_COUNT] = {[ROW_FUNCTION] = &result->functions,
						     [ROW_REGION] = &result->regions,
						     [ROW_CALLER] = &result->callers,
						     [ROW_LINE] = &result->lines};
	return lists[kind];
}

size_t row_count(const struct result *result, enum row_kind kind)
{
	const size_t counts[ROW_KIND_COUNT] = {[ROW_TOTAL] = 1,
					       [ROW_NODE] = result->job.node_count,
					       [ROW_THREAD] = result->thread_count,
					       [ROW_ARRAY] = result->arrays.count,
					       [ROW_CALL] = result->stacks.count};
	const struct parts *parts = parts_of_kind(result, kind);
	return parts ? parts->count : counts[kind];
}

static void set_point(struct table_row *row, const struct point *point)
{
	row->point = point;
	row->share = point->counts.seconds.value / row->result->total.counts.seconds.value;
}

static void set_place(struct table_row *row, const char *name, const char *file, int line)
{
	row->name = name;
	row->file = file;
	row->line = line;
}

static void set_part(struct table_row *row, const struct part *part)
{
	row->part = part;
	row->module = (row->function ?: part)->module;
	set_place(row, part->name, part->file, part->line);
	set_point(row, &part->point);
}

// The arrays' bytes are simulated even where the total's are measured.
static void set_array(struct table_row *row, const struct array *array)
{
	const struct result *result = row->result;
	const struct counts *all =
		joint_exists(&result->joint) ? &result->joint.simulated : &result->total.counts;
	set_place(row, array->name.name, array->name.file, array->name.line);
	row->share = array->dram_bytes.value / all->dram_bytes.value;
}

struct table_row row_at(const struct result *result, enum row_kind kind, size_t index)
{
	struct table_row row = {result, kind, index, .share = NAN};
	const struct parts *parts = parts_of_kind(result, kind);
	if (parts) {
		set_part(&row, &parts->items[index]);
	} else if (kind == ROW_TOTAL) {
		row.point = &result->total;
		row.share = 1;
	} else if (kind == ROW_NODE) {
		row.name = result->job.nodes[index].host;
		set_point(&row, &result->job.nodes[index].point);
	} else if (kind == ROW_ARRAY) {
		set_array(&row, &result->arrays.items[index]);
	} else if (kind == ROW_CALL) {
		const struct stack_node *call = &result->stacks.items[index];
		set_place(&row, call->name, call->file, call->line);
	}
	return row;
}

struct table_row row_of_loop(const struct table_row *function, size_t index)
{
	struct table_row row = {function->result, ROW_LOOP, index, .function = function->part};
	set_part(&row, &function->part->loops.items[index]);
	return row;
}

struct table_row row_of_headline(const struct result *result, const struct point *point, const char *name)
{
	struct table_row row = {result, ROW_TOTAL, .name = name};
	set_point(&row, point);
	return row;
}

void rows_add(struct table_rows *rows, struct table_row row)
{
	rows->items = xgrow(rows->items, rows->count, sizeof(*rows->items));
	rows->items[rows->count++] = row;
}

struct row_id row_id(size_t subject, struct table_row row)
{
	static const char letters[ROW_KIND_COUNT + 1] = "wforntklac";
	struct row_id id;
	int length = snprintf(id.text, sizeof(id.text), "%u%c%u", (unsigned)subject, letters[row.kind],
			      (unsigned)row.index);
	if (row.kind == ROW_LOOP)
		snprintf(id.text + length, sizeof(id.text) - length, "f%u",
			 (unsigned)(row.function - row.result->functions.items));
	return id;
}
