#include "util/bundle.h"

#include <string.h>

void bundle_restore_environment(char **environment)
{
	size_t length = strlen(HIDDEN_VARIABLE_PREFIX);
	for (char **variable = environment; *variable; variable++)
		if (strncmp(*variable, HIDDEN_VARIABLE_PREFIX, length) == 0)
			*variable += length;
}
