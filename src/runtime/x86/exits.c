// Serves the exits for instructions that only x86 has.
#include "runtime/process/native.h"
#include "runtime/process/thread.h"
#include "runtime/x86/cpuid.h"
#include "runtime/x86/emitter.h"

void handle_arch_exit(struct thread *thread, int reason)
{
	if (reason == EXIT_TILE_CONFIG)
		cpu_read_tile_config(&thread->cpu);
	else if (reason == EXIT_CPUID)
		cpuid_emulate(&thread->cpu);
	else
		leave_translator(thread, ESCAPE_SEGMENT);
}
