#include "records/estimate.h"

#include <math.h>

#include "records/from_samples.h"
#include "records/tuning.h"

static void add_work(struct work *sum, const struct work *work)
{
	for (int kind = 0; kind < FLOP_KINDS; kind++)
		sum->flops[kind] += work->flops[kind];
	for (int kind = 0; kind < INTEGER_KINDS; kind++)
		sum->int_ops[kind] += work->int_ops[kind];
	sum->loaded += work->loaded;
	sum->stored += work->stored;
	sum->nontemporal += work->nontemporal;
}

static void add_time(struct group *group, const struct native_time *time)
{
	group->native.thread_seconds += time->thread_seconds;
	group->native.wall_seconds += time->wall_seconds;
	group->native.doubt += time->doubt;
	group->waiting_seconds += fmax(time->wall_seconds - time->thread_seconds, 0);
}

static double ratio_or_zero(double part, double whole)
{
	return whole > 0 && part > 0 ? part / whole : 0;
}

// Code that ran while the last cache's model was blind is taken to miss as often as the rest of its row. Some
// of those misses were only delayed, and the model counted them when their lines were next used. So if it was
// blind for 4% as much work as it saw, and half of such misses are lost, 2% is added. The lost lines would
// also have taken up room in the cache, as if it had fewer ways.
static void add_traffic(struct group *group, const struct row *row, const struct run_facts *facts)
{
	const double *exposure = (row->of_all_paths ?: row)->exposure;
	double seen = exposure[COVERAGE_LAST] + exposure[COVERAGE_ALL];
	double blind_ratio = ratio_or_zero(exposure[COVERAGE_NONE], seen);
	double lost_share = fmax(1 - ratio_or_zero(facts->trial_reuses, facts->trial_misses), 0);
	double lost_ways = fmin(lost_share * blind_ratio * facts->last_cache_ways, 1);
	double near_scale = ratio_or_zero(seen + exposure[COVERAGE_NONE], exposure[COVERAGE_ALL]);
	for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
		double lines = row->lines[LEVEL_DRAM][direction],
		       bytes = lines * facts->line_bytes[LEVEL_DRAM];
		double marginal_bytes = row->marginal_lines[direction] * facts->line_bytes[LEVEL_DRAM];
		group->dram_lines += lines;
		group->blind_bytes += bytes * blind_ratio;
		group->marginal_bytes += marginal_bytes;
		group->bytes[LEVEL_DRAM][direction] +=
			bytes * (1 + lost_share * blind_ratio) + marginal_bytes * lost_ways;
		for (enum level level = LEVEL_L2; level < LEVEL_DRAM; level++)
			group->bytes[level][direction] +=
				row->lines[level][direction] * facts->line_bytes[level] * near_scale;
	}
	group->bytes[LEVEL_DRAM][DIRECTION_WRITTEN] += row->work.nontemporal;
	group->unwritten_bytes += row->unwritten_lines * facts->line_bytes[LEVEL_DRAM] * (1 + blind_ratio);
}

void group_add(struct group *group, const struct row *row, const struct run_facts *facts)
{
	add_work(&group->work, &row->work);
	double instructions = row->versions[VERSION_FAST].instructions +
			      row->versions[VERSION_TRACED].instructions - row->spinning_instructions;
	group->steady.seconds += row->steady.seconds;
	group->steady.fault_seconds += row->steady.fault_seconds;
	group->steady.variance += row->steady.variance;
	group->instructions += instructions - row->polling_instructions;
	cost_sums_add(&group->costs, row->cost, instructions, row->work.loaded + row->work.stored);
	kernel_sums_add(&group->costs.kernel, &row->kernel);
	add_time(group, &row->native);
	add_traffic(group, row, facts);
	for (enum sampled quantity = 0; quantity < SAMPLED_COUNT; quantity++)
		group->samples.squares[quantity] += row->samples.squares[quantity];
}

double group_user_seconds(const struct group *group)
{
	const struct kernel_sums *kernel = &group->costs.kernel;
	return fmax(group->native.thread_seconds - kernel->call_seconds - kernel->fault_seconds, 0);
}

struct group group_of_all(const struct recording *recording)
{
	struct group all = {0};
	for (size_t i = 0; i < recording->row_count; i++)
		group_add(&all, recording->rows[i], &recording->facts);
	return all;
}

// Rows hold shares of counts, whose sums are whole again but for rounding.
static double whole_count(double count)
{
	return fmax(round(count), 0);
}

static void count_flops(struct counts *counts, const struct work *work)
{
	double total = 0;
	for (int precision = 0; precision < PRECISION_COUNT; precision++) {
		for (int width = 0; width < WIDTH_COUNT; width++) {
			for (int operation = 0; operation < OPERATION_COUNT; operation++) {
				double flops =
					whole_count(work->flops[flop_kind(precision, width, operation)]);
				counts->flops_by_operation[precision][width][operation] = flops;
				counts->flops_by_width[precision][width] += flops;
				counts->flops_by_precision[precision] += flops;
				total += flops;
			}
		}
	}
	counts->flops = exactly(total);
}

static void count_int_ops(struct counts *counts, const struct work *work)
{
	for (enum element element = 0; element < ELEMENT_COUNT; element++) {
		for (enum width width = WIDTH_128; width < WIDTH_COUNT; width++) {
			double ops = whole_count(work->int_ops[integer_kind(element, width)]);
			counts->int_ops_by_width[element][width] = ops;
			counts->int_ops += ops;
		}
	}
}

// The bytes that a level serves also pass through every level above it.
static struct traffic served_by(const struct group *group, enum level level, struct traffic below)
{
	return (struct traffic){fmax(group->bytes[level][DIRECTION_READ], below.read),
				fmax(group->bytes[level][DIRECTION_WRITTEN], below.written)};
}

// The same few thousand lines miss again and again, so more misses than that do not make the sample better.
// The sample also misjudges how full the cache is, which matters for data that only just fits.
static double sampling_error(const struct group *group, const struct run_facts *facts)
{
	double lines = group->dram_lines + 1;
	double in_misses = lines / sqrt(fmin(lines, facts->last_cache_lines)) * facts->line_bytes[LEVEL_DRAM];
	double in_ways = facts->last_cache_ways / sqrt(facts->last_cache_lines);
	return STANDARD_ERRORS * hypot(in_misses, in_ways * group->marginal_bytes);
}

static void count_traffic(struct counts *counts, const struct group *group, const struct run_facts *facts)
{
	struct traffic dram = served_by(group, LEVEL_DRAM, (struct traffic){0}),
		       l3 = served_by(group, LEVEL_L3, dram);
	counts->traffic[LEVEL_DRAM] = dram;
	counts->traffic[LEVEL_L3] = facts->line_bytes[LEVEL_L3] ? l3 : (struct traffic){NAN, NAN};
	counts->traffic[LEVEL_L2] = served_by(group, LEVEL_L2, l3);
	counts->traffic[LEVEL_L1] = (struct traffic){group->work.loaded, group->work.stored};
	counts->nontemporal_bytes = fmax(group->work.nontemporal, dram.written - dram.read);

	double value = dram.read + dram.written,
	       doubt = hypot(sampling_error(group, facts), group->blind_bytes / 2);
	counts->dram_bytes = (struct estimate){value, fmax(value - doubt, 0), value + doubt};
}

// The variance is that of the excerpts. The simulated misses, which it rests on too, are sampled besides.
static void count_cost(struct counts *counts, const struct steady_cost *steady)
{
	static const double doubt_from_misses = 0.02;
	double seconds = steady->seconds;
	double doubt = hypot(STANDARD_ERRORS * sqrt(steady->variance), doubt_from_misses * seconds);
	counts->causes.cost = seconds;
	counts->causes.cost_low = fmax(seconds - doubt, 0);
	counts->causes.cost_high = seconds + doubt;
	counts->causes.fault_cost = steady->fault_seconds;
}

static struct counts without_seconds(const struct group *group, const struct run_facts *facts)
{
	struct counts counts;
	counts_zero(&counts);
	count_flops(&counts, &group->work);
	count_int_ops(&counts, &group->work);
	counts.instructions = whole_count(group->instructions);
	count_traffic(&counts, group, facts);
	count_cost(&counts, &group->steady);
	counts.working_seconds = group->native.thread_seconds;
	return counts;
}

// Time spent waiting for a CPU may be the doing of other programs, or of rlprof itself.
static void count_time(struct counts *counts, const struct group *group, double idle_seconds,
		       double other_doubt)
{
	const struct native_time *time = &group->native;
	double value = time->wall_seconds + fmax(idle_seconds, 0);
	double doubt = hypot(hypot(tuning.time_doubt * time->wall_seconds, time->doubt), other_doubt);
	counts->seconds =
		(struct estimate){value, fmax(value - doubt - group->waiting_seconds, 0), value + doubt};
	costs_explain(counts, &group->costs, group->waiting_seconds + fmax(idle_seconds, 0));
}

struct counts estimate_part(const struct group *group, const struct run_facts *facts)
{
	if (facts->sampled)
		return estimate_from_samples(group, facts->sampled);
	struct counts counts = without_seconds(group, facts);
	double thread_seconds = group->native.thread_seconds;
	double wall_share = thread_seconds > 0 ? group->native.wall_seconds / thread_seconds : 1;
	double noise =
		STANDARD_ERRORS * sqrt((thread_seconds + facts->sample_seconds) * facts->sample_seconds);
	count_time(&counts, group, 0, noise * wall_share);
	return counts;
}

struct counts estimate_total(const struct group *all, const struct run_facts *facts)
{
	struct counts counts = without_seconds(all, facts);
	double idle = fmax(facts->wall_seconds - working_time(facts->busy_seconds), 0);
	double teardown = fmin(tuning.new_code_cost * facts->busy_seconds[ACTIVITY_TRANSLATING], idle);
	count_time(&counts, all, idle - teardown, teardown);
	// A first store moves its line twice: it is read, and later written back.
	counts.dram_bytes.high += 2 * facts->untraced_bytes;
	return counts;
}

struct counts estimate_step(const struct group *group, const struct run_facts *facts, double idle_seconds)
{
	struct counts counts = without_seconds(group, facts);
	count_time(&counts, group, idle_seconds, 0);
	return counts;
}

// A region's calls may be far shorter than a slice of wall time, so its threads share its own wall time
// evenly.
static void fit_into(struct group *group, double cpu_seconds, double open_seconds)
{
	struct native_time *time = &group->native;
	double wall_seconds = time->thread_seconds * fmin(ratio_or_zero(open_seconds, cpu_seconds), 1);
	double factor = ratio_or_zero(wall_seconds, time->wall_seconds);
	*time = (struct native_time){time->thread_seconds, wall_seconds, time->doubt * factor};
	group->waiting_seconds *= factor;
}

struct counts estimate_region(const struct recording *recording, uint32_t region, double open_seconds,
			      double calls)
{
	struct group group = {0};
	double cpu_seconds = 0;
	for (size_t i = 0; i < recording->row_count; i++)
		if (recording_context_has_region(recording, recording->rows[i]->key.context, region))
			group_add(&group, recording->rows[i], &recording->facts);
	for (uint32_t context = 0; context < recording->context_count; context++)
		if (recording_context_has_region(recording, context, region))
			cpu_seconds += working_time(recording->contexts[context].cpu_seconds);
	fit_into(&group, cpu_seconds, open_seconds);
	struct counts counts = without_seconds(&group, &recording->facts);
	count_time(&counts, &group, open_seconds - cpu_seconds, calls * tuning.call_doubt_seconds);
	return counts;
}
