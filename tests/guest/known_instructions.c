// Replaces the self-test's arithmetic in rlprof-guest, with --wrap. QEMU counts no flops, so these kernels
// call each instruction one, and the self-test runs unchanged on the kernel's real driver.
#include "machine/known_work.h"
#include "spin.h"

extern __typeof__(known_flops) __wrap_known_flops;

double __wrap_known_flops(enum precision precision, enum width width, enum mix mix, size_t rounds)
{
	enum { INSTRUCTIONS_PER_ROUND = 100 };
	if (precision != PRECISION_FP64 || width != WIDTH_SCALAR || mix != MIX_ADD)
		return 0;
	spin(rounds * INSTRUCTIONS_PER_ROUND);
	return (double)rounds * INSTRUCTIONS_PER_ROUND;
}
