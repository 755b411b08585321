#include "model/notes.h"

#include <ctype.h>
#include <stdlib.h>

#include "util/util.h"

void note_add_text(struct note *note, const char *format, ...)
{
	note->texts = xgrow(note->texts, note->text_count, sizeof(*note->texts));
	va_list arguments;
	va_start(arguments, format);
	note->texts[note->text_count++] = xvasprintf(format, arguments);
	va_end(arguments);
}

struct note note_copy(const struct note *note)
{
	struct note copy = *note;
	copy.texts = NULL;
	copy.text_count = 0;
	for (size_t i = 0; i < note->text_count; i++)
		note_add_text(&copy, "%s", note->texts[i]);
	return copy;
}

void note_release(struct note *note)
{
	for (size_t i = 0; i < note->text_count; i++)
		free(note->texts[i]);
	free(note->texts);
	*note = (struct note){0};
}

bool note_is_about_measured_dram(const struct note *note)
{
	return note->code == NOTE_DRAM_WRITES_ESTIMATED || note->code == NOTE_IDLE_TRAFFIC ||
	       note->code == NOTE_OTHER_WORK || note->code == NOTE_OTHER_SOCKETS;
}

char *note_kind(const struct note *note)
{
	char *kind;
	size_t size;
	FILE *stream = xopen_memstream(&kind, &size);
	fprintf(stream, "%d", (int)note->code);
	for (size_t i = 0; i < note->text_count; i++) {
		fputc('\n', stream);
		for (const char *letter = note->texts[i]; *letter; letter++)
			if (!isdigit((unsigned char)*letter) && *letter != '.')
				fputc(*letter, stream);
	}
	fclose(stream);
	return kind;
}

struct note *notes_add(struct notes *notes, struct note note)
{
	notes->items = xgrow(notes->items, notes->count, sizeof(*notes->items));
	notes->items[notes->count] = note_copy(&note);
	return &notes->items[notes->count++];
}

struct note *notes_add_code(struct notes *notes, enum note_code code)
{
	return notes_add(notes, (struct note){.code = code});
}

const struct note *notes_find(const struct notes *notes, enum note_code code)
{
	for (size_t i = 0; i < notes->count; i++)
		if (notes->items[i].code == code)
			return &notes->items[i];
	return NULL;
}

struct notes notes_copy(const struct notes *notes)
{
	struct notes copy = {0};
	for (size_t i = 0; i < notes->count; i++)
		notes_add(&copy, notes->items[i]);
	return copy;
}

void notes_release(struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		note_release(&notes->items[i]);
	free(notes->items);
	*notes = (struct notes){0};
}
