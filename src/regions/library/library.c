// The calls of rlprof.h for languages that cannot include it. Their names do not end in a zero byte.
#include <stdbool.h>
#include <stddef.h>

#include "rlprof.h"

void rlprof_begin_text(const char *name, size_t length);
void rlprof_end_text(const char *name, size_t length);
bool rlprof_is_listening(void);

void rlprof_begin_text(const char *name, size_t length)
{
	if (rlprof_may_listen_())
		rlprof_mark_(RLPROF_BEGIN_, name, length);
}

void rlprof_end_text(const char *name, size_t length)
{
	if (rlprof_may_listen_())
		rlprof_mark_(RLPROF_END_, name, length);
}

// For languages in which the calls themselves are dear.
bool rlprof_is_listening(void)
{
	rlprof_mark_(RLPROF_PROBE_, "", 0);
	return rlprof_may_listen_();
}
