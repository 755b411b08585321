// Tells rlprof which thread spent each sample's time, and when.
#pragma once

#include <stdint.h>

struct thread;

void time_log_start(const struct thread *thread);
void time_log_add(const struct thread *thread, uint32_t block_id, uint64_t ns, uint64_t runnable_ns);
