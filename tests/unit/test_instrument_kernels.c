// Proves the work that the microbenchmarks declare. Those that this CPU can run are counted by the
// instrumenting backend, in a copy of this program; all of them are also decoded.
#include "samples.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "instrument/instrument.h"
#include "machine/kernels.h"
#include "runtime/x86/flops.h"

enum { ROUNDS = 1000, LENGTH = 4 << 20, PASSES = 3, MOST_ARRAYS = 8, MULTIPLIES = 5, PAGE = 4096 };

static const char *this_program;

// The arguments are a kind, the index of a set, and that of a kernel.
static int run_kernel(char **argv)
{
	static _Alignas(64) char buffer[MOST_ARRAYS * LENGTH];
	struct arrays arrays = {buffer, LENGTH, LENGTH};
	const struct stream_set *set = stream_sets[strtol(argv[2], NULL, 10)];
	long index = strtol(argv[3], NULL, 10);
	// Unwritten memory is all one page. Linux writes it, so that the only traffic is the kernel's under
	// test.
	int noise = open("/dev/urandom", O_RDONLY);
	for (size_t offset = 0; offset < sizeof(buffer); offset += PAGE)
		if (read(noise, buffer + offset, 1) != 1)
			return 1;
	if (strcmp(argv[1], "arithmetic") == 0)
		arithmetic_kernels[index].run(ROUNDS);
	else if (strcmp(argv[1], "integer") == 0)
		integer_kernels[index].run(ROUNDS);
	else if (strcmp(argv[1], "stream") == 0)
		set->kernels[index].run(arrays, PASSES);
	else if (strcmp(argv[1], "products") == 0)
		set->products(arrays, MULTIPLIES, (enum prefetch)index);
	return 0;
}

static struct counts count(const char *kind, size_t set, size_t index)
{
	char set_text[24], index_text[24];
	snprintf(set_text, sizeof(set_text), "%zu", set);
	snprintf(index_text, sizeof(index_text), "%zu", index);
	char *argv[] = {(char *)this_program, (char *)kind, set_text, index_text, NULL};
	struct instrument_options options = {.caches = {32 << 10, 256 << 10, 1 << 20},
					     .trace_everything = strcmp(kind, "arithmetic") != 0 &&
								 strcmp(kind, "integer") != 0};
	struct launch_outcome outcome;
	struct measurement measurement;
	measurement_init(&measurement);
	assert_int_equal(instrument_run(argv, &options, &outcome, &measurement), 0);
	assert_int_equal(outcome.wait_status, 0);
	measurement_release(&measurement);
	return measurement.total;
}

static void require_backend(void)
{
#ifdef __SANITIZE_ADDRESS__
	print_message("each of its hundreds of runs would translate the sanitizers' start-up\n");
	skip();
#endif
	if (instrument_unavailable()) {
		print_message("%s\n", instrument_unavailable());
		skip();
	}
}

static void assert_within(double got, double want, double slack)
{
	if (!(fabs(got - want) <= slack))
		fail_msg("counted %.0f, declared %.0f", got, want);
}

static void counted_flops_are_as_declared(void **state)
{
	(void)state;
	require_backend();
	struct counts nothing = count("nothing", 0, 0);
	for (size_t i = 0; i < arithmetic_kernel_count; i++) {
		const struct arithmetic_kernel *kernel = &arithmetic_kernels[i];
		// The copy would have to ask for the tile registers.
		if (!kernel->supported() || kernel->width == WIDTH_TILE)
			continue;
		struct counts counts = count("arithmetic", 0, i);
		assert_within(counts.flops_by_width[kernel->precision][kernel->width] -
				      nothing.flops_by_width[kernel->precision][kernel->width],
			      (double)ROUNDS * kernel->flops_per_iteration, 0);
	}
}

static void counted_int_ops_are_as_declared(void **state)
{
	(void)state;
	require_backend();
	struct counts nothing = count("nothing", 0, 0);
	for (size_t i = 0; i < integer_kernel_count; i++) {
		const struct integer_kernel *kernel = &integer_kernels[i];
		if (!kernel->supported() || kernel->width == WIDTH_TILE)
			continue;
		struct counts counts = count("integer", 0, i);
		assert_within(counts.int_ops_by_width[kernel->element][kernel->width] -
				      nothing.int_ops_by_width[kernel->element][kernel->width],
			      (double)ROUNDS * kernel->ops_per_iteration, 0);
	}
}

static void check_traffic(const struct counts *counts, const struct counts *nothing, enum level level,
			  struct traffic declared, double share)
{
	double slack = share * (declared.read + declared.written);
	assert_within(counts->traffic[level].read - nothing->traffic[level].read, declared.read, slack);
	assert_within(counts->traffic[level].written - nothing->traffic[level].written, declared.written,
		      slack);
}

static void counted_bytes_are_as_declared(void **state)
{
	(void)state;
	require_backend();
	struct counts nothing = count("nothing", 0, 0);
	for (size_t set = 0; stream_sets[set]; set++) {
		for (size_t i = 0; stream_sets[set]->supported() && i < stream_sets[set]->kernel_count; i++) {
			const struct stream_kernel *kernel = &stream_sets[set]->kernels[i];
			struct counts counts = count("stream", set, i);
			for (int level = 0; level < LEVEL_COUNT; level++) {
				if (kernel->access == ACCESS_NONTEMPORAL && level != LEVEL_L1 &&
				    level != LEVEL_DRAM)
					continue;
				struct traffic per_byte = stream_traffic(kernel, level);
				struct traffic declared = {per_byte.read * LENGTH * PASSES,
							   per_byte.written * LENGTH * PASSES};
				// The cache model follows only a sample of the lines.
				check_traffic(&counts, &nothing, level, declared,
					      level == LEVEL_L1 ? 1e-3 : 0.08);
			}
		}
	}
}

static void counted_products_are_as_declared(void **state)
{
	(void)state;
	require_backend();
	struct counts nothing = count("nothing", 0, 0);
	for (size_t set = 0; stream_sets[set]; set++) {
		if (!stream_sets[set]->supported())
			continue;
		for (enum prefetch prefetch = 0; prefetch < PREFETCH_COUNT; prefetch++) {
			struct counts counts = count("products", set, prefetch);
			assert_within(counts.flops.value - nothing.flops.value, LENGTH / 8.0 * MULTIPLIES, 0);
			check_traffic(&counts, &nothing, LEVEL_DRAM, (struct traffic){3.0 * LENGTH, LENGTH},
				      0.08);
		}
	}
}

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const char *name;
};

static struct decoded decode_next(const char **code)
{
	ZydisDecoder decoder;
	struct decoded next;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	assert_true(ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, *code, ZYDIS_MAX_INSTRUCTION_LENGTH,
							&next.instruction, next.operands)));
	next.name = ZydisMnemonicGetString(next.instruction.mnemonic);
	*code += next.instruction.length;
	return next;
}

// Works from the mnemonic and the register alone, and checks them against the kernel's kind.
static int flops_of(const struct decoded *next, const struct arithmetic_kernel *kernel)
{
	static const char *const suffixes[PRECISION_COUNT] = {"d", "s", "h"};
	static const int lanes_in_128_bits[PRECISION_COUNT] = {2, 4, 8, 8};
	const char *name = next->name;
	bool fused = strstr(name, "fmadd"), dot = strstr(name, "dpbf16");
	if (!fused && !dot && !strstr(name, "add") && !strstr(name, "mul") && !strstr(name, "div"))
		return 0;
	if (name[0] == 'f')
		return kernel->precision == PRECISION_FP80;
	if (name[0] == 't')
		return kernel->width == WIDTH_TILE ? 2 * 16 * 16 * 32 : 0;

	const char *type = name + strlen(name) - 2;
	if (dot)
		assert_int_equal(kernel->precision, PRECISION_BF16);
	else
		assert_string_equal(type + 1, suffixes[kernel->precision]);
	int bits = type[0] == 's'
			   ? 0
			   : ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, next->operands[0].reg.value);
	assert_int_equal(bits, roof_width_bits[kernel->width]);
	return (bits ? bits / 128 * lanes_in_128_bits[kernel->precision] : 1) * (fused || dot ? 2 : 1);
}

static void decoded_flops_are_as_declared(void **state)
{
	(void)state;
	for (size_t i = 0; i < arithmetic_kernel_count; i++) {
		const struct arithmetic_kernel *kernel = &arithmetic_kernels[i];
		const char *code = (const char *)kernel->run;
		int flops = 0;
		for (struct decoded next; next = decode_next(&code), strcmp(next.name, "jnz") != 0;)
			flops += flops_of(&next, kernel);
		assert_int_equal(flops, kernel->flops_per_iteration);
	}
}

static int int_ops_of(const struct decoded *next, const struct integer_kernel *kernel)
{
	// A product of tiles has a lane for each of 16 x 16 sums and 16 groups of four bytes.
	enum { TILE_LANES = 16 * 16 * 16 };
	struct integer_rule rule;
	if (!integer_rule_for(next->name, &rule))
		return 0;
	int bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, next->operands[0].reg.value);
	assert_int_equal(rule.element, kernel->element);
	assert_int_equal(bits, roof_width_bits[kernel->width]);
	return rule.ops * (kernel->width == WIDTH_TILE ? TILE_LANES : bits / rule.lane_bits);
}

static void decoded_int_ops_are_as_declared(void **state)
{
	(void)state;
	for (size_t i = 0; i < integer_kernel_count; i++) {
		const char *code = (const char *)integer_kernels[i].run;
		int ops = 0;
		for (struct decoded next; next = decode_next(&code), strcmp(next.name, "jnz") != 0;)
			ops += int_ops_of(&next, &integer_kernels[i]);
		assert_int_equal(ops, integer_kernels[i].ops_per_iteration);
	}
}

// The vector accesses to arrays, in the code up to the first return after one.
static struct traffic decode_accesses(const char *code, int vector_bits, bool *nontemporal)
{
	struct traffic accesses = {0, 0};
	for (;;) {
		struct decoded next = decode_next(&code);
		if (strcmp(next.name, "ret") == 0 && accesses.read + accesses.written > 0)
			return accesses;
		*nontemporal |= strstr(next.name, "movnt") != NULL;
		for (int i = 0; i < next.instruction.operand_count_visible; i++) {
			const ZydisDecodedOperand *operand = &next.operands[i];
			if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->size != vector_bits ||
			    operand->mem.base == ZYDIS_REGISTER_RIP)
				continue;
			accesses.read += (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
			accesses.written += (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
		}
	}
}

static void decoded_accesses_are_as_declared(void **state)
{
	(void)state;
	for (const struct stream_set *const *set = stream_sets; *set; set++) {
		for (size_t i = 0; i < (*set)->kernel_count; i++) {
			const struct stream_kernel *kernel = &(*set)->kernels[i];
			bool nontemporal = false;
			struct traffic accesses = decode_accesses(
				(const char *)kernel->run, roof_width_bits[(*set)->width()], &nontemporal);
			// How far the loops are unrolled is the compiler's choice.
			assert_int_equal((int)(accesses.read + accesses.written) % 8, 0);
			assert_int_equal(accesses.read * kernel->stored, accesses.written * kernel->loaded);
			assert_int_equal(nontemporal, kernel->access == ACCESS_NONTEMPORAL);
		}
	}
}

int main(int argc, char **argv)
{
	// A sanitizer's search for leaks, at exit, would load a different number of bytes each time.
	if (argc == 4)
		_exit(run_kernel(argv));
	this_program = argv[0];
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counted_flops_are_as_declared),
		cmocka_unit_test(counted_int_ops_are_as_declared),
		cmocka_unit_test(decoded_int_ops_are_as_declared),
		cmocka_unit_test(counted_bytes_are_as_declared),
		cmocka_unit_test(counted_products_are_as_declared),
		cmocka_unit_test(decoded_flops_are_as_declared),
		cmocka_unit_test(decoded_accesses_are_as_declared),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
