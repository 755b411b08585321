#include "util/library_paths.h"

#include <fnmatch.h>

#include "util/util.h"

// Where systems, compilers and package managers keep other people's code, and where projects keep copies of
// it.
static const char *const library_globs[] = {
	"/usr/include/*",
	"/usr/lib*",
	"/usr/bin/*",
	"/usr/share/*",
	"/usr/local/include/*",
	"/usr/local/lib*",
	"/lib/*",
	"/lib64/*",
	"/bin/*",
	"/nix/store/*",
	"/opt/intel/*",
	"/opt/nvidia/*",
	"*/include/c++/*",
	"*/lib/gcc/*",
	"*/lib/clang/*",
	"/rustc/*",
	"/rust/deps/*",
	"*/lib/rustlib/*",
	"*cargo/registry/*",
	"*cargo/git/*",
	"*/site-packages/*",
	"*/dist-packages/*",
	"*/lib*/python3.*/*",
	"*/Eigen/src/*",
	"*/include/boost/*",
	"*/_deps/*",
	"*/third_party/*",
	"*/vcpkg_installed/*",
	"*/.conan*/*",
	"*/go/pkg/mod/*",
};

bool path_is_of_library(const char *path)
{
	for (size_t i = 0; i < ARRAY_LENGTH(library_globs); i++)
		if (fnmatch(library_globs[i], path, 0) == 0)
			return true;
	return false;
}
