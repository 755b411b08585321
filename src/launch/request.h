// How a process of the program's wakes rlprof: with this signal, queued with this value. rlprof passes it on
// to nobody, and it does no harm once rlprof has stopped listening. Freestanding.
#pragma once

#include <signal.h>

enum { REQUEST_SIGNAL = SIGURG, REQUEST_VALUE = 0x726c7072 };
