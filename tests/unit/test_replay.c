// Holds the model to loops whose cost can be worked out by hand, on a machine with round figures.
#include "samples.h"

#include "records/estimate.h"
#include "replay/passes.h"
#include "replay/pricing.h"
#include "replay/replay.h"
#include "util/util.h"

enum { EXCERPTS = 16, STEPS = 8000, RUN_ITERATIONS = 100000000, MOST_INSTRUCTIONS = 12, LOOP_START = 0x1000 };
enum { L1_BYTES = 32 << 10, L2_BYTES = 1 << 20, HEAP = 1 << 30 };
static const struct cache_sizes caches = {L1_BYTES, L2_BYTES, 32 << 20};

// cmocka's own comparison lets NAN pass.
#define assert_within(value, expected, slack)                                                   \
	do {                                                                                    \
		if (!(fabs((value) - (expected)) <= (slack)))                                   \
			fail_msg(#value " is %g, not %g", (double)(value), (double)(expected)); \
	} while (0)

static struct roofs round_machine(void)
{
	struct roofs roofs = roofs_on_paper(1, 2, 2, 8); // a line from DRAM takes 8 cycles
	struct core *core = &roofs.core;
	*core = (struct core){.ghz = 1,
			      .issue_width = 4,
			      .window = 200,
			      .store_queue = 50,
			      .integer_scheduler = 1000,
			      .vector_scheduler = 1000,
			      .mispredict = 20,
			      .computed_forward = 6,
			      .failed_forward = 10,
			      .denormal_multiply = 150,
			      .l1_bytes = L1_BYTES,
			      .l1_ways = 8,
			      .l2_bytes = L2_BYTES,
			      .l2_ways = 16,
			      .misses = {{0}, {14, 2, 2}, {50, 4, 4}, {300, 30, 30}},
			      .conflict_load_gap = 6,
			      .conflict_store_gap = 12,
			      .first_tlb_pages = 64,
			      .second_tlb_pages = 1024,
			      .second_tlb = {7, 1},
			      .near_walk = {40, 20},
			      .far_walk = {100, 40},
			      .line_move = 200,
			      .contended_atomic = 100,
			      .contended_store = 20};
	for (enum op_class class = 0; class < OP_CLASS_COUNT; class ++)
		for (enum width width = 0; width < WIDTH_TILE; width++)
			core->ops[class][width] = (struct op_cost){1, 0.25};
	core->ops[OP_TAKEN_BRANCH][0] = (struct op_cost){1, 1};
	core->ops[OP_LOAD][0] = (struct op_cost){4, 0.5};
	core->ops[OP_STORE][0] = (struct op_cost){1, 1};
	core->ops[OP_FP_ADD][0] = (struct op_cost){4, 1};
	core->ops[OP_FP_MULTIPLY][0] = (struct op_cost){5, 1};
	core->ops[OP_DIVIDE_64][0] = (struct op_cost){20, 10};
	core->ops[OP_ATOMIC][0] = (struct op_cost){20, 20};
	return roofs;
}

struct instruction {
	const char *bytes; // none is 0
	int operation;     // plus one, for fp64 arithmetic
	uint64_t (*address)(uint64_t iteration, int thread);
	bool loads, stores, is_subnormal;
	bool may_skip_next; // at random
	bool is_in_caller;
	uint32_t string_bytes;
};

#define ADD_TO_XMM0 .bytes = "\xf2\x0f\x58\xc1", .operation = OPERATION_ADD + 1 // addsd %xmm1, %xmm0
#define CLEAR_XMM0 .bytes = "\x66\x0f\xef\xc0"                                  // pxor %xmm0, %xmm0
#define FRESH_SUM .bytes = "\xc5\xf3\x58\xd1", .operation = OPERATION_ADD + 1   // vaddsd %xmm1, %xmm1, %xmm2
#define FRESH_PRODUCT .bytes = "\xc5\xf3\x59\xd1", .operation = OPERATION_MUL + 1   // vmulsd, likewise
#define FRESH_QUOTIENT .bytes = "\xc5\xf3\x5e\xd1", .operation = OPERATION_DIV + 1  // vdivsd, likewise
#define INTEGER_WORK .bytes = "\x48\x8d\x53\x01"                                    // lea 1(%rbx), %rdx
#define LOAD .bytes = "\x48\x8b\x13", .loads = true                                 // mov (%rbx), %rdx
#define STORE .bytes = "\x48\x89\x13", .stores = true                               // mov %rdx, (%rbx)
#define CHASE .bytes = "\x48\x8b\x1b", .loads = true                                // mov (%rbx), %rbx
#define INCREMENT .bytes = "\x48\xff\x03", .loads = true, .stores = true            // incq (%rbx)
#define ATOMIC_INCREMENT .bytes = "\xf0\x48\xff\x03", .loads = true, .stores = true // lock incq (%rbx)
#define FILL .bytes = "\xf3\xaa", .stores = true                                    // rep stosb
#define BRANCH .bytes = "\x75\x04"                                                  // jne

// Its last instruction jumps back to the first.
struct kernel {
	struct instruction instructions[MOST_INSTRUCTIONS];
	double lines[LEVEL_COUNT]; // that each level serves in an iteration, as the cache models would count
	double l2_gb_per_s;        // or 0 if its lines are free
	int threads;
	bool on_small_pages;
	int vector_scheduler; // its entries, or 0 for more than the window has
};

static uint64_t mixed(uint64_t value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static int length_of(const struct kernel *kernel)
{
	int length = 0;
	while (kernel->instructions[length].bytes)
		length++;
	return length;
}

static struct site *site_of(struct excerpts *excerpts, const struct instruction *instruction, int index)
{
	struct op op = {.length = strlen(instruction->bytes), .flops = instruction->operation > 0};
	memcpy(op.bytes, instruction->bytes, op.length);
	int kind = op.flops ? flop_kind(PRECISION_FP64, WIDTH_SCALAR, instruction->operation - 1) : 0;
	struct replayed_loop *loop = excerpts_loop(
		excerpts, (struct row_key){.function = 1 + instruction->is_in_caller, .loop = LOOP_START});
	return excerpts_site(excerpts, loop, LOOP_START + 4 * index, excerpts_op(excerpts, &op, kind));
}

static void add_iteration(struct excerpts *excerpts, struct excerpt *excerpt, const struct kernel *kernel,
			  uint64_t iteration)
{
	for (int i = 0, length = length_of(kernel); i < length; i++) {
		const struct instruction *instruction = &kernel->instructions[i];
		bool skips = instruction->may_skip_next && mixed(iteration) % 2;
		excerpt->steps[excerpt->step_count++] =
			(struct step){.site = site_of(excerpts, instruction, i),
				      .access_count = instruction->address != NULL,
				      .is_subnormal = instruction->is_subnormal,
				      .is_taken = skips || i == length - 1};
		if (instruction->address)
			excerpt->accesses[excerpt->access_count++] = (struct data_access){
				.address = HEAP + instruction->address(iteration, (int)excerpt->thread),
				.bytes = instruction->string_bytes ?: 8,
				.loads = instruction->loads,
				.stores = instruction->stores,
				.in_huge_page = !kernel->on_small_pages};
		i += skips;
	}
}

// The loop is said to have taken `measured_cycles` an iteration.
static struct counts replay_kernel(const struct kernel *kernel, double measured_cycles)
{
	struct excerpts excerpts = {0};
	double steps = 0, iterations = 0;
	for (int i = 0; i < EXCERPTS; i++) {
		struct excerpt *excerpt =
			excerpts_add(&excerpts, STEPS + MOST_INSTRUCTIONS, STEPS + MOST_INSTRUCTIONS);
		excerpt->thread = kernel->threads > 1 ? i % kernel->threads : 0;
		excerpt->started = i;
		excerpt->weight = 1;
		excerpt->knows_page_sizes = true;
		for (uint64_t iteration = mixed(i) % RUN_ITERATIONS; excerpt->step_count < STEPS;
		     iterations++)
			add_iteration(&excerpts, excerpt, kernel, iteration++);
		steps += (double)excerpt->step_count;
	}
	struct recording recording = {.facts = {.line_bytes = {0, 64, 64, 64}, .last_cache_lines = 2048}};
	struct row *row = recording_row(&recording, excerpts.loops[0]->key);
	row->versions[VERSION_FAST].instructions = row->exposure[COVERAGE_ALL] =
		RUN_ITERATIONS * steps / iterations;
	for (enum level level = LEVEL_L2; level < LEVEL_COUNT; level++)
		row->lines[level][DIRECTION_READ] = kernel->lines[level] * RUN_ITERATIONS;
	row->native.thread_seconds = measured_cycles * RUN_ITERATIONS * 1e-9;
	row->native.wall_seconds = row->native.thread_seconds / fmax(kernel->threads, 1);

	struct roofs roofs = round_machine();
	if (kernel->l2_gb_per_s)
		roofs_set_memory(&roofs, (struct memory_roof){1, LEVEL_L2, ACCESS_READ, kernel->l2_gb_per_s,
							      NAN, NAN});
	if (kernel->vector_scheduler)
		roofs.core.vector_scheduler = kernel->vector_scheduler;
	replay_for_causes(&recording, &excerpts, NULL, &roofs, caches);
	struct group all = group_of_all(&recording);
	struct counts counts = estimate_part(&all, &recording.facts);
	roofs_release(&roofs);
	excerpts_release(&excerpts);
	recording_release(&recording);
	return counts;
}

static double modelled_cycles(const struct counts *counts)
{
	return counts->causes.modelled_work * 1e9 / RUN_ITERATIONS;
}

// An iteration takes `cycles`, and `lifted_cycles` without the cause. Returns its evidence.
static const struct evidence *expect(const struct kernel *kernel, double cycles, enum cause cause,
				     double lifted_cycles)
{
	struct counts counts = replay_kernel(kernel, cycles);
	assert_within(modelled_cycles(&counts), cycles, 0.05 * cycles);
	assert_within(counts.causes.saved[cause], 1 - lifted_cycles / cycles, 0.03);
	assert_int_equal(counts.causes.perfect_memory > counts.causes.perfect_core, cause < FIRST_CORE_CAUSE);
	assert_non_null(counts.causes.evidence[cause]);
	return counts.causes.evidence[cause];
}

static void a_sum_waits_for_its_additions(void **state)
{
	(void)state;
	const struct evidence *evidence =
		expect(&(struct kernel){.instructions = {{ADD_TO_XMM0}, {BRANCH}}}, 4, CAUSE_DEPENDENCY, 1);
	assert_int_equal(evidence->kind, WORK_FP_ADD);
	assert_true(evidence->is_recurrence);
	assert_within(evidence->facts[FACT_CYCLES], 4, 0.05);
	assert_within(evidence->facts[FACT_CHAIN_LENGTH], 1, 0.05);
	assert_string_equal(evidence->instruction, "addsd %xmm1, %xmm0");
}

static void the_critical_path_goes_on_through_a_full_scheduler(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{CLEAR_XMM0}, [10] = {BRANCH}}, .vector_scheduler = 6};
	for (int i = 1; i < 10; i++)
		kernel.instructions[i] = (struct instruction){ADD_TO_XMM0};
	struct counts counts = replay_kernel(&kernel, 24);
	double cycles = modelled_cycles(&counts);
	assert_within(counts.causes.evidence[CAUSE_DEPENDENCY]->facts[FACT_CYCLES], cycles, 0.2 * cycles);
}

static void independent_additions_fill_their_pipe(void **state)
{
	(void)state;
	expect(&(struct kernel){.instructions = {{FRESH_SUM}, {FRESH_SUM}, {FRESH_SUM}, {BRANCH}}}, 3,
	       CAUSE_ARITHMETIC, 1);
}

static void integer_work_fills_the_issue_width(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{FRESH_SUM}, [10] = {BRANCH}}};
	for (int i = 1; i < 10; i++)
		kernel.instructions[i] = (struct instruction){INTEGER_WORK};
	const struct evidence *evidence = expect(&kernel, 11 / 4.0, CAUSE_INSTRUCTIONS, 1);
	assert_within(evidence->facts[FACT_PER_ITERATION], 11, 0.05);
	assert_int_equal(evidence->commonest[0].kind, WORK_INTEGER);
}

static void a_division_holds_the_divider(void **state)
{
	(void)state;
	const struct evidence *evidence =
		expect(&(struct kernel){.instructions = {{FRESH_QUOTIENT}, {BRANCH}}}, 10, CAUSE_DIVIDER, 1);
	assert_int_equal(evidence->kind, WORK_FP_DIVIDE);
}

static void a_random_branch_is_missed_half_the_time(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{BRANCH, .may_skip_next = true}, {INTEGER_WORK}, {BRANCH}}};
	const struct evidence *evidence = expect(&kernel, 11.5, CAUSE_BRANCHES, 1.5);
	assert_within(evidence->facts[FACT_MISS_RATE], 0.5, 0.02);
	// Each run of the branch is on the critical path, but none feeds the next.
	assert_false(replay_kernel(&kernel, 11.5).causes.evidence[CAUSE_DEPENDENCY]->is_recurrence);
}

static void a_subnormal_product_takes_an_assist(void **state)
{
	(void)state;
	expect(&(struct kernel){.instructions = {{FRESH_PRODUCT, .is_subnormal = true}, {BRANCH}}}, 151,
	       CAUSE_DENORMALS, 1);
}

static uint64_t each_word(uint64_t iteration, int thread)
{
	(void)thread;
	return 8 * iteration;
}

static uint64_t each_line(uint64_t iteration, int thread)
{
	return 8 * each_word(iteration, thread);
}

static uint64_t each_32_bytes(uint64_t iteration, int thread)
{
	return 4 * each_word(iteration, thread);
}

static uint64_t each_32_bytes_after_8(uint64_t iteration, int thread)
{
	return each_32_bytes(iteration, thread) + 8;
}

static void a_stream_takes_the_bandwidth(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{LOAD, .address = each_32_bytes},
						 {LOAD, .address = each_32_bytes_after_8},
						 {BRANCH}},
				.lines[LEVEL_DRAM] = 0.5};
	assert_int_equal(expect(&kernel, 4, CAUSE_BANDWIDTH, 1)->level, LEVEL_DRAM);
	assert_within(expect(&kernel, 4, CAUSE_PARTIAL_LINES, 2)->facts[FACT_USED_BYTES], 32, 0);
}

static void one_word_of_each_line_wastes_the_rest(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{LOAD, .address = each_line}, {BRANCH}},
				.lines[LEVEL_DRAM] = 1};
	const struct evidence *evidence = expect(&kernel, 8, CAUSE_PARTIAL_LINES, 1);
	assert_within(evidence->facts[FACT_USED_BYTES], 8, 0);
	assert_within(evidence->facts[FACT_STRIDE], 64, 0);
}

static void the_level_that_wastes_lines_is_named(void **state)
{
	(void)state;
	// DRAM takes more of the time, but delivers each line only once for its eight words.
	struct kernel kernel = {.instructions = {{LOAD, .address = each_line}, {BRANCH}},
				.lines = {[LEVEL_L2] = 1, [LEVEL_L3] = 0.125, [LEVEL_DRAM] = 0.125},
				.l2_gb_per_s = 64};
	struct counts counts = replay_kernel(&kernel, 2);
	assert_int_equal(counts.causes.evidence[CAUSE_BANDWIDTH]->level, LEVEL_DRAM);
	assert_int_equal(counts.causes.evidence[CAUSE_PARTIAL_LINES]->level, LEVEL_L2);
}

static uint64_t any_line(uint64_t iteration, int thread)
{
	return each_line(mixed(iteration) % (1 << 20), thread);
}

static void a_chase_waits_for_each_miss(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{CHASE, .address = any_line}, {BRANCH}},
				.lines[LEVEL_DRAM] = 1};
	const struct evidence *evidence = expect(&kernel, 300, CAUSE_LATENCY, 8);
	assert_int_equal(evidence->level, LEVEL_DRAM);
	assert_true(evidence->is_recurrence);
	assert_within(evidence->facts[FACT_MISSES_IN_FLIGHT], 1, 0.05);
}

static void independent_misses_overlap(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{LOAD, .address = any_line}, {BRANCH}},
				.lines[LEVEL_DRAM] = 1};
	assert_within(expect(&kernel, 30, CAUSE_LATENCY, 8)->facts[FACT_MISSES_IN_FLIGHT], 10, 0.5);
}

static uint64_t down_a_column(uint64_t iteration, int thread)
{
	return iteration % 32 * 4096 + each_word(iteration / 32 % 8, thread);
}

static void a_column_in_one_set_conflicts(void **state)
{
	(void)state;
	const struct evidence *evidence =
		expect(&(struct kernel){.instructions = {{LOAD, .address = down_a_column}, {BRANCH}}}, 6,
		       CAUSE_CONFLICTS, 1);
	assert_int_equal(evidence->level, LEVEL_L1);
	assert_within(evidence->facts[FACT_STRIDE], 4096, 0);
}

static uint64_t down_even_rows(uint64_t iteration, int thread)
{
	return down_a_column(2 * iteration, thread);
}

static uint64_t down_odd_rows(uint64_t iteration, int thread)
{
	return down_a_column(2 * iteration + 1, thread);
}

static void an_unrolled_loop_has_the_stride_of_its_source(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{LOAD, .address = down_even_rows},
						 {LOAD, .address = down_odd_rows},
						 {BRANCH}}};
	assert_within(expect(&kernel, 12, CAUSE_CONFLICTS, 1)->facts[FACT_STRIDE], 4096, 0);
}

static uint64_t down_a_padded_column(uint64_t iteration, int thread)
{
	return down_a_column(iteration, thread) + each_line(iteration % 32, thread);
}

static void a_padded_column_does_not(void **state)
{
	(void)state;
	struct counts counts = replay_kernel(
		&(struct kernel){.instructions = {{LOAD, .address = down_a_padded_column}, {BRANCH}}}, 1);
	assert_within(modelled_cycles(&counts), 1, 0.02);
	assert_within(counts.causes.perfect_memory, 0, 0.01);
}

static uint64_t each_of_many_pages(uint64_t iteration, int thread)
{
	uint64_t page = iteration * 1237 % 8192;
	page ^= page >> 3; // every one in turn, with no stride
	return page * 4096 + each_line(page % 64, thread);
}

static void more_pages_than_the_tlb_holds_are_walked(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{LOAD, .address = each_of_many_pages}, {BRANCH}},
				.lines[LEVEL_L2] = 1,
				.on_small_pages = true};
	const struct evidence *evidence = expect(&kernel, 20, CAUSE_TLB, 2);
	assert_within(evidence->facts[FACT_PAGES], 8192, 400);
	kernel.on_small_pages = false;
	struct counts counts = replay_kernel(&kernel, 2);
	assert_within(counts.causes.saved[CAUSE_TLB], 0, 0.01);
}

static uint64_t own_word(uint64_t iteration, int thread)
{
	(void)iteration;
	return each_word(thread, thread);
}

static uint64_t same_word(uint64_t iteration, int thread)
{
	(void)thread;
	return own_word(iteration, 0);
}

static uint64_t own_line(uint64_t iteration, int thread)
{
	return 8 * own_word(iteration, thread);
}

// A line is looked at only every other access, so it is held somewhat longer than on the machine.
static void threads_contend_for_a_line(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{ATOMIC_INCREMENT, .address = own_word}, {BRANCH}},
				.threads = 2};
	struct counts counts = replay_kernel(&kernel, 100);
	assert_within(modelled_cycles(&counts), 90, 25);
	assert_within(counts.causes.saved[CAUSE_SHARING], 0.75, 0.08);
	assert_true(counts.causes.evidence[CAUSE_SHARING]->is_false_sharing);

	kernel.instructions[0].address = same_word;
	assert_false(replay_kernel(&kernel, 100).causes.evidence[CAUSE_SHARING]->is_false_sharing);
	kernel.instructions[0].address = own_line;
	assert_within(replay_kernel(&kernel, 20).causes.saved[CAUSE_SHARING], 0, 0);
}

static uint64_t line_by_turns(uint64_t iteration, int thread)
{
	return own_line(iteration, (int)((iteration >> 19) + thread) % 2);
}

static void lines_that_only_change_hands_are_not_fought_over(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{ATOMIC_INCREMENT, .address = line_by_turns}, {BRANCH}},
				.threads = 2};
	assert_within(replay_kernel(&kernel, 40).causes.saved[CAUSE_SHARING], 0, 0.01);
	// Nor can sharing save what the loop does not take.
	kernel.instructions[0].address = own_word;
	assert_within(replay_kernel(&kernel, 20).causes.saved[CAUSE_SHARING], 0, 0.02);
}

static void a_column_that_is_updated_pays_for_its_write_backs(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{LOAD, .address = down_a_column},
						 {STORE, .address = down_a_column},
						 {BRANCH}}};
	expect(&kernel, 12, CAUSE_CONFLICTS, 1);
}

static uint64_t down_a_long_column(uint64_t iteration, int thread)
{
	(void)thread;
	return iteration % 2048 * 4096 + iteration / 2048 % 512 * 8;
}

static void a_column_too_long_for_l1_still_crowds_one_set(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{INCREMENT, .address = down_a_long_column}, {BRANCH}},
				.lines[LEVEL_L2] = 1};
	struct counts counts = replay_kernel(&kernel, 12);
	assert_within(modelled_cycles(&counts), 12, 1);
	assert_true(counts.causes.saved[CAUSE_CONFLICTS] > 0.5);
}

static void a_value_passes_through_memory(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{INCREMENT, .address = same_word},
						 {INCREMENT, .address = same_word},
						 {BRANCH}}};
	assert_true(expect(&kernel, 4, CAUSE_DEPENDENCY, 2)->is_recurrence);
}

static uint64_t on_the_stack(uint64_t iteration, int thread)
{
	(void)iteration, (void)thread;
	return 0;
}

static void a_long_string_keeps_its_time_from_the_stores_after_it(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{FILL, .address = on_the_stack, .string_bytes = 16384}}};
	for (int i = 1; i < 8; i++)
		kernel.instructions[i] =
			(struct instruction){STORE, .address = on_the_stack, .is_in_caller = true};
	struct excerpts excerpts = {0};
	struct excerpt *excerpt = excerpts_add(&excerpts, STEPS, STEPS);
	excerpt->weight = 1;
	for (uint64_t iteration = 0; iteration < STEPS / 8; iteration++)
		add_iteration(&excerpts, excerpt, &kernel, iteration);
	struct roofs roofs = round_machine();
	free(passes_run(&excerpts, &(struct recording){0}, &roofs, caches));
	const struct timed_work *string = &excerpts.loops[0]->weighted,
				*caller = &excerpts.loops[1]->weighted;
	assert_within(string->cycles[AS_IT_IS] / string->instructions, 16384.0 / 32 * 0.25, 8);
	assert_within(caller->cycles[AS_IT_IS] / caller->instructions, 0, 1);
	roofs_release(&roofs);
	excerpts_release(&excerpts);
}

// Each loop was seen once, so its pipeline is in doubt by half.
static void a_loop_that_waits_for_its_transfers_has_no_doubt_from_its_pipeline(void **state)
{
	(void)state;
	struct replayed_loop loop = {.weighted = {.cycles[AS_IT_IS] = 100, .instructions = 100},
				     .scatter = {1e4, 1e4, 1e4},
				     .line_cycles[LEVEL_L2] = 2};
	struct group group = {.instructions = 1000};
	assert_within(sqrt(price_variance(&loop, &group, &(struct core){0})), 500, 1e-6);
	group.bytes[LEVEL_L2][DIRECTION_READ] = 1000 * CACHE_LINE;
	assert_within(price_variance(&loop, &group, &(struct core){0}), 0, 1e-6);
}

static void unseen_code_pays_for_the_traffic_of_each_level(void **state)
{
	(void)state;
	struct roofs roofs = round_machine();
	roofs_set_memory(&roofs, (struct memory_roof){1, LEVEL_L3, ACCESS_READ, 16, NAN, NAN});
	struct group group = {.instructions = 1000};
	assert_within(guessed_cycles(&group, &roofs), 1000, 1e-6);
	group.bytes[LEVEL_L3][DIRECTION_READ] = 64000;
	assert_within(guessed_cycles(&group, &roofs), 4000, 1e-6);
	roofs_release(&roofs);
}

static void the_measured_time_changes_no_modelled_one(void **state)
{
	(void)state;
	struct kernel kernel = {.instructions = {{ADD_TO_XMM0}, {BRANCH}}};
	struct counts quick = replay_kernel(&kernel, 2), slow = replay_kernel(&kernel, 40);
	assert_within(modelled_cycles(&quick), 4, 0.01);
	assert_within(modelled_cycles(&slow), 4, 0.01);
	// No saving passes the time, and little of what the model does not explain is claimed.
	assert_within(quick.causes.saved[CAUSE_DEPENDENCY], 0.75, 0.03);
	assert_within(slow.causes.saved[CAUSE_DEPENDENCY], 3 / 0.7 / 40, 0.01);
}

static void any_bytes_decode_to_a_sound_op(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 20000; seed++) {
		uint64_t words[] = {mixed(seed), mixed(~seed)};
		struct op op = {.length = MOST_OP_BYTES};
		memcpy(op.bytes, words, sizeof(op.bytes));
		op.bytes[0] = seed % 4 ? op.bytes[0] : "\x0f\xc4\xc5\x62"[seed / 4 % 4];
		op_decode(&op, 0);
		assert_in_range(op.class, 0, NO_CLASS);
		assert_in_range(op.width, WIDTH_SCALAR, WIDTH_512);
		assert_in_range(op.kind, 0, WORK_KIND_COUNT - 1);
		for (int i = 0; i < op.results.count; i++)
			assert_in_range(op.results.numbers[i], 0, OP_REGISTERS - 1);
	}
}

static void instructions_have_their_classes(void **state)
{
	(void)state;
	static const struct {
		const char *bytes;
		int class, sources;
	} cases[] = {
		{"\x31\xc0", NO_CLASS, 0},                   // xor %eax, %eax
		{"\x31\xd8", OP_INTEGER, 2},                 // xor %ebx, %eax
		{"\x48\x89\xd8", OP_MOVE, 1},                // mov %rbx, %rax
		{"\x88\xd8", OP_MOVE, 2},                    // mov %bl, %al
		{"\x48\x0f\x44\xc3", OP_SHIFT, 3},           // cmove %rbx, %rax
		{"\x48\xf7\xfb", OP_DIVIDE_SHORT, 3},        // idiv %rbx
		{"\x53", NO_CLASS, 1},                       // push %rbx
		{"\xf3\xa4", OP_STRING, 3},                  // rep movsb
		{"\x48\x87\x03", OP_ATOMIC, 1},              // xchg %rax, (%rbx)
		{"\xf2\x0f\x10\x03", NO_CLASS, 0},           // movsd (%rbx), %xmm0
		{"\xf2\x0f\x2a\xc3", OP_CONVERT, 2},         // cvtsi2sd %ebx, %xmm0
		{"\x66\x0f\x2f\xc1", OP_TRANSFER, 2},        // comisd %xmm1, %xmm0
		{"\x66\x0f\x14\xc1", OP_SHUFFLE, 2},         // unpcklpd %xmm1, %xmm0
		{"\xc4\xe2\x7d\x19\x03", NO_CLASS, 0},       // vbroadcastsd (%rbx), %ymm0
		{"\xc4\xe3\xfd\x01\xc1\x1b", OP_PERMUTE, 1}, // vpermpd $27, %ymm1, %ymm0
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct op op = {.length = strlen(cases[i].bytes)};
		memcpy(op.bytes, cases[i].bytes, op.length);
		op_decode(&op, 0);
		assert_int_equal(100 * i + op.class, 100 * i + cases[i].class);
		assert_int_equal(100 * i + op.sources.count, 100 * i + cases[i].sources);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sum_waits_for_its_additions),
		cmocka_unit_test(the_critical_path_goes_on_through_a_full_scheduler),
		cmocka_unit_test(independent_additions_fill_their_pipe),
		cmocka_unit_test(integer_work_fills_the_issue_width),
		cmocka_unit_test(a_division_holds_the_divider),
		cmocka_unit_test(a_random_branch_is_missed_half_the_time),
		cmocka_unit_test(a_subnormal_product_takes_an_assist),
		cmocka_unit_test(a_stream_takes_the_bandwidth),
		cmocka_unit_test(one_word_of_each_line_wastes_the_rest),
		cmocka_unit_test(the_level_that_wastes_lines_is_named),
		cmocka_unit_test(a_chase_waits_for_each_miss),
		cmocka_unit_test(independent_misses_overlap),
		cmocka_unit_test(a_column_in_one_set_conflicts),
		cmocka_unit_test(an_unrolled_loop_has_the_stride_of_its_source),
		cmocka_unit_test(a_padded_column_does_not),
		cmocka_unit_test(more_pages_than_the_tlb_holds_are_walked),
		cmocka_unit_test(threads_contend_for_a_line),
		cmocka_unit_test(lines_that_only_change_hands_are_not_fought_over),
		cmocka_unit_test(a_column_that_is_updated_pays_for_its_write_backs),
		cmocka_unit_test(a_column_too_long_for_l1_still_crowds_one_set),
		cmocka_unit_test(a_value_passes_through_memory),
		cmocka_unit_test(a_long_string_keeps_its_time_from_the_stores_after_it),
		cmocka_unit_test(a_loop_that_waits_for_its_transfers_has_no_doubt_from_its_pipeline),
		cmocka_unit_test(unseen_code_pays_for_the_traffic_of_each_level),
		cmocka_unit_test(the_measured_time_changes_no_modelled_one),
		cmocka_unit_test(any_bytes_decode_to_a_sound_op),
		cmocka_unit_test(instructions_have_their_classes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
