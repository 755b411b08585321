#include "report/compiler_flags.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static bool is_one_of(const char *word, const char *const words[])
{
	while (*words && strcmp(word, *words) != 0)
		words++;
	return *words;
}

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

static bool records_flags(const char *producer)
{
	bool is_known = starts_with(producer, "GNU C") || starts_with(producer, "GNU Fortran") ||
			starts_with(producer, "GNU GIMPLE") || strstr(producer, "clang version");
	return is_known && strstr(producer, " -");
}

// Distributions and Conda build for these, so that any CPU runs the code.
static bool is_baseline_cpu(const char *name)
{
	return starts_with(name, "x86-64") || IS_ONE_OF(name, "nocona", "core2", "nehalem", "k8");
}

// A later flag overrides an earlier one.
static void take_flag(struct missing_flags *missing, const char *flag)
{
	if (starts_with(flag, "-O")) {
		missing->optimisation = IS_ONE_OF(flag, "-O0", "-Og");
		missing->o3 = !IS_ONE_OF(flag, "-O3", "-O4", "-Ofast");
	}
	if (starts_with(flag, "-march="))
		missing->march = is_baseline_cpu(flag + strlen("-march="));
	if (starts_with(flag, "-mprefer-vector-width="))
		missing->wide_vectors = strcmp(flag, "-mprefer-vector-width=512") != 0;
	if (IS_ONE_OF(flag, "-Ofast", "-ffast-math", "-funsafe-math-optimizations", "-fassociative-math",
		      "-ffp-model=fast"))
		missing->fast_math = false;
	if (IS_ONE_OF(flag, "-fno-tree-vectorize", "-fno-tree-loop-vectorize", "-fno-vectorize"))
		missing->vectoriser = true;
}

struct missing_flags missing_flags_of(const char *producer)
{
	if (!producer || !records_flags(producer))
		return (struct missing_flags){0};
	struct missing_flags missing = {
		.optimisation = true, .o3 = true, .march = true, .wide_vectors = true, .fast_math = true};
	char *flags = xstrdup(producer);
	for (char *rest = flags; rest;)
		take_flag(&missing, strsep(&rest, " "));
	free(flags);
	return missing;
}
