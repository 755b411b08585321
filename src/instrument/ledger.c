#include "instrument/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/loops.h"
#include "util/util.h"

// The runtime maps the program itself before anything else.
enum { PROGRAM_MAPPING = NO_MAPPING + 1 };
// A function whose blocks all ran less often has no loop worth naming.
enum { LEAST_LOOP_RUNS = 8 };

struct process_view {
	const struct snapshot *snapshot;
	const struct sharing *sharing;
};

static struct module_account *find_or_open(struct ledger *ledger, const char *path,
					   struct file_identity identity, int pid)
{
	for (struct module_account *account = ledger->modules; account; account = account->next)
		if (memcmp(&account->module.identity, &identity, sizeof(identity)) == 0 &&
		    (identity.inode || strcmp(account->module.path, path) == 0))
			return account;
	struct module_account *account = xcalloc(1, sizeof(*account));
	module_open(&account->module, path, identity, pid);
	account->next = ledger->modules;
	return ledger->modules = account;
}

void ledger_follow_files(struct ledger *ledger, struct process_files *files, const struct session_file *file,
			 uint32_t slot)
{
	const struct process_record *record = &file->session->processes[slot];
	size_t count = at_most(__atomic_load_n(&record->mapping_count, __ATOMIC_ACQUIRE) + 1ul, MAX_MAPPINGS);
	if (count <= files->count)
		return;
	size_t path_bytes = at_most(record->path_bytes + 1ul, PATHS_BYTES);
	char *paths = slot_read(file, slot, offsetof(struct process_data, paths), path_bytes, 1);
	paths[path_bytes - 1] = '\0';
	struct mapping_record *mappings =
		slot_read(file, slot, offsetof(struct process_data, mappings), count, sizeof(*mappings));
	files->items = xreallocarray(files->items, count, sizeof(*files->items));
	for (; files->count < count; files->count++) {
		struct mapping_record mapping = mappings[files->count];
		struct file_identity identity = {mapping.device, mapping.inode, mapping.size,
						 mapping.modified_ns};
		const char *path = files->count == NO_MAPPING ? "generated code"
							      : paths + at_most(mapping.path, path_bytes - 1);
		struct module_account *account = find_or_open(ledger, path, identity, record->pid);
		account->is_program |= files->count == PROGRAM_MAPPING;
		files->items[files->count] = (struct mapped_file){account, mapping.base};
	}
	free(mappings);
	free(paths);
}

static void add_block(struct account *account, const struct process_view *process, uint32_t id)
{
	struct time_share share = sharing_of_block(process->sharing, id);
	snapshot_add_block(&account->work, process->snapshot, id);
	account->share.thread_ns += share.thread_ns;
	account->share.wall_ns += share.wall_ns;
}

// Keeps the loops in order of their heads.
static struct loop_account *loop_account_for(struct function_account *function, const struct loop_block *head)
{
	size_t low = 0, high = function->loop_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (function->loops[middle].head < head->start)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < function->loop_count && function->loops[low].head == head->start)
		return &function->loops[low];
	function->loops = xgrow(function->loops, function->loop_count, sizeof(*function->loops));
	struct loop_account *loop = &function->loops[low];
	memmove(loop + 1, loop, (function->loop_count++ - low) * sizeof(*loop));
	*loop = (struct loop_account){.head = head->start, .latch = head->latch};
	return loop;
}

static void add_function(struct function_account *function, const struct process_view *process,
			 struct loop_block *blocks, size_t count)
{
	bool repeats = false;
	for (size_t i = 0; i < count; i++) {
		add_block(&function->own, process, blocks[i].id);
		repeats |= blocks[i].runs >= LEAST_LOOP_RUNS;
	}
	if (!repeats)
		return;
	loops_find(blocks, count);
	for (size_t i = 0; i < count; i++) {
		if (blocks[i].loop == NO_LOOP)
			continue;
		add_block(&loop_account_for(function, &blocks[blocks[i].loop])->own, process, blocks[i].id);
	}
}

// Of two blocks at one address, the busier is the one that branches lead to.
static int compare_blocks(const void *left, const void *right)
{
	const struct loop_block *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if ((a->exit == BLOCK_COUNTS_UNITS) != (b->exit == BLOCK_COUNTS_UNITS))
		return a->exit == BLOCK_COUNTS_UNITS ? 1 : -1;
	return (a->runs < b->runs) - (a->runs > b->runs);
}

static struct loop_block describe_block(const struct snapshot *snapshot, uint32_t id, uint64_t start)
{
	const struct block_record *record = &snapshot->blocks[id];
	const int64_t *runs = snapshot->runs[id].by_version;
	return (struct loop_block){.start = start,
				   .end = start + record->length,
				   .target = start + record->length + record->target_distance,
				   .exit = record->exit,
				   .runs = (double)runs[VERSION_FAST] + (double)runs[VERSION_TRACED],
				   .id = id};
}

static void add_mapped_file(struct mapped_file file, const struct process_view *process, const uint32_t *ids,
			    size_t count)
{
	struct module_account *account = file.account;
	const struct symbol_table *symbols = module_symbols(&account->module);
	if (!account->functions)
		account->functions = xcalloc(symbols->count + 1, sizeof(struct function_account *));
	// The blocks of one mapping are in one segment.
	uint64_t first = process->snapshot->blocks[ids[0]].address, shift = -file.base;
	if (module_is_intact(&account->module))
		shift = module_address(&account->module, first - file.base) - first;

	struct loop_block *blocks = xcalloc(count, sizeof(*blocks));
	for (size_t i = 0; i < count; i++)
		blocks[i] = describe_block(process->snapshot, ids[i],
					   process->snapshot->blocks[ids[i]].address + shift);
	qsort(blocks, count, sizeof(*blocks), compare_blocks);
	for (size_t start = 0, end; start < count; start = end) {
		size_t symbol = symbol_table_find(symbols, blocks[start].start);
		for (end = start + 1; end < count && symbol_table_find(symbols, blocks[end].start) == symbol;)
			end++;
		if (!account->functions[symbol])
			account->functions[symbol] = xcalloc(1, sizeof(struct function_account));
		add_function(account->functions[symbol], process, blocks + start, end - start);
	}
	free(blocks);
}

// A fork child inherits the records of blocks that it never runs.
static bool was_used(const struct snapshot *snapshot, uint32_t id)
{
	const int64_t *runs = snapshot->runs[id].by_version;
	return runs[VERSION_FAST] || runs[VERSION_TRACED] || snapshot->blocks[id].statistics;
}

void ledger_add_process(struct ledger *ledger, const struct snapshot *snapshot,
			const struct process_files *files, const struct sharing *sharing)
{
	struct process_view process = {snapshot, sharing};
	struct {
		uint32_t *ids;
		size_t count;
	} *by_file = xcalloc(files->count, sizeof(*by_file));
	for (uint32_t id = 0; id < snapshot->block_count; id++) {
		size_t file = snapshot->blocks[id].mapping;
		if (id == NO_BLOCK || file >= files->count) {
			add_block(&ledger->unplaced, &process, id);
		} else if (was_used(snapshot, id)) {
			by_file[file].ids = xgrow(by_file[file].ids, by_file[file].count, sizeof(uint32_t));
			by_file[file].ids[by_file[file].count++] = id;
		}
	}
	for (size_t file = 0; file < files->count; file++) {
		if (by_file[file].count)
			add_mapped_file(files->items[file], &process, by_file[file].ids, by_file[file].count);
		free(by_file[file].ids);
	}
	free(by_file);
}

void ledger_release(struct ledger *ledger)
{
	for (struct module_account *account = ledger->modules, *next; account; account = next) {
		for (size_t i = 0; account->functions && i <= account->module.symbols.count; i++) {
			free(account->functions[i] ? account->functions[i]->loops : NULL);
			free(account->functions[i]);
		}
		free(account->functions);
		module_close(&account->module);
		next = account->next;
		free(account);
	}
	ledger->modules = NULL;
}
