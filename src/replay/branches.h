// Marks the branches that a predictor of the TAGE kind gets wrong. A real one has had the whole run to learn,
// so each half of the excerpts is judged by a predictor that has first seen the other half.
#pragma once

#include "replay/excerpt.h"

void branches_predict(const struct excerpts *excerpts);
