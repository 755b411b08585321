#include "util/jsonio.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/util.h"

// 15 digits write 0.1 as 0.1, and survive being read and written again.
enum {
	INDENTED = JSON_INDENT(2) | JSON_REAL_PRECISION(15),
	ONE_LINE = JSON_COMPACT | JSON_REAL_PRECISION(15)
};

// Returns the first byte after any UTF-8 byte order mark, and leaves it unread.
static int skip_byte_order_mark(FILE *file)
{
	int first = getc(file);
	if (first == 0xef && getc(file) == 0xbb && getc(file) == 0xbf)
		first = getc(file);
	return ungetc(first, file);
}

// To Jansson, half of a number, of a `null` or of a UTF-8 character is a syntax error like any other. The
// difference is that nothing follows it.
static bool is_cut_short(FILE *file, int first, const json_error_t *problem)
{
	enum json_error_code code = json_error_code(problem);
	return code == json_error_premature_end_of_input ||
	       (feof(file) && first == '{' && code != json_error_end_of_input_expected);
}

static json_t *parse(FILE *file, const char *path, char **error)
{
	int first = skip_byte_order_mark(file);
	json_error_t problem;
	json_t *root = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);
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
	else if (is_cut_short(file, first, &problem))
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

void jsonio_write(const json_t *value, FILE *stream)
{
	json_dumpf(value, stream, INDENTED);
	fputc('\n', stream);
}

static void write_list(const struct jsonio_list *list, FILE *stream)
{
	fprintf(stream, ",\n  \"%s\": [", list->key);
	for (size_t i = 0; i < list->count; i++) {
		json_t *item = list->make_item(list->context, i);
		char *text = exit_if_null(json_dumps(item, ONE_LINE));
		fprintf(stream, "%s\n    %s", i > 0 ? "," : "", text);
		free(text);
		json_decref(item);
	}
	fputs(list->count > 0 ? "\n  ]" : "]", stream);
}

void jsonio_write_with_lists(const json_t *object, const struct jsonio_list lists[], size_t count,
			     FILE *stream)
{
	static const char closing[] = "\n}";
	char *text = exit_if_null(json_dumps(object, INDENTED));
	fwrite(text, 1, strlen(text) - strlen(closing), stream);
	free(text);
	for (size_t i = 0; i < count; i++)
		write_list(&lists[i], stream);
	fprintf(stream, "%s\n", closing);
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
