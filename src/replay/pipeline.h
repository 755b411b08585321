// Times an excerpt on a core that runs out of order, in every scenario at once. An instruction enters the
// window in order, starts once its sources and a port are ready, and leaves in order.
#pragma once

#include "replay/costs.h"

struct pipeline;

struct pipeline *pipeline_new(const struct costs *costs);
void pipeline_free(struct pipeline *pipeline);

// Adds the excerpt's cycles to its loops, and its findings to their sites.
void pipeline_replay(struct pipeline *pipeline, const struct excerpt *excerpt);
