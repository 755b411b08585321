#pragma once

#include <stdint.h>

struct thread;

// Called by enter_runtime. Returns the address to resume at.
uintptr_t dispatch(struct thread *thread);
