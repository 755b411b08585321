#include "model/causes.h"

#include <math.h>

#include "model/counts.h"
#include "util/permanent.h"
#include "util/util.h"

// Returns the weighted mean. A weight that is unknown counts as 0.
static double mean_of(double a, double a_weight, double b, double b_weight)
{
	a_weight = fmax(a_weight, 0);
	b_weight = fmax(b_weight, 0);
	return a_weight + b_weight > 0 ? (a * a_weight + b * b_weight) / (a_weight + b_weight) : 0;
}

static double time_behind(const struct counts *counts, enum cause cause)
{
	return fmax(cause == CAUSE_WAITING ? counts->seconds.value : counts->working_seconds, 0);
}

// Texts are interned, so their addresses can be compared.
bool evidence_is_of_same_place(const struct evidence *a, const struct evidence *b)
{
	return a && b && a->function == b->function && a->file == b->file && a->line == b->line &&
	       (a == b || a->function || a->file);
}

static double saved_at_evidence(const struct counts *counts, enum cause cause)
{
	const struct causes *causes = &counts->causes;
	return causes->evidence[cause] ? causes->saved[cause] * (1 - causes->share_elsewhere[cause]) *
						 time_behind(counts, cause)
				       : 0;
}

static void add_cause(struct counts *sum, const struct counts *addend, enum cause cause)
{
	struct causes *a = &sum->causes;
	const struct causes *b = &addend->causes;
	double a_time = time_behind(sum, cause), b_time = time_behind(addend, cause);
	double a_here = saved_at_evidence(sum, cause), b_here = saved_at_evidence(addend, cause);
	double here = evidence_is_of_same_place(a->evidence[cause], b->evidence[cause])
			      ? a_here + b_here
			      : fmax(a_here, b_here);
	if (!a->evidence[cause] || b_here > a_here)
		a->evidence[cause] = b->evidence[cause];
	a->saved[cause] = mean_of(a->saved[cause], a_time, b->saved[cause], b_time);
	double whole = a->saved[cause] * (a_time + b_time);
	a->share_elsewhere[cause] = a->evidence[cause] && whole > 0 ? fmax(1 - here / whole, 0) : 0;
}

static void add_disassembly(struct causes *a, const struct causes *b)
{
	double a_here = a->disassembly ? a->modelled_work - a->work_elsewhere : 0;
	double b_here = b->disassembly ? b->modelled_work - b->work_elsewhere : 0;
	double here = a->disassembly == b->disassembly ? a_here + b_here : fmax(a_here, b_here);
	if (!a->disassembly || b_here > a_here)
		a->disassembly = b->disassembly;
	a->work_elsewhere = a->modelled_work + b->modelled_work - here;
}

void causes_add(struct counts *sum, const struct counts *addend)
{
	struct causes *a = &sum->causes;
	const struct causes *b = &addend->causes;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (a->saved[cause] > 0 || b->saved[cause] > 0)
			add_cause(sum, addend, cause);
	double a_time = sum->working_seconds, b_time = addend->working_seconds;
	a->perfect_memory = mean_of(a->perfect_memory, a_time, b->perfect_memory, b_time);
	a->perfect_core = mean_of(a->perfect_core, a_time, b->perfect_core, b_time);
	add_disassembly(a, b);
	a->cost += b->cost;
	a->cost_low += b->cost_low;
	a->cost_high += b->cost_high;
	a->fault_cost += b->fault_cost;
	a->modelled_work += b->modelled_work;
	a->replayed_work += b->replayed_work;
}

// The model gives thread-time. It becomes wall time at the ratio that the run had:
//     seconds * (waiting + (1 - waiting) * modelled_work / working_seconds)
double causes_modelled_seconds(const struct counts *counts)
{
	const struct causes *causes = &counts->causes;
	if (!(causes->replayed_work > causes->modelled_work / 2 && counts->working_seconds > 0))
		return NAN;
	double waiting = causes->saved[CAUSE_WAITING];
	return counts->seconds.value *
	       (waiting + (1 - waiting) * causes->modelled_work / counts->working_seconds);
}

double causes_share_saved(const struct counts *counts, enum cause cause)
{
	const double *saved = counts->causes.saved;
	return saved[cause] * (cause == CAUSE_WAITING ? 1 : 1 - saved[CAUSE_WAITING]);
}

double causes_seconds_saved(const struct counts *counts, enum cause cause)
{
	return counts->seconds.value * causes_share_saved(counts, cause);
}

double causes_measured_share(const struct counts *counts)
{
	double share = 0;
	for (enum cause cause = FIRST_MEASURED_CAUSE; cause < CAUSE_COUNT; cause++)
		share += causes_share_saved(counts, cause);
	return share;
}

bool causes_explain_time(const struct counts *counts)
{
	static const double widest_ratio = 3;
	double ratio = counts->causes.modelled_work / counts->working_seconds;
	return !isnan(causes_modelled_seconds(counts)) && ratio >= 1 / widest_ratio && ratio <= widest_ratio;
}

// A narrow cause says more than a wide one that includes it. So `tlb`, for example, is listed in place of
// `latency` if it gives three quarters of that saving.
static bool is_covered(const struct causes *causes, enum cause cause)
{
	static const double covering_share = 0.75;
	static const struct {
		enum cause narrow, wide;
	} inclusions[] = {
		{CAUSE_PARTIAL_LINES, CAUSE_BANDWIDTH},
		{CAUSE_TLB, CAUSE_BANDWIDTH},
		{CAUSE_CONFLICTS, CAUSE_BANDWIDTH},
		{CAUSE_SHARING, CAUSE_BANDWIDTH},
		{CAUSE_TLB, CAUSE_LATENCY},
		{CAUSE_CONFLICTS, CAUSE_LATENCY},
		{CAUSE_SHARING, CAUSE_LATENCY},
		{CAUSE_DIVIDER, CAUSE_ARITHMETIC},
		{CAUSE_DIVIDER, CAUSE_DEPENDENCY},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(inclusions); i++)
		if (inclusions[i].wide == cause &&
		    causes->saved[inclusions[i].narrow] >= covering_share * causes->saved[cause])
			return true;
	return false;
}

static struct cause_list list_causes(const struct counts *counts, bool covered)
{
	static const double least_share = 0.01;
	struct cause_list list = {0};
	for (enum cause cause = 0; cause < CAUSE_COUNT && counts->seconds.value > 0; cause++) {
		double share = causes_share_saved(counts, cause);
		if (!(share >= least_share) || is_covered(&counts->causes, cause) != covered)
			continue;
		int index = list.count++;
		for (; index > 0 && causes_share_saved(counts, list.items[index - 1]) < share; index--)
			list.items[index] = list.items[index - 1];
		list.items[index] = cause;
	}
	return list;
}

struct cause_list causes_listed(const struct counts *counts)
{
	return list_causes(counts, false);
}

struct cause_list causes_covered(const struct counts *counts)
{
	return list_causes(counts, true);
}

struct evidence evidence_unknown(void)
{
	struct evidence evidence = {.line = -1, .kind = WORK_UNKNOWN, .level = -1};
	for (enum fact fact = 0; fact < FACT_KIND_COUNT; fact++)
		evidence.facts[fact] = NAN;
	for (int i = 0; i < COMMONEST_KINDS; i++)
		evidence.commonest[i].kind = WORK_UNKNOWN;
	return evidence;
}

struct evidence *evidence_new(void)
{
	struct evidence *evidence = permanent_calloc(1, sizeof(*evidence));
	*evidence = evidence_unknown();
	return evidence;
}
