#include "words/append.h"

#include <stdlib.h>

#include "util/util.h"

void append(char **text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *addition = xvasprintf(format, arguments);
	va_end(arguments);
	char *longer = xasprintf("%s%s", *text ? *text : "", addition);
	free(addition);
	free(*text);
	*text = longer;
}
