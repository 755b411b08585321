#include "samples.h"

#include "model/result.h"
#include "report/explain.h"
#include "report/summary.h"
#include "report/text.h"
#include "util/permanent.h"
#include "words/note_text.h"

static const char gcc_o2[] = "GNU C17 12.2.0 -mtune=generic -march=x86-64 -g -O2";

// A function of scalar code, far below its roofs.
static struct part *add_code(struct measurement *run, const char *name, double seconds)
{
	struct part *function = parts_add(&run->functions, name);
	function->point.counts = sample_run(seconds, 0, 1e6).total;
	function->module = xstrdup("/home/user/app");
	function->file = xasprintf("src/%s.c", name);
	set_flops(&function->point.counts, 2e8 * seconds, PRECISION_FP64, WIDTH_SCALAR);
	return function;
}

static struct evidence *blame(struct part *part, enum cause cause, double share)
{
	struct evidence *evidence = add_cause(&part->point.counts, cause, share);
	evidence->file = intern_text(part->file);
	evidence->line = 16;
	return evidence;
}

static struct result result_of(struct measurement run)
{
	struct result result;
	struct roofs roofs = sample_roofs();
	run.total = parts_sum(&run.functions);
	result_init(&result, (char *[]){"./app", NULL}, &run);
	result_place(&result, &roofs);
	roofs_release(&roofs);
	measurement_release(&run);
	return result;
}

// The headline and each row on a line of its own, and then the text report. It lasts.
static const char *words_of(const struct result *result)
{
	char *text;
	size_t size;
	FILE *stream = xopen_memstream(&text, &size);
	struct summary summary = summary_of(result);
	for (size_t i = 0; i < summary.count; i++)
		fprintf(stream, "%s: %s\n", summary.items[i].label, summary.items[i].text);
	summary_release(&summary);
	report_text(stream, result, (struct text_options){.verbose = true});
	for (size_t i = 0; i < result->functions.count; i++)
		if (can_explain(&result->functions.items[i]))
			report_explanation(stream, result, &result->functions.items[i]);
	fclose(stream);
	const char *words = intern_text(text);
	free(text);
	return words;
}

static const char *report_on(struct measurement run)
{
	struct result result = result_of(run);
	const char *words = words_of(&result);
	result_release(&result);
	return words;
}

static const char *find(const char *report, const char *words)
{
	if (!strstr(report, words))
		fail_msg("no '%s' in:\n%s", words, report);
	return strstr(report, words);
}

static void assert_lacks(const char *report, const char *words)
{
	if (strstr(report, words))
		fail_msg("'%s' in:\n%s", words, report);
}

static struct measurement serial_sum(const char *producer)
{
	struct measurement run = sample_run(0, 0, 0);
	struct evidence *evidence = blame(add_code(&run, "dot", 2), CAUSE_DEPENDENCY, 0.79);
	evidence->kind = WORK_FP_ADD;
	evidence->is_recurrence = true;
	evidence->facts[FACT_CYCLES] = 3;
	evidence->producer = producer;
	return run;
}

static void a_tip_has_a_place_evidence_a_remedy_and_a_saving(void **state)
{
	(void)state;
	const char *report = report_on(serial_sum(NULL));
	const char *tip =
		find(report, "Try next: dot.c:16 waits on chained additions, 3 cycles an iteration. "
			     "Four sums would save about 1.50 s (75%).\n");
	assert_true(tip < find(report, "1 of 4 cores used"));
	find(report, "\nCompute-bound: limited by a dependency chain.\n");
	find(report, "compute dependency     dot");
}

static void a_remedy_saves_none_of_the_time_spent_waiting(void **state)
{
	(void)state;
	struct measurement run = serial_sum(NULL);
	run.functions.items[0].point.counts.causes.saved[CAUSE_WAITING] = 0.4;
	find(report_on(run), "Four sums would save about 0.900 s (45%).");
}

static void a_flag_is_suggested_only_if_it_is_known_to_be_missing(void **state)
{
	(void)state;
	find(report_on(serial_sum(gcc_o2)), "Four sums (or -O3 -ffast-math) would");
	find(report_on(serial_sum("GNU Fortran2008 12.2.0 -O2 -O3")), "Four sums (or -ffast-math) would");
	find(report_on(serial_sum("GNU C17 12.2.0 -mtune=generic -g")), "without optimisation. -O2 would");
	const char *const silent[] = {"GNU C++17 13.1.0 -march=znver3 -Ofast", "Debian clang version 14.0.6",
				      "clang LLVM (rustc version 1.75.0 (82e1608df 2023-12-21))",
				      "Go cmd/compile go1.21.0; -shared regabi", "GNU AS 2.40"};
	for (size_t i = 0; i < ARRAY_LENGTH(silent); i++)
		find(report_on(serial_sum(silent[i])), "Four sums would");
}

// A loop of one or two instructions that are on its chain, and another that is not.
static const char *report_on_chain(const char *first, const char *second, const char *beside)
{
	const struct disassembled instructions[] = {
		{.text = first, .runs = 1, .critical_cycles = 3},
		{.text = second, .runs = !!second, .critical_cycles = second ? 3 : 0},
		{.text = beside, .runs = 1}};
	const struct disassembly code = {1024, 3, ARRAY_LENGTH(instructions), 0, instructions};
	struct measurement run = serial_sum(gcc_o2);
	run.functions.items[0].point.counts.causes.disassembly = &code;
	return report_on(run);
}

static void only_a_plain_sum_is_told_to_keep_several_sums(void **state)
{
	(void)state;
	const char load[] = "vmovsdq (%rax), %xmm1", store[] = "vmovsd %xmm0, (%rdx)";
	find(report_on_chain("addsd %xmm1, %xmm0", NULL, "movsd %xmm10, (%rdx)"), "Four sums");
	find(report_on_chain("vfmadd231sd (%rdx), %xmm1, %xmm0", NULL, load), "Four sums");
	find(report_on_chain("vaddsd %xmm1, %xmm0, %xmm2", "vaddsd %xmm3, %xmm2, %xmm0", load), "Four sums");
	const char *horner = report_on_chain("vfmadd213sd (%rdx), %xmm1, %xmm0", NULL, load);
	const char *prefix = report_on_chain("addsd %xmm1, %xmm0", NULL, store);
	const char *compensated =
		report_on_chain("vaddsd %xmm1, %xmm0, %xmm0", "vsubsd %xmm0, %xmm1, %xmm1", "nop");
	assert_lacks(horner, "-ffast-math");
	assert_lacks(prefix, "-ffast-math");
	assert_lacks(compensated, "-ffast-math");
	find(horner, "Interleaving more independent chains");
}

static const char *report_on_scalar_code(const char *producer)
{
	struct measurement run = sample_run(0, 0, 0);
	blame(add_code(&run, "force", 1), CAUSE_ARITHMETIC, 0.9)->producer = producer;
	return report_on(run);
}

static void vectors_save_no_more_than_their_lanes(void **state)
{
	(void)state;
	find(report_on_scalar_code(gcc_o2),
	     "Vectorising it (try -O3 -march=native) would save up to 0.750 s");
	find(report_on_scalar_code("GNU C17 12.2.0 -march=znver3 -mavx2 -O3"), "Vectorising it would save");
}

static void store_fills_save_their_share(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	struct evidence *evidence = blame(add_code(&run, "triad", 1), CAUSE_BANDWIDTH, 0.8);
	evidence->level = LEVEL_DRAM;
	evidence->facts[FACT_STORE_FILL_SHARE] = 0.25;
	const char *report = report_on(run);
	find(report, "updating in place, would save about 0.250 s (25%).");
	find(report, "fit in cache would save up to 0.800 s (80%).");
}

static void a_cause_has_one_tip_for_all_places_with_its_remedy(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	blame(add_code(&run, "near", 0.4), CAUSE_BRANCHES, 0.5);
	blame(add_code(&run, "far", 0.2), CAUSE_BRANCHES, 0.5);
	blame(add_code(&run, "walk", 0.4), CAUSE_LATENCY, 0.9)->level = LEVEL_DRAM;
	const char *report = report_on(run);
	const char *latency = find(report, "Try next: walk.c:16 waits for loads from DRAM");
	assert_true(latency < find(report, "Try next: near.c:16 has a branch"));
	find(report, "0.300 s (30%) here and at far.c:16.\n");
}

static void library_code_gets_no_advice_on_its_source(void **state)
{
	(void)state;
	struct measurement run = serial_sum(gcc_o2);
	free(run.functions.items[0].module);
	run.functions.items[0].module = xstrdup("/usr/lib/x86_64-linux-gnu/libblas.so.3");
	const char *report = report_on(run);
	find(report, "That costs 1.58 s (79%). The code is in libblas.so.3, so");
	assert_lacks(report, "sums");
	assert_lacks(report, "-O3");
}

// All of its time is in one function of this module.
static struct measurement line_above(const char *file, const char *module, enum cause cause)
{
	struct measurement run = sample_run(0, 0, 0);
	struct part *kernel = add_code(&run, "kernel", 1), *line = parts_add(&run.lines, "step");
	blame(kernel, cause, 0.8);
	free(kernel->module);
	kernel->module = xstrdup(module);
	line->point = kernel->point;
	line->file = xstrdup(file);
	line->line = 8;
	line->is_python = strstr(file, ".py");
	line->kernel = xstrdup("kernel");
	line->kernel_module = xstrdup(module);
	return run;
}

static void a_caller_can_cure_false_sharing_in_a_library(void **state)
{
	(void)state;
	struct measurement run = line_above("main.c", "/usr/lib/libc.so.6", CAUSE_BRANCHES);
	blame(run.functions.items, CAUSE_SHARING, 0.9)->is_false_sharing = true;
	run.lines.items[0].point = run.functions.items[0].point;
	find(report_on(run), "(false sharing). Giving each thread's data cache lines of its own would save");
}

static void a_tip_names_the_users_line_and_speaks_its_language(void **state)
{
	(void)state;
	const char *report = report_on(line_above("main.c", "/opt/blas/libblas.so", CAUSE_BANDWIDTH));
	find(report, "Try next: main.c:8, in kernel, waits on memory bandwidth. Making all calls");
	assert_lacks(report, "Try next: kernel");
	find(report_on(line_above("run.py", "/env/_multiarray_umath.so", CAUSE_BANDWIDTH)),
	     "Try next: run.py:8 waits on memory bandwidth. Fewer temporaries (out=");
	find(report_on(line_above("run.py", "/env/bin/python3.11", CAUSE_DEPENDENCY)),
	     "Try next: run.py:8 spends its time in Python's interpreter.");
	struct measurement importing = line_above("run.py", "/env/bin/python3.11", CAUSE_DEPENDENCY);
	free(importing.lines.items[0].kernel);
	importing.lines.items[0].kernel = xstrdup("[import]");
	find(report_on(importing), "Try next: run.py:8 spends its time importing modules. Importing fewer");
}

static void an_inlined_library_is_not_called_by_the_users_names(void **state)
{
	(void)state;
	struct measurement run = line_above("src/kernel.c", "/home/user/app", CAUSE_BRANCHES);
	struct evidence *evidence = blame(run.functions.items, CAUSE_BRANCHES, 0.8);
	evidence->function = "main";
	run.lines.items[0].point = run.functions.items[0].point;
	parts_release(&run.functions);
	add_code(&run, "main", 1);
	const char *report = report_on(run);
	find(report, "Try next: kernel.c:8, in kernel, has a branch");
	find(report, "The code is in an inlined library, so");
}

static void partial_lines_are_never_said_to_be_whole(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	blame(add_code(&run, "walk", 1), CAUSE_PARTIAL_LINES, 0.5)->facts[FACT_USED_BYTES] = 64;
	find(report_on(run), "walk.c:16 uses only part of some cache lines.");
}

static void time_that_the_model_misses_is_named(void **state)
{
	(void)state;
	assert_lacks(report_on(serial_sum(NULL)), "unexplained");
	struct measurement run = serial_sum(NULL);
	struct causes *causes = &run.functions.items[0].point.counts.causes;
	causes->modelled_work = causes->replayed_work = 1.2;
	find(report_on(run), "Note: The model leaves 0.800 s (40%) of the time unexplained.\n");
}

static void page_faults_are_blamed_on_the_function_that_takes_them(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	blame(add_code(&run, "step", 1), CAUSE_PAGE_FAULTS, 0.7)->facts[FACT_COUNT] = 655360;
	add_code(&run, "rest", 3);
	struct result result = result_of(run);
	result.headline_function = xstrdup("step");
	const char *report = words_of(&result);
	find(report, "Neither memory-bound nor compute-bound: 70% of the time goes to page faults.");
	find(report, "step.c:16 takes about 660000 page faults. Huge pages, or reusing memory");
	result_release(&result);
}

static void an_explanation_shows_each_instruction(void **state)
{
	(void)state;
	static const struct disassembled instructions[] = {
		{0x1040, "mulsd xmm1, [rax]", "dot.c", 16, 1, 0, -8, {0.9, 0.1}, NAN},
		{0x1044, "addsd xmm0, xmm1", "dot.c", 16, 1, 3, NAN, {0}, NAN},
		{0x1048, "jnz 0x1040\x1b", "dot.c", 15, 1, 0, NAN, {0}, 0.25},
	};
	static const struct disassembly code = {1024, 3, ARRAY_LENGTH(instructions), 0, instructions};
	struct measurement run = serial_sum(NULL);
	struct part *function = run.functions.items, *loop = parts_add(&function->loops, NULL);
	function->point.counts.causes.disassembly = &code;
	loop->point = function->point;
	const char *report = report_on(run);
	find(report, "1024 at a time, 3 cycles each in the model");
	find(report,
	     "  dot.c:16\n"
	     "      1040  1.00         mulsd xmm1, [rax]                     stride -8, L1 90%, L2 10%\n"
	     "      1044  1.00    3.0  addsd xmm0, xmm1\n"
	     "  dot.c:15\n");
	find(report, "25% mispredicted");
	assert_lacks(report, "\x1b");
}

static const char *report_on_branch(const char *instruction, double trip_count)
{
	const struct disassembled instructions[] = {
		{.address = 0x1040, .text = "jle 0x1048", .runs = 1, .miss_rate = 0.2},
		{.address = 0x1044, .text = "jz 0x1100", .runs = 1, .miss_rate = 0.2},
		{.address = 0x1048, .text = "add $0x01, %eax", .runs = 5},
		{.address = 0x104a, .text = "jb 0x1048", .runs = 5, .miss_rate = 0.2},
		{.address = 0x104c, .text = "jnz 0x1040", .runs = 1, .miss_rate = 0.2},
		{.address = 0x1050, .text = "js 0x104c", .runs = 0.4, .miss_rate = 0.2}};
	const struct disassembly code = {trip_count, 3, ARRAY_LENGTH(instructions), 0, instructions};
	struct measurement run = sample_run(0, 0, 0);
	struct evidence *evidence = blame(add_code(&run, "walk", 1), CAUSE_BRANCHES, 0.8);
	evidence->instruction = instruction;
	evidence->kind = instruction[0] == 'c' ? WORK_CALL : WORK_BRANCH;
	evidence->facts[FACT_MISS_RATE] = 0.2;
	run.functions.items[0].point.counts.causes.disassembly = &code;
	return report_on(run);
}

static void each_kind_of_branch_has_its_remedy(void **state)
{
	(void)state;
	find(report_on_branch("jle 0x1048", 5), "a select in place");
	find(report_on_branch("jz 0x1100", 1000), "a select in place");
	find(report_on_branch("js 0x104c", 5), "a select in place");
	find(report_on_branch("jb 0x1048", 1000), "It ends a loop of varying length.");
	find(report_on_branch("jz 0x1100", 5), "It ends a loop of varying length.");
	find(report_on_branch("jmp *%rax", 5), "so that the target repeats");
	find(report_on_branch("call *%rax", 5), "has an indirect call or jump that is mispredicted");
	assert_lacks(report_on_branch("call *%rax", 5), "select");
}

static void code_that_the_model_overshoots_gets_no_saving(void **state)
{
	(void)state;
	struct measurement run = serial_sum(NULL);
	struct causes *causes = &run.functions.items[0].point.counts.causes;
	causes->modelled_work = causes->replayed_work = 6.5;
	add_code(&run, "rest", 0.01);
	struct result result = result_of(run);
	struct summary summary = summary_of(&result);
	assert_int_equal(summary.count, summary.first_tip + 1);
	find(summary.items[summary.first_tip].text,
	     "No cause is known, since the model gives this code far more");
	summary_release(&summary);
	result_release(&result);
}

static void level_limits_are_named_with_the_perfect_cores_saving(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	blame(add_code(&run, "scale", 1), CAUSE_ARITHMETIC, 0.02);
	run.functions.items[0].point.counts.causes.perfect_core = 0.95;
	const char *report = report_on(run);
	find(report, "Compute-bound: several limits of the core bind at once.");
	find(report, "A perfect core would save 0.950 s (95%).");
}

static void a_packaged_program_is_told_of_debug_information(void **state)
{
	(void)state;
	struct measurement run = sample_run(0, 0, 0);
	struct part *function = add_code(&run, "compute", 1);
	free(function->file);
	free(function->module);
	function->file = NULL;
	function->module = xstrdup("/usr/bin/solver");
	add_cause(&function->point.counts, CAUSE_INSTRUCTIONS, 0.5)->facts[FACT_PER_FLOP] = 1.01;
	const char *report = report_on(run);
	find(report, "Build the program with -g to get lines and remedies");
	find(report, "runs 1 instruction for each flop");
}

static void a_scripts_own_tips_come_before_its_imbalance(void **state)
{
	(void)state;
	struct measurement run = line_above("run.py", "/env/_multiarray_umath.so", CAUSE_DIVIDER);
	run.functions.items[0].point.counts.causes.saved[CAUSE_DIVIDER] = 0.1;
	run.functions.items[0].point.counts.causes.perfect_core = 0.1;
	run.lines.items[0].point = run.functions.items[0].point;
	struct result result = result_of(run);
	result.total.threads = 1.2;
	result.thread_count = 2;
	free(result.threads);
	result.threads = xcalloc(result.thread_count, sizeof(*result.threads));
	result.threads[0].busy_seconds = 1;
	result.threads[1].busy_seconds = 0.2;
	const char *report = words_of(&result);
	assert_true(find(report, "Try next: run.py:8") < find(report, "Try next: The busiest thread"));
	result_release(&result);
}

static void blame_at_random(struct part *part)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (lrand48() % 4)
			continue;
		struct evidence *evidence = blame(part, cause, drand48() * 0.9);
		evidence->kind = (int)(lrand48() % (WORK_KIND_COUNT + 1)) - 1;
		evidence->commonest[0].kind = lrand48() % WORK_KIND_COUNT;
		evidence->level = (int)(lrand48() % (LEVEL_COUNT + 1)) - 1;
		evidence->is_recurrence = cause != CAUSE_SHARING && lrand48() % 2;
		evidence->producer = lrand48() % 2 ? gcc_o2 : NULL;
		for (enum fact fact = 0; fact < FACT_KIND_COUNT; fact++)
			evidence->facts[fact] = lrand48() % 2 ? drand48() : NAN;
		if (lrand48() % 8 == 0)
			part->point.counts.causes.evidence[cause] = NULL;
	}
}

static void any_evidence_gives_the_same_words_from_a_file(void **state)
{
	(void)state;
	srand48(5);
	for (int i = 0; i < 200; i++) {
		struct measurement run = sample_run(0, 0, 0);
		blame_at_random(add_code(&run, "first", 0.1 + drand48()));
		blame_at_random(add_code(&run, "second", drand48()));
		struct result live = result_of(run), saved;
		json_t *json = result_to_json(&live, note_text);
		assert_null(result_from_json(json, &saved));
		const char *words = words_of(&live);
		assert_string_equal(words, words_of(&saved));
		assert_lacks(words, "nan");
		assert_lacks(words, "(null)");
		assert_lacks(words, "The code is in");
		json_decref(json);
		result_release(&live);
		result_release(&saved);
	}
}

// It lasts.
static const char *brief_of(const struct result *result)
{
	char *text;
	size_t size;
	FILE *stream = xopen_memstream(&text, &size);
	report_text(stream, result, (struct text_options){0});
	fclose(stream);
	const char *brief = intern_text(text);
	free(text);
	return brief;
}

static void the_brief_table_has_the_users_lines_in_place_of_a_librarys_functions(void **state)
{
	(void)state;
	struct result result = result_of(line_above("run.py", "/env/_multiarray_umath.so", CAUSE_BANDWIDTH));
	find(find(brief_of(&result), "Your line\n"), "run.py:8  step\n");
	assert_lacks(brief_of(&result), "kernel");
	result_release(&result);
}

static void the_brief_report_has_25_lines_and_every_note(void **state)
{
	(void)state;
	static const enum note_code notes[] = {NOTE_UNFINISHED, NOTE_DRAM_READS_ONLY,
					       NOTE_REGIONS_IN_THREADS};
	srand48(7);
	for (int i = 0; i < 200; i++) {
		struct measurement run = sample_run(0, 0, 0);
		for (int count = 0; count <= i % 12; count++)
			blame_at_random(
				add_code(&run, count % 2 ? "step" : "a_name_that_is_too_long_for_its_column",
					 0.1 + drand48()));
		struct result result = result_of(run);
		for (int note = 0; note < i % 4; note++)
			notes_add_code(&result.notes, notes[note]);
		const char *text = brief_of(&result);
		size_t lines = 0;
		for (const char *at = text; *at; at++)
			lines += *at == '\n';
		if (lines > 25)
			fail_msg("%zu lines:\n%s", lines, text);
		find(text, "Try next");
		assert_lacks(text, "...");
		if (i % 4 > 0)
			find(text, "This is the result so far");
		if (i % 4 == 3)
			find(text, "Several threads opened regions");
		result_release(&result);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tip_has_a_place_evidence_a_remedy_and_a_saving),
		cmocka_unit_test(a_remedy_saves_none_of_the_time_spent_waiting),
		cmocka_unit_test(a_flag_is_suggested_only_if_it_is_known_to_be_missing),
		cmocka_unit_test(only_a_plain_sum_is_told_to_keep_several_sums),
		cmocka_unit_test(vectors_save_no_more_than_their_lanes),
		cmocka_unit_test(store_fills_save_their_share),
		cmocka_unit_test(a_cause_has_one_tip_for_all_places_with_its_remedy),
		cmocka_unit_test(library_code_gets_no_advice_on_its_source),
		cmocka_unit_test(a_caller_can_cure_false_sharing_in_a_library),
		cmocka_unit_test(a_tip_names_the_users_line_and_speaks_its_language),
		cmocka_unit_test(an_inlined_library_is_not_called_by_the_users_names),
		cmocka_unit_test(partial_lines_are_never_said_to_be_whole),
		cmocka_unit_test(time_that_the_model_misses_is_named),
		cmocka_unit_test(page_faults_are_blamed_on_the_function_that_takes_them),
		cmocka_unit_test(an_explanation_shows_each_instruction),
		cmocka_unit_test(each_kind_of_branch_has_its_remedy),
		cmocka_unit_test(code_that_the_model_overshoots_gets_no_saving),
		cmocka_unit_test(level_limits_are_named_with_the_perfect_cores_saving),
		cmocka_unit_test(a_packaged_program_is_told_of_debug_information),
		cmocka_unit_test(a_scripts_own_tips_come_before_its_imbalance),
		cmocka_unit_test(the_brief_table_has_the_users_lines_in_place_of_a_librarys_functions),
		cmocka_unit_test(the_brief_report_has_25_lines_and_every_note),
		cmocka_unit_test(any_evidence_gives_the_same_words_from_a_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
