#include "runtime/x86/cpuid.h"

#include <cpuid.h>

#include "runtime/base/base.h"
#include "runtime/process/process.h"

bool cpuid_is_emulated(void)
{
	return process.session->isa_rules.count;
}

static const struct cpuid_rule *rule_for(uint32_t leaf, uint32_t subleaf)
{
	static const struct cpuid_rule zeros;
	const struct isa_rules *rules = &process.session->isa_rules;
	for (const struct cpuid_rule *rule = rules->items; rule < rules->items + rules->count; rule++)
		if (rule->leaf == leaf &&
		    (rule->subleaf == ANY_SUBLEAF || (uint32_t)rule->subleaf == subleaf))
			return rule;
	return &zeros;
}

void cpuid_emulate(struct cpu *cpu)
{
	static const enum reg outputs[CPUID_REGISTERS] = {RAX, RBX, RCX, RDX};
	uint32_t leaf = cpu->registers.general[RAX], subleaf = cpu->registers.general[RCX],
		 host[CPUID_REGISTERS] = {0};
	const struct cpuid_rule *rule = rule_for(leaf, subleaf);
	// In a virtual machine the real instruction takes microseconds, and glibc asks hundreds of times.
	static const uint32_t nothing[CPUID_REGISTERS];
	if (memcmp(rule->from_host, nothing, sizeof(nothing)) != 0)
		__cpuid_count(leaf, subleaf, host[CPUID_EAX], host[CPUID_EBX], host[CPUID_ECX],
			      host[CPUID_EDX]);
	for (int i = 0; i < CPUID_REGISTERS; i++)
		cpu->registers.general[outputs[i]] = rule->set[i] | (host[i] & rule->from_host[i]);
}
