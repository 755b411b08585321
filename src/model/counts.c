#include "model/counts.h"

#include <math.h>
#include <stdlib.h>

#include "model/array_list.h"
#include "model/parts.h"
#include "model/stacks.h"

void counts_init(struct counts *counts)
{
	counts->seconds = counts->flops = counts->dram_bytes = exactly(NAN);
	counts->working_seconds = counts->nontemporal_bytes = NAN;
	for (int precision = 0; precision < PRECISION_COUNT; precision++) {
		counts->flops_by_precision[precision] = NAN;
		for (int width = 0; width < WIDTH_COUNT; width++) {
			counts->flops_by_width[precision][width] = NAN;
			for (int operation = 0; operation < OPERATION_COUNT; operation++)
				counts->flops_by_operation[precision][width][operation] = NAN;
		}
	}
	counts->causes = (struct causes){0};
	counts->arrays = (struct main_arrays){0};
	counts->instructions = counts->int_ops = NAN;
	for (int element = 0; element < ELEMENT_COUNT; element++)
		for (int width = 0; width < WIDTH_COUNT; width++)
			counts->int_ops_by_width[element][width] = NAN;
	for (int level = 0; level < LEVEL_COUNT; level++)
		counts->traffic[level] = (struct traffic){NAN, NAN};
}

void counts_zero(struct counts *counts)
{
	*counts = (struct counts){0};
}

void counts_add(struct counts *sum, const struct counts *counts)
{
	causes_add(sum, counts);
	main_arrays_add(&sum->arrays, sum->dram_bytes.value, &counts->arrays, counts->dram_bytes.value);
	estimate_accumulate(&sum->seconds, counts->seconds);
	estimate_accumulate(&sum->flops, counts->flops);
	estimate_accumulate(&sum->dram_bytes, counts->dram_bytes);
	sum->working_seconds += counts->working_seconds;
	sum->nontemporal_bytes += counts->nontemporal_bytes;
	for (int precision = 0; precision < PRECISION_COUNT; precision++) {
		sum->flops_by_precision[precision] += counts->flops_by_precision[precision];
		for (int width = 0; width < WIDTH_COUNT; width++) {
			sum->flops_by_width[precision][width] += counts->flops_by_width[precision][width];
			for (int operation = 0; operation < OPERATION_COUNT; operation++)
				sum->flops_by_operation[precision][width][operation] +=
					counts->flops_by_operation[precision][width][operation];
		}
	}
	sum->instructions += counts->instructions;
	sum->int_ops += counts->int_ops;
	for (int element = 0; element < ELEMENT_COUNT; element++)
		for (int width = 0; width < WIDTH_COUNT; width++)
			sum->int_ops_by_width[element][width] += counts->int_ops_by_width[element][width];
	for (int level = 0; level < LEVEL_COUNT; level++) {
		sum->traffic[level].read += counts->traffic[level].read;
		sum->traffic[level].written += counts->traffic[level].written;
	}
}

// The loop relies on the layout of `struct counts`: from `flops` up to `causes`, every member is a double
// that holds a whole number.
struct counts counts_share(const struct counts *counts, double share)
{
	struct counts part = *counts;
	part.seconds = estimate_scaled(counts->seconds, share);
	part.working_seconds *= share;
	for (size_t at = offsetof(struct counts, flops); at < offsetof(struct counts, causes);
	     at += sizeof(double)) {
		double *count = (double *)((char *)&part + at);
		*count = round(*count * share);
	}
	part.causes.modelled_work *= share;
	part.causes.replayed_work *= share;
	part.causes.work_elsewhere *= share;
	return part;
}

struct counts counts_in_whole_bytes(struct counts counts)
{
	struct estimate dram = counts.dram_bytes;
	counts.dram_bytes = (struct estimate){round(dram.value), floor(dram.low), ceil(dram.high)};
	counts.nontemporal_bytes = round(counts.nontemporal_bytes);
	for (struct traffic *level = counts.traffic; level < counts.traffic + LEVEL_COUNT; level++)
		*level = (struct traffic){round(level->read), round(level->written)};
	return counts;
}

void counts_forget_dram(struct counts *counts)
{
	counts->dram_bytes = exactly(NAN);
	counts->traffic[LEVEL_DRAM] = (struct traffic){NAN, NAN};
}

static void scale_numbers(double *numbers, size_t bytes, double factor)
{
	for (size_t i = 0; i < bytes / sizeof(double); i++)
		numbers[i] *= factor;
}

void counts_scale_work(struct counts *counts, double factor)
{
	counts->flops = estimate_scaled(counts->flops, factor);
	scale_numbers((double *)&counts->flops_by_precision, sizeof(counts->flops_by_precision), factor);
	scale_numbers((double *)&counts->flops_by_width, sizeof(counts->flops_by_width), factor);
	scale_numbers((double *)&counts->flops_by_operation, sizeof(counts->flops_by_operation), factor);
	scale_numbers((double *)&counts->int_ops_by_width, sizeof(counts->int_ops_by_width), factor);
	counts->instructions *= factor;
	counts->int_ops *= factor;
	for (struct traffic *level = counts->traffic; level < counts->traffic + LEVEL_DRAM; level++)
		*level = (struct traffic){level->read * factor, level->written * factor};
}

double counts_bytes(const struct counts *counts, enum level level)
{
	return level == LEVEL_DRAM ? counts->dram_bytes.value
				   : counts->traffic[level].read + counts->traffic[level].written;
}

double counts_int_ops_of_element(const struct counts *counts, enum element element)
{
	double ops = 0;
	for (int width = 0; width < WIDTH_COUNT; width++)
		ops += counts->int_ops_by_width[element][width];
	return ops;
}

void measurement_init(struct measurement *measurement)
{
	*measurement = (struct measurement){
		.user_seconds = NAN, .system_seconds = NAN, .idle_seconds = NAN, .page_faults = NAN};
	counts_init(&measurement->total);
}

void measurement_release(struct measurement *measurement)
{
	notes_release(&measurement->notes);
	parts_release(&measurement->functions);
	parts_release(&measurement->regions);
	parts_release(&measurement->timeline);
	parts_release(&measurement->callers);
	parts_release(&measurement->lines);
	arrays_release(&measurement->arrays);
	stacks_release(&measurement->stacks);
	free(measurement->threads);
	measurement->threads = NULL;
	measurement->thread_count = 0;
}
