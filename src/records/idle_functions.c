#include "records/idle_functions.h"

#include <stdlib.h>

#include "util/util.h"

// Of the instructions, and of the core bytes. It takes a hundred times as much to be listed.
static const double most_idle_share = 1e-5;

struct function_size {
	double instructions, bytes;
};

static void add_size(struct function_size *size, const struct row *row)
{
	size->instructions +=
		row->versions[VERSION_FAST].instructions + row->versions[VERSION_TRACED].instructions;
	size->bytes += row->work.loaded + row->work.stored;
}

static bool is_sizeable(struct function_size size, struct function_size all)
{
	return size.instructions > most_idle_share * all.instructions ||
	       size.bytes > most_idle_share * all.bytes;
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
	struct function_size *sizes = xcalloc(code->function_count + 1, sizeof(*sizes)), all = {0};
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct row *row = recording->rows[i];
		add_size(&sizes[row->key.function], row);
		add_size(&all, row);
		is_busy[row->key.function] |= was_noticed(row);
	}
	for (size_t number = NO_PATH + 1; number < paths->count; number++)
		is_busy[paths->items[number].call.function] = is_busy[paths->items[number].callee] = true;
	bool lists_program = code_has_few_functions(code);
	for (size_t i = NO_FUNCTION + 1; i < code->function_count; i++)
		is_busy[i] |=
			is_sizeable(sizes[i], all) || (lists_program && code->functions[i].owner->is_program);
	is_busy[NO_FUNCTION] = true;
	free(sizes);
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
