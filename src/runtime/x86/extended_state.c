#include "runtime/x86/extended_state.h"

#include <cpuid.h>
#include <sys/mman.h>

#include "runtime/base/base.h"

enum { FEATURES_LEAF = 1, XSAVE_LEAF = 0xd, FXSAVE_BYTES = 512 };

// AMX is left alone. No compiler uses it unasked, its tiles take 8 KiB, and the kernel makes loading them
// fault (XFD) in a thread that has not used them yet.
enum { TILE_CONFIG = 1 << 17, TILE_DATA = 1 << 18 };

static bool has_xsave(void)
{
	uint32_t eax, ebx, ecx, edx;
	__cpuid(FEATURES_LEAF, eax, ebx, ecx, edx);
	return ecx & bit_OSXSAVE;
}

static uint32_t xsave_bytes(void)
{
	uint32_t eax, bytes, ecx, edx;
	__cpuid_count(XSAVE_LEAF, 0, eax, bytes, ecx, edx);
	return bytes;
}

static uint64_t enabled_components(void)
{
	uint32_t low, high;
	__asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
	return (uint64_t)high << 32 | low;
}

bool extended_state_init(struct extended_state *state)
{
	state->components = has_xsave() ? enabled_components() & ~(uint64_t)(TILE_CONFIG | TILE_DATA) : 0;
	// New pages are aligned and zeroed, as xrstor needs the area's header to be.
	state->area =
		reserve_memory(state->components ? xsave_bytes() : FXSAVE_BYTES, PROT_READ | PROT_WRITE);
	return state->area;
}

void extended_state_save(struct extended_state *state)
{
	uint32_t low = (uint32_t)state->components, high = state->components >> 32;
	if (state->components)
		__asm__ volatile("xsave64 (%0)" : : "r"(state->area), "a"(low), "d"(high) : "memory");
	else
		__asm__ volatile("fxsave64 (%0)" : : "r"(state->area) : "memory");
}

void extended_state_restore(const struct extended_state *state)
{
	uint32_t low = (uint32_t)state->components, high = state->components >> 32;
	if (state->components)
		__asm__ volatile("xrstor64 (%0)" : : "r"(state->area), "a"(low), "d"(high) : "memory");
	else
		__asm__ volatile("fxrstor64 (%0)" : : "r"(state->area) : "memory");
}
