#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include "instrument/arch.h"

const char *decoder_library_path(void)
{
	Dl_info library;
	return dladdr(ZydisMnemonicGetString(ZYDIS_MNEMONIC_ADD), &library) ? library.dli_fname : NULL;
}
