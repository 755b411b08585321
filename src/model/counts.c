#include "model/counts.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/util.h"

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
	for (int level = 0; level < LEVEL_COUNT; level++)
		counts->traffic[level] = (struct traffic){NAN, NAN};
}

void measurement_init(struct measurement *measurement)
{
	*measurement = (struct measurement){
		.user_seconds = NAN, .system_seconds = NAN, .idle_seconds = NAN, .page_faults = NAN};
	counts_init(&measurement->total);
}

void measurement_add_note(struct measurement *measurement, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *note = xvasprintf(format, arguments);
	va_end(arguments);
	measurement->notes = xreallocarray(measurement->notes, measurement->note_count + 1, sizeof(char *));
	measurement->notes[measurement->note_count++] = note;
}

void measurement_release(struct measurement *measurement)
{
	for (size_t i = 0; i < measurement->note_count; i++)
		free(measurement->notes[i]);
	free(measurement->notes);
	measurement->notes = NULL;
	measurement->note_count = 0;
}
