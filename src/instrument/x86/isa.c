// Hiding features is not enough: OpenBLAS and MKL choose kernels by vendor and model, and glibc's memcpy
// goes by cache size. So each level is one whole imaginary CPU, the first from Intel to reach that level.
#include <cpuid.h>
#include <string.h>

#include "instrument/arch.h"
#include "instrument/instrument.h"
#include "util/util.h"

#define ALL_BITS 0xffffffffu
#define EXTENDED_LEAF 0x80000000u

enum { LEAF_CACHES = 4, LEAF_FEATURES = 7, LEAF_TOPOLOGY = 0xb, LEAF_XSAVE = 0xd };
enum { CACHE_WAYS = 8, CACHE_LINE = 64 };
enum cache_type { CACHE_DATA = 1, CACHE_CODE, CACHE_UNIFIED };

// Leaf 1: FPU, TSC, CX8, APIC, CMOV, CLFLUSH, MMX, FXSR, SSE, SSE2, HTT. Leaf 0x80000001: SYSCALL, NX, LM.
#define BASE_EDX 0x17888311u
#define BASE_EXTENDED_EDX 0x20100800u

struct features {
	uint32_t basic_ecx, structured_ebx, extended_ecx;
	uint32_t saved_state; // in XCR0
};

#define V2_ECX (bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT)
#define V3_ECX (V2_ECX | bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C)
#define V3_EBX (bit_BMI | bit_AVX2 | bit_BMI2)
#define V4_EBX (V3_EBX | bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL)

static const struct isa {
	const char *name;
	uint32_t signature; // family, model and stepping: Nehalem, Haswell, Skylake-SP
	struct features features;
} levels[] = {
	{"x86-64-v2", 0x106a5, {V2_ECX, 0, bit_LAHF_LM, 0}},
	{"x86-64-v3", 0x306c3, {V3_ECX, V3_EBX, bit_LAHF_LM | bit_LZCNT, 0x7}},
	{"x86-64-v4", 0x50654, {V3_ECX, V4_EBX, bit_LAHF_LM | bit_LZCNT, 0xe7}},
};

static const struct isa *find_level(const char *name)
{
	for (const struct isa *level = levels; level < levels + ARRAY_LENGTH(levels); level++)
		if (strcasecmp(name, level->name) == 0)
			return level;
	return NULL;
}

static bool host_shows(uint32_t leaf, int reg, uint32_t bits)
{
	uint32_t answer[CPUID_REGISTERS] = {0};
	__get_cpuid_count(leaf, 0, &answer[CPUID_EAX], &answer[CPUID_EBX], &answer[CPUID_ECX],
			  &answer[CPUID_EDX]);
	return (answer[reg] & bits) == bits;
}

static bool kernel_saves(uint32_t state)
{
	uint32_t enabled = 0;
	if (state)
		__asm__ volatile("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
	return (enabled & state) == state;
}

static bool host_has(const struct features *features)
{
	return host_shows(1, CPUID_ECX, features->basic_ecx) &&
	       host_shows(LEAF_FEATURES, CPUID_EBX, features->structured_ebx) &&
	       host_shows(EXTENDED_LEAF + 1, CPUID_ECX, features->extended_ecx) &&
	       kernel_saves(features->saved_state);
}

const char *instrument_find_isa(const char *text)
{
	const struct isa *level = find_level(text);
	if (!level) {
		print_error("--isa '%s' is unknown; choose x86-64-v2, x86-64-v3 or x86-64-v4", text);
		return NULL;
	}
	const struct isa *usable = level;
	while (usable > levels && !host_has(&usable->features))
		usable--;
	if (!host_has(&usable->features))
		print_error("this CPU lacks even %s; drop --isa", usable->name);
	else if (usable != level)
		print_error("this CPU lacks %s; use --isa %s, or another machine", level->name, usable->name);
	else
		return level->name;
	return NULL;
}

static struct cpuid_rule *add_rule(struct isa_rules *rules, uint32_t leaf, int32_t subleaf)
{
	struct cpuid_rule *rule = &rules->items[rules->count++];
	*rule = (struct cpuid_rule){.leaf = leaf, .subleaf = subleaf};
	return rule;
}

static void describe_identity(struct isa_rules *rules, const struct isa *level)
{
	uint32_t *vendor = add_rule(rules, 0, ANY_SUBLEAF)->set;
	vendor[CPUID_EAX] = level->features.saved_state ? LEAF_XSAVE : LEAF_TOPOLOGY;
	vendor[CPUID_EBX] = signature_INTEL_ebx;
	vendor[CPUID_ECX] = signature_INTEL_ecx;
	vendor[CPUID_EDX] = signature_INTEL_edx;
	add_rule(rules, EXTENDED_LEAF, ANY_SUBLEAF)->set[CPUID_EAX] = EXTENDED_LEAF + 8;
	// The brand string, which goes on in two more leaves.
	memcpy(add_rule(rules, EXTENDED_LEAF + 2, ANY_SUBLEAF)->set, level->name, strlen(level->name));
}

static void describe_features(struct isa_rules *rules, const struct isa *level)
{
	struct cpuid_rule *basic = add_rule(rules, 1, ANY_SUBLEAF);
	basic->set[CPUID_EAX] = level->signature;
	basic->from_host[CPUID_EBX] = ALL_BITS; // which core this is
	basic->set[CPUID_ECX] = level->features.basic_ecx;
	basic->set[CPUID_EDX] = BASE_EDX;
	add_rule(rules, LEAF_FEATURES, 0)->set[CPUID_EBX] = level->features.structured_ebx;
	uint32_t *extended = add_rule(rules, EXTENDED_LEAF + 1, ANY_SUBLEAF)->set;
	extended[CPUID_ECX] = level->features.extended_ecx;
	extended[CPUID_EDX] = BASE_EXTENDED_EDX;
}

static void add_cache(struct isa_rules *rules, int index, int level, enum cache_type type, size_t bytes)
{
	enum { SELF_INITIALISING = 1 << 8 };
	// No cache is shown as shared, or glibc would divide its size by the host's number of threads.
	uint32_t *cache = add_rule(rules, LEAF_CACHES, index)->set;
	cache[CPUID_EAX] = SELF_INITIALISING | level << 5 | type;
	cache[CPUID_EBX] = (CACHE_WAYS - 1) << 22 | (CACHE_LINE - 1);
	cache[CPUID_ECX] = bytes / CACHE_WAYS / CACHE_LINE - 1;
}

static void describe_caches(struct isa_rules *rules, const struct cache_sizes *caches)
{
	enum { SEE_LEAF_4 = 0xff01, EIGHT_WAYS = 6, MOST_KIB = 0xffff, CODE_BYTES = 32 << 10 };
	add_rule(rules, 2, ANY_SUBLEAF)->set[CPUID_EAX] = SEE_LEAF_4;
	add_cache(rules, 0, 1, CACHE_DATA, caches->l1);
	add_cache(rules, 1, 1, CACHE_CODE, CODE_BYTES);
	add_cache(rules, 2, 2, CACHE_UNIFIED, caches->l2);
	if (caches->l3)
		add_cache(rules, 3, 3, CACHE_UNIFIED, caches->l3);
	uint32_t l2_kib = caches->l2 >> 10 < MOST_KIB ? caches->l2 >> 10 : MOST_KIB;
	add_rule(rules, EXTENDED_LEAF + 6, ANY_SUBLEAF)->set[CPUID_ECX] =
		l2_kib << 16 | EIGHT_WAYS << 12 | CACHE_LINE;
}

static void show_host(struct isa_rules *rules, uint32_t leaf)
{
	if ((uint32_t)__get_cpuid_max(leaf & EXTENDED_LEAF, NULL) >= leaf)
		memset(add_rule(rules, leaf, ANY_SUBLEAF)->from_host, 0xff,
		       CPUID_REGISTERS * sizeof(uint32_t));
}

// What a program would go wrong without. XSAVE writes all the state that the kernel has enabled, so its
// sizes and XGETBV stay true; only its optional forms are hidden.
static void describe_host(struct isa_rules *rules, const struct isa *level)
{
	show_host(rules, LEAF_TOPOLOGY);
	if (level->features.saved_state) {
		add_rule(rules, LEAF_XSAVE, 1)->from_host[CPUID_EBX] = ALL_BITS;
		show_host(rules, LEAF_XSAVE);
	}
	add_rule(rules, EXTENDED_LEAF + 7, ANY_SUBLEAF)->from_host[CPUID_EDX] = 1 << 8; // a steady TSC
	add_rule(rules, EXTENDED_LEAF + 8, ANY_SUBLEAF)->from_host[CPUID_EAX] = 0xffff; // address widths
}

void isa_describe(struct isa_rules *rules, const char *name, const struct cache_sizes *caches)
{
	const struct isa *level = name ? find_level(name) : NULL;
	rules->count = 0;
	if (!level)
		return;
	describe_identity(rules, level);
	describe_features(rules, level);
	describe_caches(rules, caches);
	describe_host(rules, level);
}
