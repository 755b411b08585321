#include "model/causes_json.h"

#include <math.h>
#include <stdlib.h>

#include "model/point.h"
#include "util/jsonio.h"
#include "util/permanent.h"

const char *const cause_names[CAUSE_COUNT] = {
	[CAUSE_BANDWIDTH] = "bandwidth",     [CAUSE_PARTIAL_LINES] = "partial_lines",
	[CAUSE_LATENCY] = "latency",         [CAUSE_TLB] = "tlb",
	[CAUSE_CONFLICTS] = "conflicts",     [CAUSE_SHARING] = "sharing",
	[CAUSE_ARITHMETIC] = "arithmetic",   [CAUSE_INSTRUCTIONS] = "instructions",
	[CAUSE_DEPENDENCY] = "dependency",   [CAUSE_DIVIDER] = "divider",
	[CAUSE_BRANCHES] = "branches",       [CAUSE_DENORMALS] = "denormals",
	[CAUSE_PAGE_FAULTS] = "page_faults", [CAUSE_SYSTEM_CALLS] = "system_calls",
	[CAUSE_WAITING] = "waiting",
};

static const char *const fact_names[FACT_KIND_COUNT] = {
	[FACT_GB_PER_S] = "gb_per_s",
	[FACT_STORE_FILL_SHARE] = "store_fill_share",
	[FACT_USED_BYTES] = "used_bytes",
	[FACT_STRIDE] = "stride",
	[FACT_MISS_RATE] = "miss_rate",
	[FACT_MISSES_IN_FLIGHT] = "misses_in_flight",
	[FACT_PAGES] = "pages",
	[FACT_PAGE_BYTES] = "page_bytes",
	[FACT_THREADS] = "threads",
	[FACT_WIDTH_BITS] = "width_bits",
	[FACT_FMA_SHARE] = "fma_share",
	[FACT_PER_FLOP] = "instructions_per_flop",
	[FACT_PER_ITERATION] = "instructions_per_iteration",
	[FACT_CYCLES] = "cycles_per_iteration",
	[FACT_CHAIN_LENGTH] = "chain_length",
	[FACT_SUBNORMAL_RATE] = "subnormal_rate",
	[FACT_COUNT] = "count",
};

static const char *const work_kind_names[WORK_KIND_COUNT] = {
	[WORK_INTEGER] = "integer",
	[WORK_INTEGER_MULTIPLY] = "integer_multiply",
	[WORK_INTEGER_DIVIDE] = "integer_divide",
	[WORK_FP_ADD] = "fp_add",
	[WORK_FP_MULTIPLY] = "fp_multiply",
	[WORK_FP_FMA] = "fp_fma",
	[WORK_FP_DIVIDE] = "fp_divide",
	[WORK_FP_ROOT] = "fp_root",
	[WORK_VECTOR_INTEGER] = "vector_integer",
	[WORK_SHUFFLE] = "shuffle",
	[WORK_LOAD] = "load",
	[WORK_STORE] = "store",
	[WORK_GATHER] = "gather",
	[WORK_STACK] = "stack",
	[WORK_BRANCH] = "branch",
	[WORK_CALL] = "call",
	[WORK_ATOMIC] = "atomic",
};

// A derived number is rounded, so that it stays the same when its inputs lose their last digits in a file.
static double to_six_digits(double number)
{
	double scale = pow(10, 5 - floor(log10(number)));
	return number > 0 && isfinite(scale) && scale >= 1 ? round(number * scale) / scale : round(number);
}

// A number that is left out when it is 0.
static void nonzero_number(struct fields fields, const char *key, double *number)
{
	if (!fields.writing || (*number > 0 && isfinite(*number)))
		field_number(fields, key, number);
	if (!fields.writing)
		*number = fmax(*number, 0);
}

static void evidence_fields(struct fields fields, enum cause cause, struct evidence *evidence)
{
	fields = fields_omitting_nulls(fields);
	field_interned_text(fields, "function", &evidence->function);
	field_interned_text(fields, "file", &evidence->file);
	field_integer(fields, "line", &evidence->line);
	field_interned_text(fields, "instruction", &evidence->instruction);
	field_choice(fields, "kind", &evidence->kind, work_kind_names, WORK_KIND_COUNT);
	field_interned_text(fields, "array", &evidence->array);
	field_choice(fields, "level", &evidence->level, point_resource_names, LEVEL_COUNT);
	if (cause == CAUSE_SHARING)
		field_flag(fields, "false_sharing", &evidence->is_false_sharing);
	if (cause == CAUSE_DEPENDENCY || cause == CAUSE_LATENCY || cause == CAUSE_DIVIDER)
		field_flag(fields, "recurrence", &evidence->is_recurrence);
	for (enum fact fact = 0; fact < FACT_KIND_COUNT; fact++)
		field_number(fields, fact_names[fact], &evidence->facts[fact]);

	int kinds = 0;
	while (kinds < COMMONEST_KINDS && evidence->commonest[kinds].kind != WORK_UNKNOWN)
		kinds++;
	struct field_list commonest = field_list(fields, "commonest", (size_t)kinds);
	for (size_t i = 0; i < commonest.count && i < COMMONEST_KINDS; i++) {
		struct fields item = field_item(commonest, i);
		field_choice(item, "kind", &evidence->commonest[i].kind, work_kind_names, WORK_KIND_COUNT);
		nonzero_number(item, "share", &evidence->commonest[i].share);
	}
	field_interned_text(fields, "producer", &evidence->producer);
}

static void write_causes(struct fields fields, const char *key, const struct counts *counts,
			 struct cause_list causes)
{
	struct field_list list = field_list(fields, key, (size_t)causes.count);
	for (int i = 0; i < causes.count; i++) {
		struct fields item = field_item(list, (size_t)i);
		int cause = (int)causes.items[i];
		double seconds = to_six_digits(causes_seconds_saved(counts, cause));
		field_choice(item, "cause", &cause, cause_names, CAUSE_COUNT);
		field_number(item, "seconds_saved", &seconds);
		if (counts->causes.evidence[cause]) {
			struct evidence evidence = *counts->causes.evidence[cause];
			double elsewhere = round(counts->causes.share_elsewhere[cause] * 1e4) / 1e4;
			evidence_fields(item, cause, &evidence);
			nonzero_number(item, "share_elsewhere", &elsewhere);
		}
	}
}

// Reads only the evidence of each cause. Its saving is read from `model`.
static void read_evidence(struct fields fields, const char *key, struct causes *causes)
{
	enum { KEYS_WITHOUT_EVIDENCE = 2 };
	struct field_list list = field_list(fields, key, 0);
	for (size_t i = 0; i < list.count; i++) {
		struct fields item = field_item(list, i);
		int cause;
		field_choice(item, "cause", &cause, cause_names, CAUSE_COUNT);
		if (cause < 0 || causes->evidence[cause] ||
		    json_object_size(item.object) <= KEYS_WITHOUT_EVIDENCE)
			continue;
		struct evidence *evidence = evidence_new();
		evidence_fields(item, cause, evidence);
		causes->evidence[cause] = evidence;
		nonzero_number(item, "share_elsewhere", &causes->share_elsewhere[cause]);
	}
}

static bool has_savings(const struct causes *causes)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (causes->saved[cause] > 0)
			return true;
	return false;
}

static void model_fields(struct fields model, struct causes *causes)
{
	nonzero_number(model, "work_seconds", &causes->modelled_work);
	nonzero_number(model, "replayed_seconds", &causes->replayed_work);
	nonzero_number(model, "perfect_memory", &causes->perfect_memory);
	nonzero_number(model, "perfect_core", &causes->perfect_core);
	if (model.writing && !has_savings(causes))
		return;
	struct fields savings = field_object(model, "savings");
	for (enum cause cause = 0; savings.object && cause < CAUSE_COUNT; cause++)
		nonzero_number(savings, cause_names[cause], &causes->saved[cause]);
}

static void write_all_causes(struct fields fields, struct counts *counts)
{
	double seconds = to_six_digits(causes_modelled_seconds(counts));
	field_number(fields, "modelled_seconds", &seconds);
	json_object_set_new_nocheck(fields.object, "causes", json_array());
	if (!(counts->causes.modelled_work > 0) && !has_savings(&counts->causes))
		return;
	write_causes(fields, "causes", counts, causes_listed(counts));
	struct fields model = field_object(fields, "model");
	model_fields(model, &counts->causes);
	// Covered causes are saved too, since a sum of points may list a cause that none of them lists alone.
	write_causes(model, "covered_causes", counts, causes_covered(counts));
}

static void cost_fields(struct fields fields, struct causes *causes)
{
	if (fields.writing ? !(causes->cost > 0) : !json_object_get(fields.object, "cost"))
		return;
	struct estimate cost = {causes->cost, causes->cost_low, causes->cost_high};
	field_estimate(fields, "cost", "cost_range", &cost);
	causes->cost = fmax(cost.value, 0);
	causes->cost_low = fmax(cost.low, 0);
	causes->cost_high = fmax(cost.high, 0);
	nonzero_number(fields, "fault_cost", &causes->fault_cost);
}

void causes_fields(struct fields fields, struct counts *counts)
{
	if (fields.writing) {
		cost_fields(fields, &counts->causes);
		write_all_causes(fields, counts);
		return;
	}
	counts->causes = (struct causes){0};
	cost_fields(fields, &counts->causes);
	read_evidence(fields, "causes", &counts->causes);
	struct fields model = field_object(fields, "model");
	if (!model.object)
		return;
	model_fields(model, &counts->causes);
	read_evidence(model, "covered_causes", &counts->causes);
}

static void instruction_fields(struct fields fields, struct disassembled *instruction)
{
	fields = fields_omitting_nulls(fields);
	field_number(fields, "address", &instruction->address);
	field_interned_text(fields, "text", &instruction->text);
	field_interned_text(fields, "file", &instruction->file);
	field_integer(fields, "line", &instruction->line);
	nonzero_number(fields, "runs", &instruction->runs);
	nonzero_number(fields, "critical_cycles", &instruction->critical_cycles);
	field_number(fields, "miss_rate", &instruction->miss_rate);
	for (enum level level = 0; level < LEVEL_COUNT; level++)
		nonzero_number(fields, point_resource_names[level], &instruction->levels[level]);
	// A stride may be negative, which field_number() would refuse.
	if (!fields.writing)
		instruction->stride = jsonio_number_value(json_object_get(fields.object, "stride"));
	else if (isfinite(instruction->stride))
		json_object_set_new(fields.object, "stride", jsonio_number(instruction->stride));
}

void disassembly_field(struct fields fields, const struct disassembly **disassembly)
{
	if (fields.writing && !*disassembly)
		return;
	struct fields inner = fields_omitting_nulls(field_object(fields, "disassembly"));
	if (!inner.object)
		return;
	struct disassembly copy = fields.writing ? **disassembly : (struct disassembly){0};
	double omitted = (double)copy.omitted;
	field_number(inner, "trip_count", &copy.trip_count);
	field_number(inner, "cycles_per_iteration", &copy.cycles);
	nonzero_number(inner, "omitted", &omitted);
	struct field_list list = field_list(inner, "instructions", copy.count);
	if (fields.writing) {
		for (size_t i = 0; i < list.count; i++) {
			struct disassembled instruction = copy.instructions[i];
			instruction_fields(field_item(list, i), &instruction);
		}
		return;
	}
	struct disassembled *instructions = permanent_calloc(list.count, sizeof(*instructions));
	for (size_t i = 0; i < list.count; i++)
		instruction_fields(field_item(list, i), &instructions[i]);
	struct disassembly *read = permanent_calloc(1, sizeof(*read));
	*read = (struct disassembly){copy.trip_count, copy.cycles, list.count, (size_t)fmin(omitted, 1e9),
				     instructions};
	*disassembly = read;
}
