#include "report/machine.h"

#include <math.h>
#include <stdlib.h>

#include "util/text.h"
#include "util/util.h"
#include "words/figure.h"

enum { LABEL_WIDTH = 16, CELL_WIDTH = 9 };

static const enum mix mix_columns[MIX_COUNT] = {MIX_ADD, MIX_MUL, MIX_MUL_ADD, MIX_FMA, MIX_FMA_ADD, MIX_DIV};
static const char *const width_labels[WIDTH_COUNT] = {"scalar", "128-bit", "256-bit", "512-bit", "tile"};
static const char *const level_labels[LEVEL_COUNT] = {"L1", "L2", "L3", "DRAM"};

// The roofs of one thread count; 0 where there is none.
struct tables {
	int threads;
	double gflops[PRECISION_COUNT][WIDTH_COUNT][MIX_COUNT], gb_per_s[LEVEL_COUNT][ACCESS_COUNT];
	double compute_spread, memory_spread; // the widest
};

static const char *plural(int count)
{
	return count == 1 ? "" : "s";
}

// The smallest thread count above `threads`, or 0.
static int next_thread_count(const struct roofs *roofs, int threads)
{
	int next = 0;
	for (size_t i = 0; i < roofs->compute_count + roofs->memory_count; i++) {
		int count = i < roofs->compute_count ? roofs->compute[i].threads
						     : roofs->memory[i - roofs->compute_count].threads;
		if (count > threads && (next == 0 || count < next))
			next = count;
	}
	return next;
}

static struct tables tables_for(const struct roofs *roofs, int threads)
{
	struct tables tables = {threads, .compute_spread = NAN, .memory_spread = NAN};
	for (size_t i = 0; i < roofs->compute_count; i++) {
		const struct compute_roof *roof = &roofs->compute[i];
		if (roof->threads == threads) {
			tables.gflops[roof->precision][roof->width][roof->mix] = roof->gflops;
			tables.compute_spread = fmax(tables.compute_spread, roof->spread);
		}
	}
	for (size_t i = 0; i < roofs->memory_count; i++) {
		const struct memory_roof *roof = &roofs->memory[i];
		if (roof->threads == threads) {
			tables.gb_per_s[roof->level][roof->access] = roof->gb_per_s;
			tables.memory_spread = fmax(tables.memory_spread, roof->spread);
		}
	}
	return tables;
}

static double largest(const double *values, int count)
{
	double most = 0;
	for (int i = 0; i < count; i++)
		most = fmax(most, values[i]);
	return most;
}

static void print_cell(FILE *out, int width, double value)
{
	if (value > 0)
		fprintf(out, " %*.*f", width - 1, value < 10 ? 2 : 1, value);
	else
		fprintf(out, " %*s", width - 1, "-");
}

static void print_size(FILE *out, const char *before, double bytes)
{
	if (bytes > 0)
		fprintf(out, "%s%s", before, figure_cache_size(bytes).text);
}

static void print_heading(FILE *out, const struct roofs *roofs)
{
	char *cpu = text_printable(roofs->cpu ? roofs->cpu : "an unnamed machine");
	fprintf(out, "Roofs of %s", cpu);
	free(cpu);
	print_size(out, ", L1 ", roofs->caches.l1);
	print_size(out, ", L2 ", roofs->caches.l2);
	print_size(out, ", L3 ", roofs->caches.l3);
	fputc('\n', out);
	if (roofs->usable_last_cache > 0) {
		print_size(out, "Only about ", roofs->usable_last_cache);
		fputs(" of data stayed in L3: other VMs or programs probably hold the rest.\n", out);
	}
}

static void print_summary(FILE *out, const struct tables *tables)
{
	double peak = 0, bandwidth = largest(tables->gb_per_s[LEVEL_DRAM], ACCESS_COUNT);
	for (int width = 0; width < WIDTH_COUNT; width++)
		peak = fmax(peak, largest(tables->gflops[PRECISION_FP64][width], MIX_COUNT));
	fprintf(out, "\n%d thread%s", tables->threads, plural(tables->threads));
	if (peak > 0)
		fprintf(out, ": peak %.1f GFlop/s", peak);
	if (bandwidth > 0)
		fprintf(out, "%s DRAM %.1f GB/s", peak > 0 ? "," : ":", bandwidth);
	if (peak > 0 && bandwidth > 0)
		fprintf(out, ", ridge at %.3g Flop/Byte", peak / bandwidth);
	fputc('\n', out);
}

static void print_theory(FILE *out, const struct roof_conditions *conditions, double measured)
{
	double theory = roofs_theoretical_gflops(conditions);
	if (!(theory > 0))
		return;
	fprintf(out, "  In theory %.3g GHz x %d core%s x %g flops per cycle = %.1f GFlop/s", conditions->ghz,
		conditions->cores, plural(conditions->cores), conditions->flops_per_cycle, theory);
	if (measured > 0)
		fprintf(out, "; fp64 fma reaches %.1f (%.0f%%)", measured, 100 * measured / theory);
	fputc('\n', out);
}

static double best_fma(const struct tables *tables)
{
	double best = 0;
	for (int width = 0; width < WIDTH_COUNT; width++)
		best = fmax(best, tables->gflops[PRECISION_FP64][width][MIX_FMA]);
	return best;
}

static void print_columns(FILE *out, const char *unit, const char *const names[], int count)
{
	fprintf(out, "\n  %-*s", LABEL_WIDTH, unit);
	for (int column = 0; column < count; column++)
		fprintf(out, "%*s", CELL_WIDTH, names[column]);
	fputc('\n', out);
}

static void print_compute(FILE *out, const struct tables *tables)
{
	const char *names[MIX_COUNT];
	for (int column = 0; column < MIX_COUNT; column++)
		names[column] = roof_mix_names[mix_columns[column]];
	print_columns(out, "GFlop/s", names, MIX_COUNT);
	for (int precision = 0; precision < PRECISION_COUNT; precision++) {
		for (int width = 0; width < WIDTH_COUNT; width++) {
			const double *row = tables->gflops[precision][width];
			if (largest(row, MIX_COUNT) == 0)
				continue;
			fprintf(out, "  %s %-*s", roof_precision_names[precision], LABEL_WIDTH - 5,
				width_labels[width]);
			for (int column = 0; column < MIX_COUNT; column++)
				print_cell(out, CELL_WIDTH, row[mix_columns[column]]);
			fputc('\n', out);
		}
	}
}

static void print_integer(FILE *out, const struct roofs *roofs, int threads)
{
	bool has_heading = false;
	for (enum width width = WIDTH_128; width < WIDTH_COUNT; width++) {
		double row[ELEMENT_COUNT];
		for (enum element element = 0; element < ELEMENT_COUNT; element++) {
			const struct integer_roof *roof = roofs_find_integer(roofs, threads, element, width);
			row[element] = roof ? roof->gops : 0;
		}
		if (largest(row, ELEMENT_COUNT) == 0)
			continue;
		if (!has_heading)
			print_columns(out, "GOp/s", roof_element_names, ELEMENT_COUNT);
		has_heading = true;
		fprintf(out, "  %-*s", LABEL_WIDTH, width_labels[width]);
		for (enum element element = 0; element < ELEMENT_COUNT; element++)
			print_cell(out, CELL_WIDTH, row[element]);
		fputc('\n', out);
	}
}

static int access_column_width(enum access access)
{
	return access == ACCESS_NONTEMPORAL ? 13 : CELL_WIDTH;
}

static void print_memory(FILE *out, const struct tables *tables)
{
	fprintf(out, "\n  %-*s", LABEL_WIDTH, "GB/s");
	for (int access = 0; access < ACCESS_COUNT; access++)
		fprintf(out, "%*s", access_column_width(access), roof_access_names[access]);
	fputc('\n', out);
	for (int level = 0; level < LEVEL_COUNT; level++) {
		if (largest(tables->gb_per_s[level], ACCESS_COUNT) == 0)
			continue;
		fprintf(out, "  %-*s", LABEL_WIDTH, level_labels[level]);
		for (int access = 0; access < ACCESS_COUNT; access++)
			print_cell(out, access_column_width(access), tables->gb_per_s[level][access]);
		fputc('\n', out);
	}
}

static void print_quality(FILE *out, const struct tables *tables, const struct roof_conditions *conditions)
{
	if (!isnan(tables->compute_spread + tables->memory_spread))
		fprintf(out, "\n  The best repeats agree within %.1f%% for compute and %.1f%% for memory.\n",
			100 * tables->compute_spread, 100 * tables->memory_spread);
	if (conditions && conditions->busy)
		fputs("  The machine was busy, so these roofs may be off. They are measured again when it is "
		      "idle.\n",
		      out);
	if (conditions && conditions->cramped)
		fputs("  Memory was too scarce to overflow the caches, so the DRAM roofs may be too high.\n",
		      out);
}

static void print_roofs(FILE *out, const struct roofs *roofs)
{
	print_heading(out, roofs);
	for (int threads = 0; (threads = next_thread_count(roofs, threads));) {
		struct tables tables = tables_for(roofs, threads);
		const struct roof_conditions *conditions = roofs_find_conditions(roofs, threads);
		print_summary(out, &tables);
		if (conditions)
			print_theory(out, conditions, roofs->on_paper ? 0 : best_fma(&tables));
		if (roofs->on_paper)
			continue;
		print_compute(out, &tables);
		print_integer(out, roofs, threads);
		print_memory(out, &tables);
		print_quality(out, &tables, conditions);
	}
	report_core(out, &roofs->core);
}

void report_machine_file(FILE *out, const struct machine_file *machine)
{
	print_roofs(out, &machine->roofs);
	report_sweep(out, &machine->sweep);
	struct attainable limit = machine_file_attainable(machine);
	if (limit.bound)
		fprintf(out,
			"\nAt %g Flop/Byte a program is %s-bound, and can reach %g GFlop/s (%.0f%% of the "
			"peak).\n",
			machine->intensity, limit.bound, limit.gflops,
			100 * limit.gflops / limit.peak_gflops);
}
