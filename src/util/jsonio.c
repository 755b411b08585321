#include "util/jsonio.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/util.h"

enum { MOST_INDENTED_ITEMS = 5000 };

// Returns the first byte after any UTF-8 byte order mark, and leaves it unread.
static int skip_byte_order_mark(FILE *file)
{
	int first = getc(file);
	if (first == 0xef && getc(file) == 0xbb && getc(file) == 0xbf)
		first = getc(file);
	return ungetc(first, file);
}

struct reader {
	FILE *file;
	bool indenting;
	bool exhausted; // the parser asked for more than there was
};

// Jansson's time goes by the byte, and a third of a result's bytes are indentation. No string holds a raw
// newline, so the spaces after one can be left out.
static size_t read_unindented(void *buffer, size_t capacity, void *context)
{
	struct reader *reader = context;
	char *bytes = buffer;
	bool indenting = reader->indenting;
	size_t kept = 0;
	for (size_t count; kept == 0 && (count = fread(bytes, 1, capacity, reader->file)) > 0;) {
		for (size_t i = 0; i < count; i++) {
			char byte = bytes[i];
			if (indenting && byte == ' ')
				continue;
			bytes[kept++] = byte;
			indenting = byte == '\n';
		}
	}
	reader->indenting = indenting;
	reader->exhausted = kept == 0;
	return kept;
}

// Half of a number, a `null` or a UTF-8 character is a syntax error to Jansson.
static bool is_cut_short(const struct reader *reader, int first, const json_error_t *problem)
{
	enum json_error_code code = json_error_code(problem);
	return code == json_error_premature_end_of_input ||
	       (reader->exhausted && first == '{' && code != json_error_end_of_input_expected);
}

static json_t *parse(FILE *file, const char *path, char **error)
{
	int first = skip_byte_order_mark(file);
	json_error_t problem;
	struct reader reader = {.file = file};
	json_t *root = json_load_callback(read_unindented, &reader, JSON_REJECT_DUPLICATES, &problem);
	if (json_is_object(root))
		return root;

	if (ferror(file))
		*error = xasprintf("cannot read '%s': %s", path, strerror(errno));
	else if (first == EOF)
		*error = xasprintf("'%s' is empty", path);
	else if (first == 0xff || first == 0xfe)
		*error = xasprintf("'%s' is in UTF-16 and must be saved as UTF-8", path);
	else if (root)
		*error = xasprintf("'%s' holds a JSON list, not an object", path);
	else if (is_cut_short(&reader, first, &problem))
		*error = xasprintf("'%s' is cut short at line %d", path, problem.line);
	else
		*error = xasprintf("'%s' is not valid JSON: line %d: %s", path, problem.line, problem.text);
	json_decref(root);
	return NULL;
}

json_t *jsonio_load(const char *path, char **error)
{
	if (strcmp(path, "-") == 0)
		return parse(stdin, path, error);
	FILE *file = fopen(path, "re");
	if (!file) {
		*error = xasprintf("cannot read '%s': %s", path, strerror(errno));
		return NULL;
	}
	json_t *root = parse(file, path, error);
	fclose(file);
	return root;
}

struct writer {
	FILE *stream;
	size_t used;
	char bytes[1 << 14];
};

static void flush(struct writer *writer)
{
	fwrite(writer->bytes, 1, writer->used, writer->stream);
	writer->used = 0;
}

// Jansson hands over a few bytes at a time, and an fwrite() for each would take half of the time.
static int write_buffered(const char *bytes, size_t count, void *context)
{
	struct writer *writer = context;
	if (count > sizeof(writer->bytes) - writer->used) {
		flush(writer);
		fwrite(bytes, 1, count, writer->stream);
		return ferror(writer->stream);
	}
	memcpy(writer->bytes + writer->used, bytes, count);
	writer->used += count;
	return 0;
}

// Nobody reads such a file by eye, and white space would be over a third of it.
static bool has_huge_list(const json_t *object)
{
	const char *key;
	json_t *member;
	json_object_foreach((json_t *)object, key,
			    member) if (json_array_size(member) > MOST_INDENTED_ITEMS) return true;
	return false;
}

void jsonio_write(const json_t *value, FILE *stream)
{
	struct writer writer = {.stream = stream};
	size_t layout = has_huge_list(value) ? JSON_COMPACT : JSON_INDENT(2);
	// 15 digits write 0.1 as 0.1, and survive being read and written again.
	json_dump_callback(value, write_buffered, &writer, layout | JSON_REAL_PRECISION(15));
	flush(&writer);
	fputc('\n', stream);
}

json_t *jsonio_number(double number)
{
	if (!isfinite(number))
		return json_null();
	bool is_whole = number == trunc(number) && fabs(number) < 0x1p63;
	return is_whole ? json_integer((json_int_t)number) : json_real(number);
}

double jsonio_number_value(const json_t *value)
{
	return json_is_number(value) ? json_number_value(value) : NAN;
}

json_t *jsonio_string(const char *text)
{
	if (!text)
		return json_null();
	char *valid = text_valid_utf8(text);
	json_t *string = json_string_nocheck(valid);
	free(valid);
	return string;
}
