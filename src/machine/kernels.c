#include "machine/kernels.h"

#include "machine/known_work.h"

#if defined(__x86_64__)
extern const struct stream_set streams_sse2, streams_avx, streams_avx512;
const struct stream_set *const stream_sets[] = {&streams_sse2, &streams_avx, &streams_avx512, NULL};
// Some cores fold the add of a constant into renaming, so this adds a register.
#define DEPENDENT_ADD "add %1, %0"
#define EVICT_LINE "clflush (%0)"
#define AWAIT_EVICTIONS "mfence"
#elif defined(__aarch64__)
extern const struct stream_set streams_neon, streams_sve;
const struct stream_set *const stream_sets[] = {&streams_neon, &streams_sve, NULL};
#define DEPENDENT_ADD "add %0, %0, %1"
#define EVICT_LINE "dc civac, %0"
#define AWAIT_EVICTIONS "dsb ish"
#else
#error "rlprof has microbenchmarks only for x86-64 and AArch64"
#endif

const struct stream_set *widest_stream_set(void)
{
	const struct stream_set *widest = stream_sets[0];
	for (const struct stream_set *const *set = stream_sets; *set; set++)
		if ((*set)->supported())
			widest = *set;
	return widest;
}

struct traffic stream_traffic(const struct stream_kernel *kernel, enum level level)
{
	// An ordinary store fetches its line first, so below L1 every array is read.
	bool stores_fetch = level != LEVEL_L1 && kernel->access != ACCESS_NONTEMPORAL;
	return (struct traffic){stores_fetch ? kernel->arrays : kernel->loaded, kernel->stored};
}

double run_clock_cycles(size_t iterations)
{
	enum { ADDS = 256 };
	size_t sum = 0;
	for (size_t iteration = 0; iteration < iterations; iteration++)
		__asm__ volatile(".rept %c2\n" DEPENDENT_ADD "\n.endr"
				 : "+&r"(sum)
				 : "r"(iterations), "i"(ADDS)
				 : "cc");
	return (double)iterations * ADDS;
}

void evict_line(char *line)
{
	__asm__ volatile(EVICT_LINE : : "r"(line) : "memory");
}

void await_evictions(void)
{
	__asm__ volatile(AWAIT_EVICTIONS : : : "memory");
}

void evict_from_caches(char *start, size_t size)
{
	for (char *line = start; line < start + size; line += CACHE_LINE)
		evict_line(line);
	await_evictions();
}

double known_flops(enum precision precision, enum width width, enum mix mix, size_t iterations)
{
	for (size_t i = 0; i < arithmetic_kernel_count && iterations > 0; i++) {
		const struct arithmetic_kernel *kernel = &arithmetic_kernels[i];
		if (kernel->precision == precision && kernel->width == width && kernel->mix == mix &&
		    kernel->supported()) {
			kernel->run(iterations);
			return (double)iterations * kernel->flops_per_iteration;
		}
	}
	return 0;
}

struct traffic known_bytes(enum access access, enum level level, void *buffer, size_t size)
{
	const struct stream_set *set = widest_stream_set();
	for (size_t i = 0; i < set->kernel_count; i++) {
		const struct stream_kernel *kernel = &set->kernels[i];
		if (kernel->access != access)
			continue;
		size_t length = size / kernel->arrays / ARRAY_GRANULE * ARRAY_GRANULE;
		kernel->run((struct arrays){buffer, length, length}, 1);
		struct traffic per_byte = stream_traffic(kernel, level);
		return (struct traffic){per_byte.read * length, per_byte.written * length};
	}
	return (struct traffic){0, 0};
}
