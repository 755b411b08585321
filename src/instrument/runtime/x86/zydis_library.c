#include "instrument/runtime/x86/zydis_library.h"

#include <Zydis/Zydis.h>
#include <asm/prctl.h>

#include "instrument/runtime/base.h"
#include "instrument/runtime/elf_loader.h"
#include "instrument/shared.h"

#define ZYDIS_CALLS(X)                   \
	X(ZydisDecoderInit)              \
	X(ZydisDecoderDecodeInstruction) \
	X(ZydisDecoderDecodeOperands)    \
	X(ZydisEncoderEncodeInstruction) \
	X(ZydisMnemonicGetString)        \
	X(ZydisRegisterGetLargestEnclosing)

#define DECLARE_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
	ZYDIS_CALLS(DECLARE_POINTER)
} zydis;

static bool can_write_fs;

uintptr_t read_fs_base(void)
{
	uintptr_t base = 0;
	if (can_write_fs)
		__asm__ volatile("rdfsbase %0" : "=r"(base));
	else
		sys(SYS_arch_prctl, ARCH_GET_FS, &base);
	return base;
}

static void write_fs_base(uintptr_t base)
{
	if (can_write_fs)
		__asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
	else
		sys(SYS_arch_prctl, ARCH_SET_FS, base);
}

// Zydis reads its stack canary through %fs, where the program may have nothing mapped.
#define WITH_OWN_TLS(call)                           \
	({                                           \
		static uint64_t tls[8];              \
		uintptr_t programs = read_fs_base(); \
		write_fs_base((uintptr_t)tls);       \
		__auto_type result = (call);         \
		write_fs_base(programs);             \
		result;                              \
	})

ZyanStatus ZydisDecoderInit(ZydisDecoder *decoder, ZydisMachineMode machine_mode, ZydisStackWidth stack_width)
{
	return WITH_OWN_TLS(zydis.ZydisDecoderInit(decoder, machine_mode, stack_width));
}

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder *decoder, ZydisDecoderContext *context,
					 const void *buffer, ZyanUSize length,
					 ZydisDecodedInstruction *instruction)
{
	return WITH_OWN_TLS(
		zydis.ZydisDecoderDecodeInstruction(decoder, context, buffer, length, instruction));
}

ZyanStatus ZydisDecoderDecodeOperands(const ZydisDecoder *decoder, const ZydisDecoderContext *context,
				      const ZydisDecodedInstruction *instruction,
				      ZydisDecodedOperand *operands, ZyanU8 operand_count)
{
	return WITH_OWN_TLS(
		zydis.ZydisDecoderDecodeOperands(decoder, context, instruction, operands, operand_count));
}

ZyanStatus ZydisEncoderEncodeInstruction(const ZydisEncoderRequest *request, void *buffer, ZyanUSize *length)
{
	return WITH_OWN_TLS(zydis.ZydisEncoderEncodeInstruction(request, buffer, length));
}

const char *ZydisMnemonicGetString(ZydisMnemonic mnemonic)
{
	return WITH_OWN_TLS(zydis.ZydisMnemonicGetString(mnemonic));
}

ZydisRegister ZydisRegisterGetLargestEnclosing(ZydisMachineMode mode, ZydisRegister reg)
{
	return WITH_OWN_TLS(zydis.ZydisRegisterGetLargestEnclosing(mode, reg));
}

static void unexpected_call(void)
{
	fatal("Zydis failed an internal check; please report this");
}

// The fortified forms take one more argument, which the plain ones ignore.
static uintptr_t resolve_import(const char *name)
{
	if (text_equal(name, "memcpy") || text_equal(name, "__memcpy_chk"))
		return (uintptr_t)memcpy;
	if (text_equal(name, "memmove") || text_equal(name, "__memmove_chk"))
		return (uintptr_t)memmove;
	if (text_equal(name, "memset") || text_equal(name, "__memset_chk"))
		return (uintptr_t)memset;
	if (text_equal(name, "strlen"))
		return (uintptr_t)strlen;
	return (uintptr_t)unexpected_call;
}

bool zydis_library_load(int session_fd, bool has_fsgsbase)
{
	struct elf_image image;
	if (!elf_map(&image, session_fd, ZYDIS_OFFSET) || !image.dynamic)
		return false;
	elf_relocate(image.bias, image.dynamic, resolve_import);
	can_write_fs = has_fsgsbase;
	bool found = true;
#define FIND(name) found &= (zydis.name = (void *)elf_find_symbol(&image, #name)) != NULL;
	ZYDIS_CALLS(FIND)
	return found;
}
