// Code in writable or shared memory can change with no system call, so its translations check it each
// time they are entered. crc32 does that eight bytes at a time and leaves the flags alone.
#pragma once

#include "runtime/x86/listing.h"

struct emitter;

uint32_t guard_checksum(const struct listing *listing);

// Leaves by EXIT_CODE_CHANGED unless all of the emitter's blocks are as they were. Returns false if one has
// changed already.
bool guard_emit(struct emitter *emitter);
