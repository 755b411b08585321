// What to try next, drawn from a result's numbers.
#pragma once

#include "model/result.h"

// A few sentences for the caller to free, or NULL if there is nothing to say.
char *advice_for(const struct result *result);
