#include "instrument/notes.h"

#include <string.h>

#include "util/util.h"

static const enum note_code escape_notes[] = {
	[ESCAPE_FORMAT] = NOTE_UNCOUNTED_FORMAT,
	[ESCAPE_PRIVILEGED] = NOTE_UNCOUNTED_PRIVILEGED,
	[ESCAPE_UNREACHABLE] = NOTE_UNCOUNTED_UNREACHABLE,
	[ESCAPE_INSTRUCTION] = NOTE_UNCOUNTED_INSTRUCTION,
	[ESCAPE_SEGMENT] = NOTE_UNCOUNTED_SEGMENT,
	[ESCAPE_SANDBOX] = NOTE_UNCOUNTED_SANDBOX,
	[ESCAPE_DEBUGGER] = NOTE_UNCOUNTED_DEBUGGER,
	[ESCAPE_LIMIT] = NOTE_UNCOUNTED_LIMIT,
	[ESCAPE_UNTRACEABLE] = NOTE_UNCOUNTED_UNTRACEABLE,
	[ESCAPE_RESTARTABLE] = NOTE_UNCOUNTED_RESTARTABLE,
	[ESCAPE_SHADOW_STACK] = NOTE_UNCOUNTED_SHADOW_STACK,
};

static bool repeats_earlier(const struct session *session, const struct escape_record *record)
{
	for (const struct escape_record *earlier = session->escapes; earlier < record; earlier++)
		if (earlier->reason == record->reason && !strncmp(earlier->name, record->name, NAME_BYTES))
			return true;
	return false;
}

// Every program reads some zeros. They matter once they would have been much of the traffic of a large run.
void note_unwritten_memory(struct measurement *measurement, double bytes)
{
	const struct cache_sizes *caches = &measurement->simulated_caches;
	double last_cache_bytes = (double)(caches->l3 ? caches->l3 : caches->l2);
	if (bytes > last_cache_bytes && bytes > 0.1 * measurement->total.dram_bytes.value)
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_UNWRITTEN_MEMORY, .numbers = {bytes}});
}

void note_escapes(struct measurement *measurement, const struct session *session)
{
	for (const struct escape_record *record = session->escapes; record < session->escapes + MAX_ESCAPES;
	     record++)
		if (record->reason != ESCAPE_NONE && record->reason < ARRAY_LENGTH(escape_notes) &&
		    !repeats_earlier(session, record))
			note_add_text(notes_add_code(&measurement->notes, escape_notes[record->reason]),
				      "%.*s", NAME_BYTES, record->name);
	if (session->escape_count > MAX_ESCAPES)
		notes_add(&measurement->notes, (struct note){.code = NOTE_UNCOUNTED_PROCESSES,
							     .numbers = {session->escape_count}});
	measurement->incomplete = session->escape_count > 0;
}

void note_survivors(struct measurement *measurement, const struct harvest *harvest)
{
	if (!harvest->survivor_count)
		return;
	struct note *note =
		notes_add(&measurement->notes,
			  (struct note){.code = NOTE_STILL_RUNNING, .numbers = {harvest->survivor_count}});
	for (int i = 0; i < harvest->survivor_count && i < MAX_NAMED_SURVIVORS; i++)
		note_add_text(note, "%s", harvest->survivors[i]);
}
