#include "runtime/x86/zydis_library.h"

#include <Zydis/Zydis.h>
#include <asm/hwcap2.h>
#include <asm/prctl.h>

#include "runtime/base/base.h"
#include "runtime/base/elf_loader.h"
#include "runtime/shared/session_file.h"
#include "runtime/x86/extended_state.h"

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
static int nesting;
static struct extended_state programs_state;
static uintptr_t programs_fs_base;

uintptr_t read_tls_base(void)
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

void zydis_library_enter(void)
{
	// Zydis reads its stack canary through %fs, where the program may have nothing mapped.
	static uint64_t own_tls[8];
	if (nesting++ > 0)
		return;
	extended_state_save(&programs_state);
	programs_fs_base = read_tls_base();
	write_fs_base((uintptr_t)own_tls);
}

void zydis_library_leave(void)
{
	if (--nesting > 0)
		return;
	write_fs_base(programs_fs_base);
	extended_state_restore(&programs_state);
}

#define IN_LIBRARY(call)                     \
	({                                   \
		zydis_library_enter();       \
		__auto_type result = (call); \
		zydis_library_leave();       \
		result;                      \
	})

ZyanStatus ZydisDecoderInit(ZydisDecoder *decoder, ZydisMachineMode machine_mode, ZydisStackWidth stack_width)
{
	return IN_LIBRARY(zydis.ZydisDecoderInit(decoder, machine_mode, stack_width));
}

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder *decoder, ZydisDecoderContext *context,
					 const void *buffer, ZyanUSize length,
					 ZydisDecodedInstruction *instruction)
{
	return IN_LIBRARY(zydis.ZydisDecoderDecodeInstruction(decoder, context, buffer, length, instruction));
}

ZyanStatus ZydisDecoderDecodeOperands(const ZydisDecoder *decoder, const ZydisDecoderContext *context,
				      const ZydisDecodedInstruction *instruction,
				      ZydisDecodedOperand *operands, ZyanU8 operand_count)
{
	return IN_LIBRARY(
		zydis.ZydisDecoderDecodeOperands(decoder, context, instruction, operands, operand_count));
}

ZyanStatus ZydisEncoderEncodeInstruction(const ZydisEncoderRequest *request, void *buffer, ZyanUSize *length)
{
	return IN_LIBRARY(zydis.ZydisEncoderEncodeInstruction(request, buffer, length));
}

const char *ZydisMnemonicGetString(ZydisMnemonic mnemonic)
{
	return IN_LIBRARY(zydis.ZydisMnemonicGetString(mnemonic));
}

ZydisRegister ZydisRegisterGetLargestEnclosing(ZydisMachineMode mode, ZydisRegister reg)
{
	return IN_LIBRARY(zydis.ZydisRegisterGetLargestEnclosing(mode, reg));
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

bool decoder_load(int session_fd, uint64_t capabilities)
{
	struct mapped_elf image;
	if (!elf_map(&image, session_fd, DECODER_OFFSET) || !image.dynamic ||
	    !extended_state_init(&programs_state))
		return false;
	elf_relocate(image.bias, image.dynamic, resolve_import);
	can_write_fs = capabilities & HWCAP2_FSGSBASE;
	bool found = true;
#define FIND(name) found &= (zydis.name = (void *)elf_find_symbol(image.bias, image.dynamic, #name)) != NULL;
	ZYDIS_CALLS(FIND)
	return found;
}
