#include "report/remedies.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "model/arithmetic.h"
#include "model/vector_gain.h"
#include "report/compiler_flags.h"
#include "util/util.h"
#include "words/append.h"
#include "words/cause_text.h"

// Smaller gains are within the noise of the roofs.
static const double least_gain = 1.4;

// The bottleneck that a remedy is sought for. Its evidence is never NULL here.
struct problem {
	const struct bottleneck *bottleneck;
	const struct evidence *evidence;
	struct missing_flags missing;
	const struct roofs *roofs;
};

enum { ABOUT = false, UP_TO = true };

__attribute__((format(printf, 3, 4))) static struct remedy remedy(bool is_ceiling, double seconds,
								  const char *format, ...)
{
	struct remedy made = {.seconds = seconds, .is_ceiling = is_ceiling};
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(made.action, sizeof(made.action), format, arguments);
	va_end(arguments);
	return made;
}

// Makes a remedy that could take the cause away entirely.
static struct remedy whole(bool is_ceiling, const struct problem *problem, const char *action)
{
	return remedy(is_ceiling, problem->bottleneck->seconds_saved, "%s", action);
}

// The saving of a change that takes this share off the work of whatever holds the code up. The
// kernel's time and waiting stay as they are.
static double saving_by_cutting(const struct problem *problem, double share)
{
	const struct bottleneck *bottleneck = problem->bottleneck;
	double own_share = fmax(1 - causes_measured_share(&bottleneck->point->counts), 0);
	return fmin(bottleneck->seconds_saved, share * own_share * bottleneck->code_seconds);
}

static struct remedy without_store_fills(const struct problem *problem)
{
	double share = problem->evidence->facts[FACT_STORE_FILL_SHARE];
	if (problem->bottleneck->cause != CAUSE_BANDWIDTH || !(share >= NOTABLE_STORE_FILLS))
		return (struct remedy){0};
	// Non-temporal stores would send to DRAM what a cache now keeps.
	return remedy(ABOUT, saving_by_cutting(problem, share), "%s",
		      problem->evidence->level == LEVEL_DRAM ? "Non-temporal stores, or updating in place,"
							     : "Updating in place");
}

static bool has_flops_of_note(const struct problem *problem)
{
	// Beyond this, vectors would not shorten what most of the instructions do.
	static const double most_per_flop = 5;
	const struct counts *counts = &problem->bottleneck->point->counts;
	if (arithmetic_of(counts) == ARITHMETIC_INT)
		return true;
	return problem->bottleneck->cause == CAUSE_ARITHMETIC ||
	       counts->instructions <= most_per_flop * counts->flops.value;
}

// Returns NULL unless the debug information shows that a flag is missing.
static char *flags_for_vectors(struct missing_flags missing, int width, enum width widest)
{
	char *flags = NULL;
	if (missing.o3 && width == WIDTH_SCALAR)
		append(&flags, " -O3");
	if (missing.march && widest > WIDTH_128)
		append(&flags, " -march=native");
	// Compilers stop at 256 bits on most CPUs that have 512.
	if (missing.wide_vectors && widest == WIDTH_512 && (width == WIDTH_256 || missing.march))
		append(&flags, " -mprefer-vector-width=512");
	return flags;
}

static struct remedy with_vectors(const struct problem *problem)
{
	const struct point *point = problem->bottleneck->point;
	double gain = vector_gain(point, problem->roofs);
	int width = vector_main_width(point);
	enum width widest = vector_widest(point, problem->roofs);
	if (!(gain >= least_gain) || width < 0 || width >= (int)widest || !has_flops_of_note(problem))
		return (struct remedy){0};
	double seconds = saving_by_cutting(problem, 1 - 1 / gain);
	if (width == WIDTH_SCALAR && problem->missing.vectoriser)
		return remedy(UP_TO, seconds, "Vectorising it, which a compiler flag now forbids,");
	char *flags = flags_for_vectors(problem->missing, width, widest), *how = NULL;
	append(&how, flags ? " (try%s)" : "%s", flags ? flags : "");
	struct remedy made = width == WIDTH_SCALAR ? remedy(UP_TO, seconds, "Vectorising it%s", how)
						   : remedy(UP_TO, seconds, "%d-bit vectors%s",
							    roof_width_bits[widest], how);
	free(how);
	free(flags);
	return made;
}

// It never returns NULL.
static const struct disassembly *code_of(const struct problem *problem)
{
	static const struct disassembly none;
	const struct part *part = problem->bottleneck->loop ?: problem->bottleneck->function;
	return (part ? part_own_disassembly(part) : NULL) ?: &none;
}

static bool mentions(const struct disassembled *instruction, const char *word)
{
	return instruction->text && strstr(instruction->text, word);
}

// An instruction that runs less often is no part of a usual iteration.
static bool is_usual(const struct disassembled *instruction)
{
	return instruction->runs >= 0.5;
}

static bool is_fused(const struct disassembled *instruction)
{
	return mentions(instruction, "madd") || mentions(instruction, "msub");
}

// Only the form 231 of a multiply-add adds to its destination. The others multiply it, as in Horner's rule.
static bool only_adds(const struct disassembled *instruction)
{
	if (is_fused(instruction))
		return mentions(instruction, "231");
	return mentions(instruction, "add") || mentions(instruction, "sub");
}

// The destination is the last operand. Returns "" if that is no register.
static const char *destination_of(const struct disassembled *instruction)
{
	const char *operand = instruction->text ? strrchr(instruction->text, ' ') : NULL;
	return operand && operand[1] == '%' ? operand + 1 : "";
}

// A multiply-add also reads its destination, which other AVX instructions only write.
static bool adds_to_destination(const struct disassembled *instruction)
{
	return only_adds(instruction) && (is_fused(instruction) || instruction->text[0] != 'v');
}

// The instructions of an iteration that read the result of this one before it is overwritten.
static int count_readers(const struct disassembly *code, size_t index)
{
	const char *result = destination_of(&code->instructions[index]);
	char as_source[16];
	snprintf(as_source, sizeof(as_source), "%s,", result);
	int readers = 0;
	for (size_t ahead = 1; result[0] && ahead <= code->count; ahead++) {
		const struct disassembled *next = &code->instructions[(index + ahead) % code->count];
		if (!is_usual(next))
			continue;
		bool overwrites = strcmp(destination_of(next), result) == 0;
		readers += mentions(next, as_source) || (overwrites && adds_to_destination(next));
		if (overwrites)
			break;
	}
	return readers;
}

// A chain that also multiplies or goes through memory is a true recurrence, as in Gauss-Seidel. So is one
// whose partial results are needed, as in a prefix sum or a compensated sum.
static bool is_sum(const struct problem *problem)
{
	const struct evidence *evidence = problem->evidence;
	if (!evidence->is_recurrence || (evidence->kind != WORK_FP_ADD && evidence->kind != WORK_FP_FMA))
		return false;
	const struct disassembly *code = code_of(problem);
	double adding = 0, all = 0;
	for (size_t i = 0; i < code->count; i++) {
		const struct disassembled *instruction = &code->instructions[i];
		all += instruction->critical_cycles;
		if (only_adds(instruction) && count_readers(code, i) <= 1)
			adding += instruction->critical_cycles;
	}
	static const double least_adding_share = 0.85;
	return adding >= least_adding_share * all;
}

static struct remedy with_more_sums(const struct problem *problem)
{
	static const struct {
		double count;
		const char *name;
	} choices[] = {{2, "Two"}, {4, "Four"}, {8, "Eight"}};
	// It names the fewest sums that get this share of the cause's saving.
	static const double enough = 0.9;
	if (!is_sum(problem))
		return (struct remedy){0};
	size_t i = 0;
	while (i + 1 < ARRAY_LENGTH(choices) && saving_by_cutting(problem, 1 - 1 / choices[i].count) <
							enough * problem->bottleneck->seconds_saved)
		i++;
	const char *flags = !problem->missing.fast_math ? ""
			    : problem->missing.o3       ? " (or -O3 -ffast-math)"
							: " (or -ffast-math)";
	return remedy(ABOUT, saving_by_cutting(problem, 1 - 1 / choices[i].count), "%s %s%s", choices[i].name,
		      problem->evidence->facts[FACT_WIDTH_BITS] > 0 ? "vectors of sums" : "sums",
		      problem->evidence->facts[FACT_WIDTH_BITS] > 0 ? "" : flags);
}

// An optimiser shortens the instructions and their chains at once.
static struct remedy with_optimisation(const struct problem *problem)
{
	const struct bottleneck *bottleneck = problem->bottleneck;
	const struct causes *causes = &bottleneck->point->counts.causes;
	double seconds = causes->perfect_core * (1 - causes->saved[CAUSE_WAITING]) * bottleneck->code_seconds;
	return remedy(UP_TO, fmax(seconds, bottleneck->seconds_saved),
		      "It was compiled without optimisation. -O2");
}

// Looks for a remedy whose own saving can be worked out from the evidence.
static struct remedy specific_remedy(const struct problem *problem)
{
	enum cause cause = problem->bottleneck->cause;
	bool is_throughput = cause == CAUSE_ARITHMETIC || cause == CAUSE_INSTRUCTIONS;
	if (problem->missing.optimisation && (is_throughput || cause == CAUSE_DEPENDENCY))
		return with_optimisation(problem);
	if (is_throughput)
		return with_vectors(problem);
	return cause == CAUSE_DEPENDENCY ? with_more_sums(problem) : without_store_fills(problem);
}

static struct remedy with_fewer_bytes(const struct problem *problem)
{
	int level = problem->evidence->level;
	return remedy(UP_TO, problem->bottleneck->seconds_saved,
		      "Fusing loops, smaller types, or working on blocks that fit in %s",
		      level == LEVEL_L2   ? "L1"
		      : level == LEVEL_L3 ? "L2"
					  : "cache");
}

static const char against_atomics[] = "A private copy for each thread in place of atomic updates";

// An atomic operation takes as long as dozens of other instructions.
static bool has_atomics(const struct disassembly *code)
{
	for (size_t i = 0; i < code->count; i++)
		if (is_usual(&code->instructions[i]) && mentions(&code->instructions[i], "lock "))
			return true;
	return false;
}

static const char *against_instructions(const struct problem *problem)
{
	const struct evidence *evidence = problem->evidence;
	if (has_atomics(code_of(problem)))
		return against_atomics;
	for (int i = 0; i < COMMONEST_KINDS; i++) {
		switch (evidence->commonest[i].kind) {
		case WORK_CALL:
			return "Inlining its calls";
		case WORK_STACK:
			return "Inlining, or keeping fewer values alive so that they stay in registers,";
		case WORK_GATHER:
		case WORK_SHUFFLE:
			return "A layout that needs no shuffling, such as an array for each field,";
		case WORK_ATOMIC:
			return against_atomics;
		default:
			break;
		}
	}
	enum work_kind first = evidence->commonest[0].kind;
	if ((first == WORK_LOAD || first == WORK_STORE) && evidence->facts[FACT_PER_FLOP] < 2)
		return "Using each loaded value more than once, by unrolling or fusing loops,";
	return "Moving checks, index arithmetic and repeated loads out of the inner loop";
}

static const char *against_dependency(const struct evidence *evidence)
{
	if (evidence->kind == WORK_ATOMIC)
		return against_atomics;
	if (evidence->is_recurrence && (evidence->kind == WORK_STACK || evidence->kind == WORK_STORE))
		return "Keeping the value in a local variable, so that it stays in a register,";
	return evidence->is_recurrence ? "Interleaving more independent chains"
				       : "Working on several items at once, in vectors or interleaved,";
}

static const char *against_divider(const struct evidence *evidence)
{
	if (evidence->kind == WORK_INTEGER_DIVIDE)
		return "A comparison, a mask or a constant divisor in its place";
	return evidence->kind == WORK_FP_ROOT
		       ? "Comparing squares, or a reciprocal root estimate with a Newton step,"
		       : "Dividing once and multiplying by the reciprocal";
}

static const char *against_tlb(const struct evidence *evidence)
{
	enum { SMALL_PAGE_BYTES = 4096 };
	return evidence->facts[FACT_PAGE_BYTES] > SMALL_PAGE_BYTES
		       ? "Packing the data that it uses together"
		       : "Huge pages (madvise with MADV_HUGEPAGE), or packing the data that it uses "
			 "together,";
}

static const char *against_sharing(const struct evidence *evidence)
{
	return evidence->is_false_sharing ? "Giving each thread's data cache lines of its own"
					  : "A private copy for each thread, combined at the end,";
}

// Returns NAN unless the instruction is a direct jump.
static double target_of(const struct disassembled *instruction)
{
	const char *operand =
		instruction->text && instruction->text[0] == 'j' ? strstr(instruction->text, " 0x") : NULL;
	return operand ? (double)strtoull(operand, NULL, 16) : NAN;
}

// Whether the branch ends each iteration of a loop, which may be a short one within the code. It then jumps
// back to an instruction that runs as often as it does, and nothing after it leads into that loop.
static bool closes_loop(const struct disassembly *code, const struct disassembled *branch)
{
	static const double least_run_ratio = 0.9;
	double head = target_of(branch);
	bool runs_with_head = false;
	for (const struct disassembled *other = code->instructions; other < code->instructions + code->count;
	     other++) {
		if (other <= branch && other->address == head)
			runs_with_head = branch->runs >= least_run_ratio * other->runs;
		if (other > branch && target_of(other) >= head && target_of(other) <= branch->address)
			return false;
	}
	return runs_with_head;
}

static bool is_loop_exit(const struct problem *problem)
{
	const struct disassembly *code = code_of(problem);
	const struct disassembled *branch = NULL;
	for (size_t i = 0; i < code->count && problem->evidence->instruction; i++) {
		const struct disassembled *each = &code->instructions[i];
		if (mentions(each, problem->evidence->instruction) &&
		    each->runs * each->miss_rate > (branch ? branch->runs * branch->miss_rate : 0))
			branch = each;
	}
	if (!branch)
		return false;
	bool leaves_code = target_of(branch) < code->instructions[0].address ||
			   target_of(branch) > code->instructions[code->count - 1].address;
	// An exit is mispredicted about once each time that the loop is entered.
	static const double most_misses_per_entry = 2;
	bool fits_entries = branch->runs * branch->miss_rate * code->trip_count <= most_misses_per_entry;
	return closes_loop(code, branch) || (leaves_code && fits_entries);
}

static const char *against_branches(const struct problem *problem)
{
	if (is_indirect_branch(problem->evidence))
		return "Grouping the items by the code that handles them, so that the target repeats,";
	if (is_loop_exit(problem))
		return "It ends a loop of varying length. Padding to one length, or grouping items by "
		       "length,";
	return "Sorting the data by the condition, or a select in place of the branch,";
}

static struct remedy remedy_in_source(const struct problem *problem)
{
	const struct evidence *evidence = problem->evidence;
	switch (problem->bottleneck->cause) {
	case CAUSE_BANDWIDTH:
		return with_fewer_bytes(problem);
	case CAUSE_PARTIAL_LINES:
		return whole(
			ABOUT, problem,
			evidence->facts[FACT_STRIDE] > 0
				? "A unit stride, by swapping loops or giving the field an array of its own,"
				: "Putting the data that it uses side by side");
	case CAUSE_LATENCY:
		return whole(
			UP_TO, problem,
			evidence->is_recurrence
				? "Storing the items in the order of their use, or following several chains "
				  "at once,"
				: "Sorting the accesses by address, or prefetching some iterations ahead,");
	case CAUSE_TLB:
		return whole(ABOUT, problem, against_tlb(evidence));
	case CAUSE_CONFLICTS:
		return whole(ABOUT, problem, "Padding each row or array by one cache line");
	case CAUSE_SHARING:
		return whole(ABOUT, problem, against_sharing(evidence));
	case CAUSE_ARITHMETIC:
		return whole(UP_TO, problem,
			     point_main_precision(&problem->bottleneck->point->counts) == PRECISION_FP64
				     ? "Fewer flops, or single precision in vectors,"
				     : "Fewer flops");
	case CAUSE_INSTRUCTIONS:
		return whole(UP_TO, problem, against_instructions(problem));
	case CAUSE_DEPENDENCY:
		return whole(UP_TO, problem, against_dependency(evidence));
	case CAUSE_DIVIDER:
		return whole(UP_TO, problem, against_divider(evidence));
	case CAUSE_BRANCHES:
		return whole(UP_TO, problem, against_branches(problem));
	default:
		return (struct remedy){0};
	}
}

// The kernel takes microseconds for a small page or a plain call. Beyond this it is clearing a huge page, or
// doing the call's own work.
static bool is_each_event_long(const struct problem *problem)
{
	static const double long_seconds = 30e-6;
	return problem->bottleneck->seconds_saved > long_seconds * problem->evidence->facts[FACT_COUNT];
}

static const char *against_page_faults(const struct problem *problem)
{
	return is_each_event_long(problem)
		       ? "Using less memory, or reusing it if it is allocated again and again,"
		       : "Huge pages, or reusing memory if it is allocated again and again,";
}

static const char *against_system_calls(const struct problem *problem)
{
	const struct part *function = problem->bottleneck->function;
	if (function && (strstr(function->name, "munmap") || strstr(function->name, "brk")))
		return "Keeping memory for reuse in place of freeing it";
	return is_each_event_long(problem) ? "Giving the kernel less to do ('strace -T' times each call)"
					   : "Fewer and larger calls ('strace -c' counts them)";
}

static struct remedy with_wider_library(const struct problem *problem)
{
	struct remedy vectors = with_vectors(problem);
	const struct point *point = problem->bottleneck->point;
	if (!vectors.action[0] || vector_main_width(point) == WIDTH_SCALAR)
		return (struct remedy){0};
	return remedy(UP_TO, vectors.seconds, "A version of its library that uses %d-bit vectors",
		      roof_width_bits[vector_widest(point, problem->roofs)]);
}

// These remedies are in the caller's hands, and need no change to the library that has the cause.
static struct remedy remedy_from_outside(const struct problem *problem)
{
	switch (problem->bottleneck->cause) {
	case CAUSE_TLB:
		return whole(UP_TO, problem, against_tlb(problem->evidence));
	case CAUSE_CONFLICTS:
		return whole(UP_TO, problem, "Padding the rows of the arrays that it is given");
	case CAUSE_SHARING:
		// The same bytes may be the library's own, such as a lock, which its caller cannot copy.
		return problem->evidence->is_false_sharing
			       ? whole(UP_TO, problem, against_sharing(problem->evidence))
			       : (struct remedy){0};
	case CAUSE_DENORMALS:
		return whole(ABOUT, problem, "Flushing them to zero (the FTZ and DAZ bits of MXCSR)");
	case CAUSE_PAGE_FAULTS:
		return whole(UP_TO, problem, against_page_faults(problem));
	case CAUSE_SYSTEM_CALLS:
		return whole(UP_TO, problem, against_system_calls(problem));
	case CAUSE_ARITHMETIC:
		return with_wider_library(problem);
	default:
		return (struct remedy){0};
	}
}

static struct remedy remedy_in_python(const struct problem *problem)
{
	switch (problem->bottleneck->cause) {
	case CAUSE_BANDWIDTH:
		return whole(UP_TO, problem,
			     "Fewer temporaries (out=, +=), float32, or slices that fit in cache");
	case CAUSE_PARTIAL_LINES:
	case CAUSE_CONFLICTS:
	case CAUSE_TLB:
		return whole(UP_TO, problem, "Working along the contiguous axis, or on a contiguous copy,");
	case CAUSE_LATENCY:
		return whole(UP_TO, problem, "Sorted indices, or slices in place of index arrays,");
	case CAUSE_PAGE_FAULTS:
		return whole(UP_TO, problem,
			     "Smaller arrays, or reusing them (out=, +=) in place of temporaries,");
	case CAUSE_ARITHMETIC:
		return point_main_precision(&problem->bottleneck->point->counts) == PRECISION_FP64
			       ? remedy(UP_TO, saving_by_cutting(problem, 1 - 32.0 / 64),
					"Single precision (dtype=float32)")
			       : (struct remedy){0};
	case CAUSE_DIVIDER:
		return problem->evidence->kind == WORK_FP_DIVIDE
			       ? whole(UP_TO, problem, "Multiplying by a reciprocal")
			       : (struct remedy){0};
	default:
		return remedy_from_outside(problem);
	}
}

static struct remedy remedy_of_caller(const struct problem *problem)
{
	const struct bottleneck *bottleneck = problem->bottleneck;
	if (line_is_import(bottleneck->line))
		return whole(UP_TO, problem, "Importing fewer, or doing more work in each run,");
	if (bottleneck->authorship == CODE_OF_INTERPRETER)
		return whole(UP_TO, problem,
			     "If it loops over data, whole-array operations or a compiler such as Numba");
	if (bottleneck->authorship == CODE_UNDER_PYTHON)
		return remedy_in_python(problem);
	if (bottleneck->line && bottleneck->cause == CAUSE_BANDWIDTH)
		return whole(UP_TO, problem,
			     "Making all calls on one block that fits in cache, and then on the next,");
	if (bottleneck->line && bottleneck->cause == CAUSE_PARTIAL_LINES)
		return whole(UP_TO, problem, "Giving it contiguous data");
	return remedy_from_outside(problem);
}

struct remedies remedies_for(const struct bottleneck *bottleneck, const struct roofs *roofs)
{
	// A second remedy is worth its words if it could save this much more.
	static const double least_ratio = 1.25;
	struct evidence unknown = evidence_unknown();
	struct problem problem = {bottleneck, bottleneck->evidence ?: &unknown, .roofs = roofs};
	if (bottleneck->authorship != CODE_OF_USER && bottleneck->is_from_roofs)
		return (struct remedies){0};
	if (bottleneck->authorship != CODE_OF_USER)
		return (struct remedies){.first = remedy_of_caller(&problem)};
	problem.missing = missing_flags_of(problem.evidence->producer);
	struct remedy specific = specific_remedy(&problem), general = remedy_in_source(&problem);
	if (!general.action[0])
		general = remedy_from_outside(&problem);
	// Without a model, a general remedy's saving would only be the point's distance from another roof.
	if (bottleneck->is_from_roofs)
		return (struct remedies){.first = specific};
	if (!specific.action[0])
		return (struct remedies){.first = general};
	if (general.seconds >= least_ratio * specific.seconds)
		return (struct remedies){specific, general};
	return (struct remedies){.first = specific};
}
