// The length of SVE vectors, asked for without running an SVE instruction.
#pragma once

#include <sys/prctl.h>

// 0 without SVE.
static inline int sve_bits(void)
{
	int setting = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
	return setting < 0 ? 0 : 8 * (setting & PR_SVE_VL_LEN_MASK);
}
