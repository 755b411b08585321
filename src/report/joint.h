// What the counters of a joint run measured, beside what was simulated, and which of the two is believed.
#pragma once

#include "model/result.h"

// Appends the sentences, or nothing for any other run.
void describe_joint_run(char **text, const struct result *result);
