// Takes rlprof's own cost off the time of each row.
#pragma once

#include "records/recording.h"

// Fills in `native` in every row. It also scales the rows' sampled times to the clocked ones.
void native_time_estimate(struct recording *recording);
