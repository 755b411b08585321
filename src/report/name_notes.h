// Notes on functions whose names are missing, or shared.
#pragma once

#include "report/summary.h"

void add_name_notes(struct summary *summary, const struct result *result);
