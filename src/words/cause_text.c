#include "words/cause_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/bottlenecks.h"
#include "words/append.h"
#include "words/part_names.h"
#include "words/units.h"

static const struct {
	const char *title, *phrase;
	bool has_level; // which then goes first
} words[CAUSE_COUNT] = {
	[CAUSE_BANDWIDTH] = {"bandwidth", "bandwidth", true},
	[CAUSE_PARTIAL_LINES] = {"partial lines", "partly used cache lines", false},
	[CAUSE_LATENCY] = {"latency", "latency", true},
	[CAUSE_TLB] = {"TLB misses", "TLB misses", false},
	[CAUSE_CONFLICTS] = {"conflicts", "set conflicts", true},
	[CAUSE_SHARING] = {"sharing", "lines that move between cores", false},
	[CAUSE_ARITHMETIC] = {"arithmetic", "the floating-point pipes", false},
	[CAUSE_INSTRUCTIONS] = {"instructions", "the number of instructions", false},
	[CAUSE_DEPENDENCY] = {"dependency", "a dependency chain", false},
	[CAUSE_DIVIDER] = {"divider", "the divider", false},
	[CAUSE_BRANCHES] = {"branches", "mispredicted branches", false},
	[CAUSE_DENORMALS] = {"denormals", "denormal numbers", false},
	[CAUSE_PAGE_FAULTS] = {"page faults", "page faults", false},
	[CAUSE_SYSTEM_CALLS] = {"system calls", "system calls", false},
	[CAUSE_WAITING] = {"waiting", "waiting", false},
};

static const char *const work_titles[WORK_KIND_COUNT] = {
	[WORK_INTEGER] = "integer operations",
	[WORK_INTEGER_MULTIPLY] = "integer multiplications",
	[WORK_INTEGER_DIVIDE] = "integer divisions",
	[WORK_FP_ADD] = "additions",
	[WORK_FP_MULTIPLY] = "multiplications",
	[WORK_FP_FMA] = "multiply-adds",
	[WORK_FP_DIVIDE] = "divisions",
	[WORK_FP_ROOT] = "square roots",
	[WORK_VECTOR_INTEGER] = "vector integer operations",
	[WORK_SHUFFLE] = "shuffles and conversions",
	[WORK_LOAD] = "loads",
	[WORK_STORE] = "stores",
	[WORK_GATHER] = "gathers and scatters",
	[WORK_STACK] = "stack accesses",
	[WORK_BRANCH] = "branches",
	[WORK_CALL] = "calls and returns",
	[WORK_ATOMIC] = "atomic operations",
};

static struct figure named(enum cause cause, const struct evidence *evidence, const char *name)
{
	if (evidence && cause == CAUSE_SHARING && evidence->is_false_sharing)
		return (struct figure){"false sharing"};
	if (evidence && words[cause].has_level && evidence->level >= 0)
		return figure_printf("%s %s", level_titles[evidence->level], name);
	return figure_printf("%s", name);
}

struct figure cause_title(enum cause cause, const struct evidence *evidence)
{
	return named(cause, evidence, words[cause].title);
}

struct figure cause_phrase(enum cause cause, const struct evidence *evidence)
{
	return named(cause, evidence, words[cause].phrase);
}

struct cause_list believed_causes(const struct point *point)
{
	// The causes of code that is mostly in the kernel are measured, whatever the model says.
	if (point->bound != BOUND_NEITHER && model_overshoots(point))
		return (struct cause_list){0};
	return causes_listed(&point->counts);
}

enum bound bound_of_cause(enum cause cause)
{
	if (cause < FIRST_CORE_CAUSE)
		return BOUND_MEMORY;
	return cause < FIRST_MEASURED_CAUSE ? BOUND_COMPUTE : BOUND_NEITHER;
}

enum cause leading_cause(const struct point *point)
{
	struct cause_list causes = causes_listed(&point->counts);
	for (int i = 0; i < causes.count; i++)
		if (bound_of_cause(causes.items[i]) == point->bound)
			return causes.items[i];
	return CAUSE_COUNT;
}

bool has_tied_limits(const struct point *point)
{
	static const double least_share = 0.2;
	if (!point_is_judged_by_model(point) ||
	    (point->bound != BOUND_MEMORY && point->bound != BOUND_COMPUTE))
		return false;
	const struct causes *causes = &point->counts.causes;
	enum cause cause = leading_cause(point);
	return cause == CAUSE_COUNT ||
	       causes->saved[cause] < least_share * fmax(causes->perfect_memory, causes->perfect_core);
}

static const char *level_name(const struct evidence *evidence)
{
	return evidence->level < 0 ? "memory" : level_titles[evidence->level];
}

static const char *work_title(const struct evidence *evidence, const char *otherwise)
{
	return evidence->kind == WORK_UNKNOWN ? otherwise : work_titles[evidence->kind];
}

// Appends nothing if the fact is unknown.
static void append_fact(char **text, const char *before, struct figure (*format)(double), double fact,
			const char *after)
{
	if (isfinite(fact))
		append(text, "%s%s%s", before, format(fact).text, after);
}

// Appends "1 cycle" or "3 cycles".
static void append_count(char **text, double count, const char *noun)
{
	struct figure number = figure_roughly(count);
	append(text, "%s %s%s", number.text, noun, strcmp(number.text, "1") == 0 ? "" : "s");
}

static void append_stride(char **text, const struct evidence *evidence)
{
	if (evidence->facts[FACT_STRIDE] > 0)
		append(text, ", with a stride of %.0f bytes", evidence->facts[FACT_STRIDE]);
}

static void append_array(char **text, const struct evidence *evidence)
{
	if (!evidence->array)
		return;
	char *name = whole_name(evidence->array);
	append(text, " (array %s)", name);
	free(name);
}

static void append_cycles(char **text, const struct evidence *evidence)
{
	if (!isfinite(evidence->facts[FACT_CYCLES]))
		return;
	append(text, ", ");
	append_count(text, evidence->facts[FACT_CYCLES], "cycle");
	append(text, " an iteration");
}

static void describe_bandwidth(char **text, const struct evidence *evidence)
{
	append(text, "waits on %s bandwidth", level_name(evidence));
	append_fact(text, ", which gives at most ", figure, evidence->facts[FACT_GB_PER_S], " GB/s");
	append_array(text, evidence);
	if (evidence->facts[FACT_STORE_FILL_SHARE] >= NOTABLE_STORE_FILLS)
		append(text, "; %s of the traffic is lines that are fetched only to be overwritten",
		       figure_percent(evidence->facts[FACT_STORE_FILL_SHARE]).text);
}

static void describe_partial_lines(char **text, const struct evidence *evidence)
{
	enum { LINE_BYTES = 64 };
	double used = round(evidence->facts[FACT_USED_BYTES]);
	// The saving is the whole loop's, so the access that the evidence is of may itself use whole lines.
	if (used >= LINE_BYTES) {
		append(text, "uses only part of some cache lines");
		return;
	}
	if (isfinite(used))
		append(text, "uses %.0f byte%s", used, used == 1 ? "" : "s");
	else
		append(text, "uses only part");
	append(text, " of each cache line that it gets from %s", level_name(evidence));
	append_stride(text, evidence);
	append_array(text, evidence);
}

static void describe_latency(char **text, const struct evidence *evidence)
{
	append(text, "waits for loads from %s", level_name(evidence));
	append_array(text, evidence);
	if (evidence->is_recurrence)
		append(text, ", each of which needs the one before");
	else
		append_fact(text, ", with ", figure_roughly, evidence->facts[FACT_MISSES_IN_FLIGHT],
			    " in flight at a time");
	append_fact(text, "; ", figure_percent, evidence->facts[FACT_MISS_RATE], " of them miss");
}

static void describe_tlb(char **text, const struct evidence *evidence)
{
	append(text, "misses the TLB");
	if (isfinite(evidence->facts[FACT_PAGES])) {
		append(text, ": it touches about %s pages", figure_roughly(evidence->facts[FACT_PAGES]).text);
		append_fact(text, " of ", figure_cache_size, evidence->facts[FACT_PAGE_BYTES], "");
	}
	append_stride(text, evidence);
	append_array(text, evidence);
}

static void describe_conflicts(char **text, const struct evidence *evidence)
{
	append(text, "crowds its lines into a few sets of %s",
	       evidence->level < 0 ? "the cache" : level_name(evidence));
	append_stride(text, evidence);
	append_array(text, evidence);
}

static void describe_sharing(char **text, const struct evidence *evidence)
{
	append(text, "waits for cache lines that move between");
	append_fact(text, " ", figure_roughly, evidence->facts[FACT_THREADS], "");
	append(text, " threads");
	append_array(text, evidence);
	append(text, evidence->is_false_sharing ? ", which use different bytes of them (false sharing)"
						: ", which use the same bytes");
}

static void append_width(char **text, const struct evidence *evidence)
{
	double bits = evidence->facts[FACT_WIDTH_BITS];
	if (bits == 0)
		append(text, " in scalar code");
	else if (bits > 0)
		append(text, " in %.0f-bit vectors", bits);
}

static void describe_arithmetic(char **text, const struct evidence *evidence)
{
	append(text, "keeps the arithmetic pipes busy");
	append_width(text, evidence);
	if (evidence->facts[FACT_FMA_SHARE] == 0)
		append(text, ", without FMA");
	else
		append_fact(text, ", with ", figure_percent, evidence->facts[FACT_FMA_SHARE],
			    " of its flops in FMAs");
}

static void describe_instructions(char **text, const struct evidence *evidence)
{
	const double *facts = evidence->facts;
	if (facts[FACT_PER_FLOP] >= 1) {
		append(text, "runs ");
		append_count(text, facts[FACT_PER_FLOP], "instruction");
		append(text, " for each flop");
		append_width(text, evidence);
	} else if (isfinite(facts[FACT_PER_ITERATION])) {
		append(text, "runs ");
		append_count(text, facts[FACT_PER_ITERATION], "instruction");
		append(text, " an iteration");
	} else {
		append(text, "is held up by the number of its instructions");
	}
	for (int i = 0; i < COMMONEST_KINDS && evidence->commonest[i].kind != WORK_UNKNOWN; i++)
		append(text, "%s %s %s", i == 0 ? ":" : ",",
		       figure_percent(evidence->commonest[i].share).text,
		       work_titles[evidence->commonest[i].kind]);
}

static void describe_dependency(char **text, const struct evidence *evidence)
{
	if (evidence->is_recurrence)
		append(text, "waits on chained %s", work_title(evidence, "instructions"));
	else
		append(text, "waits on chains of dependent %s", work_title(evidence, "instructions"));
	append_cycles(text, evidence);
}

static void describe_divider(char **text, const struct evidence *evidence)
{
	append(text, "waits on %s", work_title(evidence, "divisions"));
	append_cycles(text, evidence);
}

bool is_indirect_branch(const struct evidence *evidence)
{
	// A direct call or jump is never mispredicted.
	return evidence->kind == WORK_CALL || (evidence->instruction && strstr(evidence->instruction, "jmp"));
}

static void describe_branches(char **text, const struct evidence *evidence)
{
	append(text, "has %s that is mispredicted",
	       is_indirect_branch(evidence) ? "an indirect call or jump" : "a branch");
	append_fact(text, " ", figure_percent, evidence->facts[FACT_MISS_RATE], " of the time");
}

static void describe_denormals(char **text, const struct evidence *evidence)
{
	append(text, "is slowed by denormal numbers");
	append_fact(text, ", which are ", figure_percent, evidence->facts[FACT_SUBNORMAL_RATE],
		    " of its results");
}

static void describe_page_faults(char **text, const struct evidence *evidence)
{
	append(text, "takes");
	append_fact(text, " about ", figure_roughly, evidence->facts[FACT_COUNT], "");
	append(text, " page fault%s", evidence->facts[FACT_COUNT] == 1 ? "" : "s");
	append_array(text, evidence);
}

static void describe_system_calls(char **text, const struct evidence *evidence)
{
	append(text, "spends time in");
	append_fact(text, " ", figure_roughly, evidence->facts[FACT_COUNT], "");
	append(text, " system call%s", evidence->facts[FACT_COUNT] == 1 ? "" : "s");
}

static void describe_waiting(char **text, const struct evidence *evidence)
{
	(void)evidence;
	append(text, "sleeps, or waits for a CPU");
}

void cause_describe(char **text, enum cause cause, const struct evidence *evidence)
{
	static void (*const describers[CAUSE_COUNT])(char **, const struct evidence *) = {
		[CAUSE_BANDWIDTH] = describe_bandwidth,     [CAUSE_PARTIAL_LINES] = describe_partial_lines,
		[CAUSE_LATENCY] = describe_latency,         [CAUSE_TLB] = describe_tlb,
		[CAUSE_CONFLICTS] = describe_conflicts,     [CAUSE_SHARING] = describe_sharing,
		[CAUSE_ARITHMETIC] = describe_arithmetic,   [CAUSE_INSTRUCTIONS] = describe_instructions,
		[CAUSE_DEPENDENCY] = describe_dependency,   [CAUSE_DIVIDER] = describe_divider,
		[CAUSE_BRANCHES] = describe_branches,       [CAUSE_DENORMALS] = describe_denormals,
		[CAUSE_PAGE_FAULTS] = describe_page_faults, [CAUSE_SYSTEM_CALLS] = describe_system_calls,
		[CAUSE_WAITING] = describe_waiting,
	};
	struct evidence unknown = evidence_unknown();
	if (evidence || cause >= FIRST_MEASURED_CAUSE)
		describers[cause](text, evidence ?: &unknown);
	else
		append(text, "loses time to %s", words[cause].phrase);
}

char *evidence_place(const struct evidence *evidence)
{
	return evidence ? short_source_line(evidence->file, evidence->line) : NULL;
}

bool describe_unexplained(char **text, const struct counts *counts, const char *whose)
{
	static const double tolerance = 0.3;
	double seconds = counts->seconds.value, modelled = causes_modelled_seconds(counts);
	if (!(seconds > 0 && fabs(modelled - seconds) > tolerance * seconds))
		return false;
	if (modelled < seconds)
		append(text, "The model leaves %s (%s) of %s time unexplained.",
		       figure_seconds(seconds - modelled).text, figure_percent(1 - modelled / seconds).text,
		       whose);
	else
		append(text, "The model gives %sx %s time, so its savings are in doubt.",
		       figure_roughly(modelled / seconds).text, whose);
	return true;
}
