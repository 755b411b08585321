#include "instrument/notes.h"

#include <stdlib.h>
#include <string.h>

#include "util/util.h"

static const char *const explanations[] = {
	[ESCAPE_FORMAT] = "it is not an x86-64 program",
	[ESCAPE_PRIVILEGED] = "it is setuid or setgid, has file capabilities, or cannot be read",
	[ESCAPE_UNREACHABLE] = "it was started as another user, or where rlprof's /proc is out of reach",
	[ESCAPE_INSTRUCTION] = "from an instruction that rlprof cannot translate",
	[ESCAPE_SEGMENT] = "from its first use of %gs, which rlprof needs for itself",
	[ESCAPE_SANDBOX] = "from when it restricted its own system calls",
	[ESCAPE_DEBUGGER] = "from when it was debugged or single-stepped",
	[ESCAPE_LIMIT] =
		"it passed a limit on address space (ulimit -v), open files, code, threads or processes",
};

static bool repeats_earlier(const struct session *session, const struct escape_record *record)
{
	for (const struct escape_record *earlier = session->escapes; earlier < record; earlier++)
		if (earlier->reason == record->reason && !strncmp(earlier->name, record->name, NAME_BYTES))
			return true;
	return false;
}

void note_escapes(struct measurement *measurement, const struct session *session)
{
	for (const struct escape_record *record = session->escapes; record < session->escapes + MAX_ESCAPES;
	     record++)
		if (record->reason != ESCAPE_NONE && record->reason < ARRAY_LENGTH(explanations) &&
		    !repeats_earlier(session, record))
			measurement_add_note(measurement, "%.*s ran uncounted: %s.", NAME_BYTES, record->name,
					     explanations[record->reason]);
	if (session->escape_count > MAX_ESCAPES)
		measurement_add_note(measurement, "In all, %u processes ran uncounted.",
				     session->escape_count);
	measurement->incomplete = session->escape_count > 0;
}

void note_survivors(struct measurement *measurement, const struct harvest *harvest)
{
	if (!harvest->survivor_count)
		return;
	char names[MAX_NAMED_SURVIVORS * (NAME_BYTES + 2)] = "", *end = names;
	for (int i = 0; i < harvest->survivor_count && i < MAX_NAMED_SURVIVORS; i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), harvest->survivors[i]);
	measurement_add_note(measurement, "Still running, and counted only until now: %s%s.", names,
			     harvest->survivor_count > MAX_NAMED_SURVIVORS ? " and others" : "");
}
