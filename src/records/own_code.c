#include "records/own_code.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/library_paths.h"
#include "util/util.h"

// Conda, Spack and EasyBuild each leave one of these at the top of what they install.
static const char *const installation_marks[] = {"conda-meta", ".spack", "easybuild/reprod"};

static bool has_installation_mark(const char *directory)
{
	bool found = false;
	for (size_t i = 0; i < ARRAY_LENGTH(installation_marks) && !found; i++) {
		char *mark = xasprintf("%s/%s", directory, installation_marks[i]);
		found = access(mark, F_OK) == 0;
		free(mark);
	}
	return found;
}

static bool is_in_installation(struct own_code *own, const char *path)
{
	char *directory = xstrdup(path);
	bool found = false;
	own->installed_directories = own->installed_directories ?: json_object();
	for (char *slash; !found && (slash = strrchr(directory, '/')) && slash > directory;) {
		*slash = '\0';
		if (!json_object_get(own->installed_directories, directory))
			json_object_set_new_nocheck(own->installed_directories, directory,
						    json_boolean(has_installation_mark(directory)));
		found = json_is_true(json_object_get(own->installed_directories, directory));
	}
	free(directory);
	return found;
}

static bool is_library_path(struct own_code *own, const char *path)
{
	return path_is_of_library(path) || is_in_installation(own, path);
}

// A glob may leave out the start of the path, and may name a directory.
static bool matches_glob(const char *glob, const char *path)
{
	while (strncmp(glob, "./", 2) == 0)
		glob += 2;
	char *anywhere = xasprintf("%s%s", glob[0] == '/' ? "" : "*/", glob),
	     *rooted = xasprintf("/%s", path);
	for (size_t length = strlen(anywhere); length > 1 && anywhere[length - 1] == '/';)
		anywhere[--length] = '\0';
	bool matches = fnmatch(anywhere, path[0] == '/' ? path : rooted, FNM_LEADING_DIR) == 0;
	free(anywhere);
	free(rooted);
	return matches;
}

bool own_code_has_globs(const struct own_code *own)
{
	return own->globs && own->globs[0];
}

bool own_code_may_be_in(struct own_code *own, const char *module)
{
	return own_code_has_globs(own) || !is_library_path(own, module);
}

bool own_code_has_file(struct own_code *own, const char *file, const char *module, bool is_program)
{
	if (own_code_has_globs(own)) {
		for (const char *const *glob = own->globs; *glob; glob++)
			if (matches_glob(*glob, file))
				return true;
		return false;
	}
	if (is_library_path(own, file))
		return false;
	// Python has names such as "<frozen os>" and "<string>" for code without a file.
	if (!module)
		return file[0] != '<' || strcmp(file, "<stdin>") == 0;
	// A library that someone else built with -g has its sources on their machine.
	return own_code_may_be_in(own, module) && (is_program || access(file, F_OK) == 0);
}

void own_code_release(struct own_code *own)
{
	json_decref(own->installed_directories);
	own->installed_directories = NULL;
}
