#include "symbols/variable_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

enum language { LANGUAGE_C_FAMILY, LANGUAGE_FORTRAN, LANGUAGE_PYTHON };
enum { LONGEST_NAME = 60 };

// Some of a line.
struct text_slice {
	const char *start, *end;
};

static enum language language_of(const char *file)
{
	const char *suffix = strrchr(file, '.') ?: "";
	if (strcmp(suffix, ".py") == 0)
		return LANGUAGE_PYTHON;
	return tolower((unsigned char)suffix[suffix[0] != '\0']) == 'f' ? LANGUAGE_FORTRAN
									: LANGUAGE_C_FAMILY;
}

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_' || (letter & 0x80);
}

static struct text_slice trimmed(struct text_slice text)
{
	while (text.start < text.end && isspace((unsigned char)*text.start))
		text.start++;
	while (text.start < text.end && isspace((unsigned char)text.end[-1]))
		text.end--;
	return text;
}

static struct text_slice word_at(const char *start)
{
	struct text_slice word = {start, start};
	while (is_in_word(*word.end))
		word.end++;
	return word;
}

static bool is_one_of(struct text_slice word, const char *const words[])
{
	size_t length = word.end - word.start;
	for (; *words; words++)
		if (strlen(*words) == length && strncasecmp(word.start, *words, length) == 0)
			return true;
	return false;
}

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

// Points past the bracket that closes the one at `open`, or to the end of the line.
static const char *past_brackets(const char *open)
{
	int depth = 0;
	do
		depth += (strchr("([{", *open) != NULL) - (strchr(")]}", *open) != NULL);
	while (*++open && depth > 0);
	return open;
}

// Points to the bracket that opens the one which ends `text`, or to its start.
static const char *opening_bracket(struct text_slice text)
{
	int depth = 0;
	const char *at = text.end;
	do {
		at--;
		depth += (strchr(")]", *at) != NULL) - (strchr("([", *at) != NULL);
	} while (at > text.start && depth > 0);
	return at;
}

// The variable that ends `text`, with its members and subscripts.
static struct text_slice variable_ending(struct text_slice text, enum language language)
{
	text = trimmed(text);
	const char *at = text.end;
	while (at > text.start) {
		if (is_in_word(at[-1]) || at[-1] == '.' || (at[-1] == '%' && language == LANGUAGE_FORTRAN))
			at--;
		else if (at[-1] == '>' && at - 1 > text.start && at[-2] == '-')
			at -= 2;
		else if (at[-1] == (language == LANGUAGE_FORTRAN ? ')' : ']'))
			at = opening_bracket((struct text_slice){text.start, at});
		else
			break;
	}
	return (struct text_slice){at, text.end};
}

static void add(struct variable_names *names, struct text_slice name)
{
	name = trimmed(name);
	int length = (int)(name.end - name.start);
	if (names->count < MOST_VARIABLES && length > 0 && length <= LONGEST_NAME &&
	    is_in_word(*name.start) && !isdigit((unsigned char)*name.start))
		names->items[names->count++] = xasprintf("%.*s", length, name.start);
}

// Not a comparison, nor an update such as `+=`.
static bool is_assignment(const char *line, const char *at)
{
	return *at == '=' && at > line && !strchr("=!<>+-*/%&|^@", at[-1]) && at[1] != '=' && at[1] != '>';
}

// The first `letter` outside brackets, or the end of the line.
static const char *find_outside_brackets(const char *at, const char *letters)
{
	while (*at && !strchr(letters, *at))
		at = strchr("([{", *at) ? past_brackets(at) : at + 1;
	return at;
}

// Python and Fortran make temporaries for `a[:] = b + c` and `a(:) = b + c`, and allocate nothing for `a`.
static void find_assigned(struct variable_names *names, const char *line, enum language language)
{
	const char *equals = find_outside_brackets(line, "=");
	struct text_slice target = trimmed((struct text_slice){line, equals});
	if (!is_assignment(line, equals) || target.start == target.end || strchr("])", target.end[-1]))
		return;
	const char *annotation = find_outside_brackets(line, ":");
	if (language == LANGUAGE_PYTHON && annotation < equals)
		target = trimmed((struct text_slice){line, annotation});
	bool is_tuple = language == LANGUAGE_PYTHON && find_outside_brackets(line, ",") < target.end;
	if (is_tuple || variable_ending(target, language).start == target.start)
		add(names, target);
}

// Points to the bracket after `allocate`, or returns NULL.
static const char *find_allocate_statement(const char *line)
{
	for (const char *at = line; *at;) {
		struct text_slice word = word_at(at);
		const char *next = word.end + strspn(word.end, " \t");
		if (*next == '(' && IS_ONE_OF(word, "allocate"))
			return next;
		at = word.start < word.end ? word.end : at + 1;
	}
	return NULL;
}

// allocate(real :: a(n), grid%b(n, n), stat=status)
static void find_allocated(struct variable_names *names, const char *line)
{
	const char *at = find_allocate_statement(line);
	if (!at) {
		find_assigned(names, line, LANGUAGE_FORTRAN);
		return;
	}
	do {
		struct text_slice item =
			trimmed((struct text_slice){at + 1, find_outside_brackets(at + 1, ",)")});
		at = find_outside_brackets(at + 1, ",)");
		if (item.start == item.end || find_outside_brackets(item.start, "=") < item.end)
			continue;
		if (item.end[-1] == ')')
			item.end = opening_bracket(item);
		add(names, variable_ending(item, LANGUAGE_FORTRAN));
	} while (*at == ',');
}

// An allocation is a call, a `new`, a Rust macro, or the copy of a container.
static bool may_allocate(const char *value)
{
	const char *end = find_outside_brackets(value, ",;)");
	struct text_slice whole = trimmed((struct text_slice){value, end});
	return memchr(value, '(', end - value) || memchr(value, '!', end - value) ||
	       IS_ONE_OF(word_at(whole.start), "new");
}

// For Rust's `let a: Vec<f64> = ...`, the text before the type.
static struct text_slice without_type(struct text_slice target)
{
	target = trimmed(target);
	const char *colon = memchr(target.start, ':', target.end - target.start);
	if (colon && IS_ONE_OF(word_at(target.start), "let"))
		target.end = colon;
	return target;
}

// Whether a word that a bracket follows is being declared, as in `std::vector<double> a(n), b(n)`, or is a
// member in a constructor's list, as in `: a(n), b(n)`.
static bool is_declared(const char *line, struct text_slice word, bool follows_declared)
{
	struct text_slice before = trimmed((struct text_slice){line, word.start});
	if (before.start == before.end)
		return false;
	char last = before.end[-1];
	bool is_double = before.end - 1 > before.start && strchr("-:", before.end[-2]);
	if (last == ',')
		return follows_declared || before.start + 1 == before.end;
	if (last == '>' || last == ':')
		return !is_double && !memchr(before.start, '?', before.end - before.start);
	return is_in_word(last) &&
	       !IS_ONE_OF(variable_ending(before, LANGUAGE_C_FAMILY), "return", "new", "else", "throw", "do");
}

// A constructor's own parameters look like a declaration too.
static bool heads_definition(const char *after_brackets)
{
	after_brackets += strspn(after_brackets, " \t");
	return *after_brackets == '{' || *after_brackets == ':';
}

// posix_memalign((void **)&a, 64, bytes)
static struct text_slice first_address_taken(const char *open)
{
	const char *end = find_outside_brackets(open + 1, ",)"), *address = memchr(open, '&', end - open);
	if (!address)
		return (struct text_slice){open, open};
	struct text_slice argument = {address, end};
	while (argument.end[-1] == ')')
		argument.end--;
	return variable_ending(argument, LANGUAGE_C_FAMILY);
}

// For a word that a bracket follows. Returns where to go on.
static const char *find_at_call(struct variable_names *names, const char *line, struct text_slice word,
				const char *open, bool *follows_declared)
{
	if (IS_ONE_OF(word, "if", "while", "assert"))
		return open + 1;
	const char *after = past_brackets(open);
	if (IS_ONE_OF(word, "resize", "assign", "reserve", "reset", "push_back", "emplace_back", "insert",
		      "emplace", "push", "extend")) {
		struct text_slice receiver =
			variable_ending((struct text_slice){line, word.start}, LANGUAGE_C_FAMILY);
		if (receiver.start < receiver.end)
			add(names, (struct text_slice){receiver.start,
						       receiver.end - (receiver.end[-1] == '.' ? 1 : 2)});
	} else if (is_declared(line, word, *follows_declared) && !IS_ONE_OF(word, "for")) {
		*follows_declared = true;
		if (!heads_definition(after) || names->count ||
		    strchr(":,", trimmed((struct text_slice){line, word.start}).end[-1]))
			add(names, word);
	} else if (*open == '(' && !IS_ONE_OF(word, "for")) {
		add(names, first_address_taken(open));
	}
	return after;
}

static void find_in_c_family(struct variable_names *names, const char *line)
{
	bool follows_declared = false;
	for (const char *at = line; *at;) {
		struct text_slice word = word_at(at);
		const char *next = word.end + strspn(word.end, " \t");
		if (is_assignment(line, at)) {
			struct text_slice taken = first_address_taken(strchr(at, '(') ?: "(");
			if (taken.start < taken.end && strstr(at, "memalign"))
				add(names, taken);
			else if (may_allocate(at + 1))
				add(names, variable_ending(without_type((struct text_slice){line, at}),
							   LANGUAGE_C_FAMILY));
			at = find_outside_brackets(at + 1, ",;)");
		} else if (word.start < word.end &&
			   (*next == '(' ||
			    (*word.end == '{' && !IS_ONE_OF(word, "else", "do", "try", "const")))) {
			at = find_at_call(names, line, word, next, &follows_declared);
		} else {
			follows_declared &= *at != ';';
			at = word.start < word.end ? word.end : at + 1;
		}
	}
}

// Cuts off the comment, and blanks what is in double quotes.
static char *code_of(const char *line, enum language language)
{
	static const char *const comment_marks[] = {
		[LANGUAGE_C_FAMILY] = "//", [LANGUAGE_FORTRAN] = "!", [LANGUAGE_PYTHON] = "#"};
	char *code = xstrdup(line + strspn(line, " \t"));
	bool is_quoted = false;
	for (char *at = code; *at; at++) {
		is_quoted ^= *at == '"';
		if (is_quoted && *at != '"')
			*at = ' ';
	}
	char *comment = strstr(code, comment_marks[language]);
	if (comment)
		*comment = '\0';
	for (char *end; language == LANGUAGE_C_FAMILY && (comment = strstr(code, "/*"));) {
		end = strstr(comment, "*/");
		memset(comment, ' ', end ? (size_t)(end + 2 - comment) : strlen(comment));
	}
	return code;
}

struct variable_names variable_names_in(const char *line, const char *file)
{
	enum language language = language_of(file);
	char *code = code_of(line, language);
	struct variable_names names = {.is_returned = IS_ONE_OF(word_at(code), "return")};
	if (language == LANGUAGE_FORTRAN)
		find_allocated(&names, code);
	else if (language == LANGUAGE_PYTHON)
		find_assigned(&names, code, language);
	else if (!names.is_returned)
		find_in_c_family(&names, code);
	free(code);
	return names;
}

void variable_names_release(struct variable_names *names)
{
	for (int i = 0; i < names->count; i++)
		free(names->items[i]);
	names->count = 0;
}
