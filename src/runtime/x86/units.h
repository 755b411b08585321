// Counts the work of an instruction whose size is known only as it runs: see enum work_units.
#pragma once

#include "runtime/x86/emitter.h"

void units_emit_before(struct emitter *emitter, const struct shape *shape);
void units_emit_after(struct emitter *emitter, const struct shape *shape);

static inline ZydisEncoderOperand register_operand(ZydisRegister reg)
{
	return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = reg};
}

static inline ZydisEncoderOperand vector_operand(int number, int bytes)
{
	return register_operand((bytes > 32   ? ZYDIS_REGISTER_ZMM0
				 : bytes > 16 ? ZYDIS_REGISTER_YMM0
					      : ZYDIS_REGISTER_XMM0) +
				number);
}
