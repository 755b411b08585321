// Turns a finished survey into roofs.
#pragma once

#include "machine/survey.h"
#include "model/sweep.h"

// Adds the survey's roofs, and keeps any that are higher already. `cpu_quota` is as from host_cpu_quota().
void findings_record(const struct survey *survey, double cpu_quota, struct roofs *roofs);

void findings_record_sweep(const struct survey *survey, const struct roofs *roofs, struct sweep *sweep);
