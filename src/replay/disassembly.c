#include "replay/disassembly.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/permanent.h"
#include "util/util.h"

enum { MOST_INSTRUCTIONS = 200 };

double loop_iterations(const struct replayed_loop *loop)
{
	double most = 1;
	for (size_t i = 0; i < loop->site_count; i++) {
		const struct site *site = loop->sites[i];
		if (site->address == loop->key.loop && site->timed_runs > 0)
			return site->timed_runs;
		most = fmax(most, site->timed_runs);
	}
	return most;
}

double site_stride(const struct site *site)
{
	return site->stride_lead > site->accesses / 4 ? (double)site->stride : NAN;
}

static int commonest_first(const void *left, const void *right)
{
	const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
	if (a->timed_runs != b->timed_runs)
		return a->timed_runs < b->timed_runs ? 1 : -1;
	return (a->address > b->address) - (a->address < b->address);
}

static int by_address(const void *left, const void *right)
{
	const struct disassembled *a = left, *b = right;
	return (a->address > b->address) - (a->address < b->address);
}

static struct disassembled describe(const struct site *site, double iterations,
				    const struct loop_source *source)
{
	struct site_place place = loop_source_place(source, site->address);
	bool is_predicted = site->op->flow == GOES_BY_CONDITION || site->op->flow == GOES_BY_VALUE;
	struct disassembled line = {.address = (double)site->address,
				    .text = site_text(site),
				    .file = place.file,
				    .line = place.line,
				    .runs = site->timed_runs / iterations,
				    .critical_cycles = site->critical_cycles / iterations,
				    .stride = site_stride(site),
				    .miss_rate =
					    is_predicted ? site->mispredictions / site->timed_runs : NAN};
	double accesses = 0;
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		accesses += site->served[level];
	for (enum level level = 0; level < LEVEL_COUNT && accesses > 0; level++)
		line.levels[level] = site->served[level] / accesses;
	return line;
}

const struct disassembly *disassembly_of(const struct replayed_loop *loop, double instruction_cycles,
					 const struct loop_source *source)
{
	struct site **sites = xcalloc(loop->site_count, sizeof(struct site *));
	size_t timed = 0;
	double runs = 0, iterations = loop_iterations(loop);
	for (size_t i = 0; i < loop->site_count; i++) {
		runs += loop->sites[i]->timed_runs;
		if (loop->sites[i]->timed_runs > 0)
			sites[timed++] = loop->sites[i];
	}
	qsort(sites, timed, sizeof(struct site *), commonest_first);
	size_t count = timed < MOST_INSTRUCTIONS ? timed : MOST_INSTRUCTIONS;
	struct disassembled *lines = permanent_calloc(count, sizeof(*lines));
	for (size_t i = 0; i < count; i++)
		lines[i] = describe(sites[i], iterations, source);
	qsort(lines, count, sizeof(*lines), by_address);
	free(sites);

	struct disassembly *disassembly = permanent_calloc(1, sizeof(*disassembly));
	double cycles = instruction_cycles * runs / iterations;
	*disassembly = (struct disassembly){loop->trip_count > 0 ? loop->trip_count : NAN, cycles, count,
					    timed - count, lines};
	return disassembly;
}
