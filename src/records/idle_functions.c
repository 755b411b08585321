#include "records/idle_functions.h"

#include <stdlib.h>

#include "util/util.h"

// Of the instructions and bytes. It takes a hundred times as much to be listed.
static const double most_idle_share = 1e-5;

static double work_of(const struct row *row)
{
	return row->versions[VERSION_FAST].instructions + row->versions[VERSION_TRACED].instructions +
	       row->work.loaded + row->work.stored;
}

static bool has_int_ops(const struct work *work)
{
	for (int kind = 0; kind < INTEGER_KINDS; kind++)
		if (work->int_ops[kind] != 0)
			return true;
	return false;
}

static bool was_noticed(const struct row *row)
{
	const double *dram = row->lines[LEVEL_DRAM];
	return row->key.path != NO_PATH || row->native.thread_seconds > 0 || row->polling_instructions > 0 ||
	       dram[DIRECTION_READ] + dram[DIRECTION_WRITTEN] > 0 || work_flops(&row->work) != 0 ||
	       has_int_ops(&row->work);
}

// Returns a flag for each function, for the caller to free.
static bool *find_busy(const struct recording *recording, const struct code *code,
		       const struct call_paths *paths)
{
	bool *is_busy = xcalloc(code->function_count + 1, sizeof(*is_busy));
	double *work = xcalloc(code->function_count + 1, sizeof(*work)), all_work = 0;
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct row *row = recording->rows[i];
		work[row->key.function] += work_of(row);
		all_work += work_of(row);
		is_busy[row->key.function] |= was_noticed(row);
	}
	for (size_t number = NO_PATH + 1; number < paths->count; number++)
		is_busy[paths->items[number].call.function] = is_busy[paths->items[number].callee] = true;
	bool lists_program = code_has_few_functions(code);
	for (size_t i = NO_FUNCTION + 1; i < code->function_count; i++)
		is_busy[i] |= work[i] > most_idle_share * all_work ||
			      (lists_program && code->functions[i].owner->is_program);
	is_busy[NO_FUNCTION] = true;
	free(work);
	return is_busy;
}

void idle_functions_fold(struct recording *recording, const struct code *code, const struct call_paths *paths)
{
	code_check_modules(code);
	bool *is_busy = find_busy(recording, code, paths);
	size_t kept = 0;
	for (size_t i = 0; i < recording->row_count; i++) {
		struct row *row = recording->rows[i];
		if (is_busy[row->key.function])
			recording->rows[kept++] = row;
		else // the estimate of the time has made such a row for each context
			row_add_share(recording_row(recording, (struct row_key){.context = row->key.context}),
				      row, 1);
	}
	recording->row_count = kept;
	free(is_busy);
}
