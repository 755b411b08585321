// What rlprof and the runtime tell each other while a running process enters or leaves the translator. rlprof
// traces the process for that moment, and the runtime speaks by making a harmless system call with a magic
// number.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "runtime/arch.h"
#include "runtime/shared/session_file.h"

// The first argument of the call is REPORT_MAGIC, and the second is one of these.
enum report {
	REPORT_STARTED,
	REPORT_EXECUTING,
	REPORT_EXEC_FAILED,
	REPORT_READY_TO_LEAVE,
	REPORT_LEAVING,
	REPORT_UNMAPPED
};
enum { REPORT_CALL = SYS_getppid, REPORT_MAGIC = 0x726c7072 };
// No parent has this number, so a report that rlprof did not hear never gets it.
enum { ANSWER_YES = -1 };

struct thread_state {
	struct register_file registers;
	uintptr_t pc;
	uint64_t signal_mask;
};

struct joining_thread {
	struct thread_state state;
	bool is_in_call; // it is to make the call again with signals blocked, and rlprof then sets its mask
	// The runtime fills these in. The thread goes to `entry`, with this struct as its argument.
	uintptr_t entry, stack_pointer, thread;
};

struct existing_mapping {
	uint64_t start, end, offset, device, inode;
	uint32_t path; // offset into takeover.paths
	int protection;
	bool is_shared;
};

// rlprof writes this into the process, and calls the runtime's entry point with it. All addresses are the
// process's.
struct takeover {
	char session_path[NAME_BYTES + 16], name[NAME_BYTES];
	uint64_t capabilities; // its AT_HWCAP2
	bool has_run;          // false just after an exec
	uint32_t thread_count, mapping_count;
	uintptr_t threads, mappings, paths;
	uintptr_t unused_page;
	// The runtime fills these in.
	enum escape_reason obstacle;
	uintptr_t syscall_end; // which comes last
};

static inline bool signal_is_fault(const siginfo_t *info)
{
	int number = info->si_signo;
	return info->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
				     number == SIGFPE || number == SIGTRAP);
}

// Calls that may return early, with part of their bytes moved, when their thread is stopped.
static inline bool is_transfer_call(long number)
{
	return number == SYS_write || number == SYS_writev || number == SYS_sendto || number == SYS_sendmsg ||
	       number == SYS_read || number == SYS_recvfrom || number == SYS_getrandom;
}
