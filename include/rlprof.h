/*
 * Marks regions of a C or C++ program for rlprof, which gives each its own point on the roofline:
 *
 *	rlprof_begin("solve");
 *	...
 *	rlprof_end("solve");
 *
 * There is no library to link, and without rlprof each call is one test of a variable. Regions may nest,
 * repeat and be used by any thread. Defining RLPROF_DISABLE removes the calls. Names that end in an
 * underscore are not for use by programs.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef RLPROF_H
#define RLPROF_H

/* Built programs carry what follows to later versions of rlprof, so it can be added to but not changed. */
#define RLPROF_BEGIN_ 0u
#define RLPROF_END_ 1u
#define RLPROF_PROBE_ 2u
#define RLPROF_IN_TEAM_ 4u /* with BEGIN: the caller is inside an OpenMP parallel construct */
#define RLPROF_MAGIC_ 0x726c7072ul
#define RLPROF_SOCKET_NAME_BYTES_ \
	23 /* so much of the agent's name is public, as that of an abstract socket */
#define RLPROF_LINK_SECTION_ ".rlprof.link" /* where --delay finds the link, to reset its route */

enum { RLPROF_UNKNOWN_, RLPROF_ABSENT_, RLPROF_TRANSLATED_, RLPROF_COUNTED_ };

struct rlprof_link_ {
	int route;
	/* Without the translator, code of rlprof's that is mapped into the process, and what it needs. */
	void (*agent)(struct rlprof_link_ *link, unsigned request, const char *name, unsigned long length);
	const char *path;
	long (*system_call)(long number, ...);
	int (*read_clock)(int clock, void *time);
	void *agent_state[4];
};

#if defined(__linux__) && defined(__GNUC__) && defined(__LP64__) && \
	(defined(__x86_64__) || defined(__aarch64__)) && !defined(RLPROF_DISABLE)

#include <errno.h>
#include <sys/syscall.h>

#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

#define RLPROF_CLOSE_ON_EXEC_ 02000000l

extern struct rlprof_link_ rlprof_process_link_;
__attribute__((weak, section(RLPROF_LINK_SECTION_))) struct rlprof_link_ rlprof_process_link_;

/* Under names of our own, since the headers that declare them depend on feature macros. */
extern long rlprof_syscall_(long number, ...) __asm__("syscall");
extern int rlprof_clock_gettime_(int clock, void *time) __asm__("clock_gettime");
extern char *rlprof_secure_getenv_(const char *name) __asm__("secure_getenv");
static int rlprof_omp_in_parallel_(void) __attribute__((weakref("omp_in_parallel")));

/* To the CPU this is a no-op. The translator knows it, and answers by clearing the register. */
static __inline__ int rlprof_ask_translator_(unsigned request, const char *name, unsigned long length)
{
	unsigned long answer = RLPROF_MAGIC_;
#ifdef __x86_64__
	__asm__ __volatile__(".byte 0x4f, 0x0f, 0x1f, 0x04, 0xfe"
			     : "+a"(answer)
			     : "D"(request), "S"(name), "d"(length)
			     : "memory");
#endif
	return answer == 0;
}

/*
 * RLPROF_AGENT holds a random name and then the path of a file in rlprof's memory. The variable may have
 * been inherited by another machine or outlived rlprof, so the file must have that name.
 */
static __inline__ int rlprof_map_agent_(struct rlprof_link_ *link)
{
	const long working_directory = -100, read_and_execute = 5, map_private = 2, agent_bytes = 1l << 20;
	const char *name = rlprof_secure_getenv_("RLPROF_AGENT");
	const char *path = name ? __builtin_strchr(name, '/') : 0;
	char target[64] = "";
	long file, image;
	if (!path || path == name)
		return 0;
	rlprof_syscall_(SYS_readlinkat, working_directory, path, target, sizeof(target) - 1);
	if (__builtin_strncmp(target, "/memfd:", 7) || __builtin_strncmp(target + 7, name, path - name))
		return 0;
	file = rlprof_syscall_(SYS_openat, working_directory, path, RLPROF_CLOSE_ON_EXEC_);
	if (file < 0)
		return 0;
	image = rlprof_syscall_(SYS_mmap, 0l, agent_bytes, read_and_execute, map_private, file, 0l);
	rlprof_syscall_(SYS_close, file);
	if (image == -1)
		return 0;
	__atomic_store_n(&link->path, path, __ATOMIC_RELAXED);
	__atomic_store_n(&link->system_call, &rlprof_syscall_, __ATOMIC_RELAXED);
	__atomic_store_n(&link->read_clock, &rlprof_clock_gettime_, __ATOMIC_RELAXED);
	/* The fourth word of an ELF file is its entry point. */
	__atomic_store_n(&link->agent, (__typeof__(link->agent))(image + ((const long *)image)[3]),
			 __ATOMIC_RELAXED);
	return 1;
}

/* Another user or PID namespace cannot open the agent, but can still tell rlprof that it tried. */
static __inline__ void rlprof_report_failure_(void)
{
	const long unix_family = 1, datagram = 2, do_not_wait = 0x40;
	const char *name = rlprof_secure_getenv_("RLPROF_AGENT");
	struct {
		unsigned short family;
		char name[1 + RLPROF_SOCKET_NAME_BYTES_];
	} address = {0, ""};
	long sender;
	if (!name || __builtin_strlen(name) < RLPROF_SOCKET_NAME_BYTES_)
		return;
	address.family = unix_family;
	__builtin_memcpy(address.name + 1, name, RLPROF_SOCKET_NAME_BYTES_);
	sender = rlprof_syscall_(SYS_socket, unix_family, datagram | RLPROF_CLOSE_ON_EXEC_, 0l);
	if (sender < 0)
		return;
	rlprof_syscall_(SYS_sendto, sender, "", 1l, do_not_wait, &address, sizeof(address));
	rlprof_syscall_(SYS_close, sender);
}

static __inline__ int rlprof_find_route_(struct rlprof_link_ *link)
{
	int route = __atomic_load_n(&link->route, __ATOMIC_ACQUIRE);
	if (route != RLPROF_UNKNOWN_)
		return route;
	if (rlprof_ask_translator_(RLPROF_PROBE_, "", 0))
		route = RLPROF_TRANSLATED_;
	else
		route = rlprof_map_agent_(link) ? RLPROF_COUNTED_ : RLPROF_ABSENT_;
	if (route == RLPROF_ABSENT_)
		rlprof_report_failure_();
	__atomic_store_n(&link->route, route, __ATOMIC_RELEASE);
	return route;
}

static __attribute__((noinline, unused)) void rlprof_mark_(unsigned request, const char *name,
							   unsigned long length)
{
	struct rlprof_link_ *link = &rlprof_process_link_;
	int (*in_parallel)(void) = rlprof_omp_in_parallel_;
	int programs_errno = errno, route = rlprof_find_route_(link);
	if (request == RLPROF_BEGIN_ && route != RLPROF_ABSENT_ && in_parallel && in_parallel())
		request |= RLPROF_IN_TEAM_;
	if (route == RLPROF_TRANSLATED_)
		rlprof_ask_translator_(request, name, length);
	else if (route == RLPROF_COUNTED_)
		__atomic_load_n(&link->agent, __ATOMIC_RELAXED)(link, request, name, length);
	errno = programs_errno;
}

static __inline__ int rlprof_may_listen_(void)
{
	return __builtin_expect(
		__atomic_load_n(&rlprof_process_link_.route, __ATOMIC_RELAXED) != RLPROF_ABSENT_, 0);
}

static __inline__ void rlprof_begin(const char *name)
{
	if (rlprof_may_listen_())
		rlprof_mark_(RLPROF_BEGIN_, name, name ? __builtin_strlen(name) : 0);
}

static __inline__ void rlprof_end(const char *name)
{
	if (rlprof_may_listen_())
		rlprof_mark_(RLPROF_END_, name, name ? __builtin_strlen(name) : 0);
}

#ifdef __cplusplus
}
#endif

#else

#define rlprof_may_listen_() 0
#define rlprof_mark_(request, name, length) ((void)(name), (void)(length))
#define rlprof_begin(name) ((void)(name))
#define rlprof_end(name) ((void)(name))

#endif
#endif
