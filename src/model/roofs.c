#include "model/roofs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

const char *const roof_precision_names[PRECISION_COUNT] = {"fp64", "fp32", "fp16", "bf16", "fp80"};
const char *const roof_element_names[ELEMENT_COUNT] = {"int8", "int16", "int32", "int64"};
const char *const roof_mix_names[MIX_COUNT] = {"add", "mul", "fma", "fma+add", "div", "mul+add"};
const char *const roof_level_names[LEVEL_COUNT] = {"l1", "l2", "l3", "dram"};
const char *const roof_access_names[ACCESS_COUNT] = {"read", "copy", "triad", "update", "nontemporal"};
const int roof_width_bits[WIDTH_COUNT] = {0, 128, 256, 512, 8192};

const struct compute_roof *roofs_find_compute(const struct roofs *roofs, int threads,
					      enum precision precision, enum width width, enum mix mix)
{
	for (size_t i = 0; i < roofs->compute_count; i++) {
		const struct compute_roof *roof = &roofs->compute[i];
		if (roof->threads == threads && roof->precision == precision && roof->width == width &&
		    roof->mix == mix)
			return roof;
	}
	return NULL;
}

const struct integer_roof *roofs_find_integer(const struct roofs *roofs, int threads, enum element element,
					      enum width width)
{
	for (size_t i = 0; i < roofs->integer_count; i++) {
		const struct integer_roof *roof = &roofs->integer[i];
		if (roof->threads == threads && roof->element == element && roof->width == width)
			return roof;
	}
	return NULL;
}

const struct memory_roof *roofs_find_memory(const struct roofs *roofs, int threads, enum level level,
					    enum access access)
{
	for (size_t i = 0; i < roofs->memory_count; i++) {
		const struct memory_roof *roof = &roofs->memory[i];
		if (roof->threads == threads && roof->level == level && roof->access == access)
			return roof;
	}
	return NULL;
}

const struct roof_conditions *roofs_find_conditions(const struct roofs *roofs, int threads)
{
	for (size_t i = 0; i < roofs->conditions_count; i++)
		if (roofs->conditions[i].threads == threads)
			return &roofs->conditions[i];
	return NULL;
}

// Writes an entry over `old`, or after the last if that is NULL. Returns the array, which may have moved.
static void *put(void *array, size_t *count, const void *old, const void *entry, size_t size)
{
	if (!old) {
		array = xreallocarray(array, *count + 1, size);
		old = (char *)array + (*count)++ * size;
	}
	memcpy((void *)old, entry, size);
	return array;
}

void roofs_set_compute(struct roofs *roofs, struct compute_roof roof)
{
	const void *old = roofs_find_compute(roofs, roof.threads, roof.precision, roof.width, roof.mix);
	roofs->compute = put(roofs->compute, &roofs->compute_count, old, &roof, sizeof(roof));
}

void roofs_set_integer(struct roofs *roofs, struct integer_roof roof)
{
	const void *old = roofs_find_integer(roofs, roof.threads, roof.element, roof.width);
	roofs->integer = put(roofs->integer, &roofs->integer_count, old, &roof, sizeof(roof));
}

void roofs_set_memory(struct roofs *roofs, struct memory_roof roof)
{
	const void *old = roofs_find_memory(roofs, roof.threads, roof.level, roof.access);
	roofs->memory = put(roofs->memory, &roofs->memory_count, old, &roof, sizeof(roof));
}

void roofs_set_conditions(struct roofs *roofs, struct roof_conditions conditions)
{
	const void *old = roofs_find_conditions(roofs, conditions.threads);
	roofs->conditions =
		put(roofs->conditions, &roofs->conditions_count, old, &conditions, sizeof(conditions));
}

void roofs_remove(struct roofs *roofs, int threads)
{
	size_t compute_kept = 0, integer_kept = 0, memory_kept = 0;
	for (size_t i = 0; i < roofs->compute_count; i++)
		if (roofs->compute[i].threads != threads)
			roofs->compute[compute_kept++] = roofs->compute[i];
	for (size_t i = 0; i < roofs->memory_count; i++)
		if (roofs->memory[i].threads != threads)
			roofs->memory[memory_kept++] = roofs->memory[i];
	for (size_t i = 0; i < roofs->integer_count; i++)
		if (roofs->integer[i].threads != threads)
			roofs->integer[integer_kept++] = roofs->integer[i];
	roofs->compute_count = compute_kept;
	roofs->integer_count = integer_kept;
	roofs->memory_count = memory_kept;
}

double roofs_theoretical_gflops(const struct roof_conditions *conditions)
{
	return conditions->ghz * conditions->cores * conditions->flops_per_cycle;
}

struct roofs roofs_on_paper(double ghz, int cores, double flops_per_cycle, double gb_per_s)
{
	struct roofs roofs = {.cpu = xstrdup("a machine on paper"), .on_paper = true};
	const int thread_counts[] = {1, cores};
	for (size_t i = 0; i < ARRAY_LENGTH(thread_counts); i++) {
		int threads = thread_counts[i];
		struct roof_conditions conditions = {threads, threads, ghz,
						     .flops_per_cycle = flops_per_cycle};
		roofs_set_conditions(&roofs, conditions);
		roofs_set_compute(&roofs,
				  (struct compute_roof){threads, PRECISION_FP64, WIDTH_SCALAR, MIX_FMA,
							roofs_theoretical_gflops(&conditions), NAN});
		if (!isnan(gb_per_s))
			roofs_set_memory(&roofs, (struct memory_roof){threads, LEVEL_DRAM, ACCESS_READ,
								      gb_per_s, NAN, NAN});
	}
	return roofs;
}

static void *copy_array(const void *array, size_t count, size_t size)
{
	return count ? memcpy(xcalloc(count, size), array, count * size) : NULL;
}

struct roofs roofs_copy(const struct roofs *roofs)
{
	struct roofs copy = *roofs;
	copy.cpu = roofs->cpu ? xstrdup(roofs->cpu) : NULL;
	copy.compute = copy_array(roofs->compute, roofs->compute_count, sizeof(*roofs->compute));
	copy.integer = copy_array(roofs->integer, roofs->integer_count, sizeof(*roofs->integer));
	copy.memory = copy_array(roofs->memory, roofs->memory_count, sizeof(*roofs->memory));
	copy.conditions = copy_array(roofs->conditions, roofs->conditions_count, sizeof(*roofs->conditions));
	return copy;
}

void roofs_release(struct roofs *roofs)
{
	free(roofs->cpu);
	free(roofs->compute);
	free(roofs->integer);
	free(roofs->memory);
	free(roofs->conditions);
	*roofs = (struct roofs){0};
}
