# The runtime is a freestanding program of its own, which src/instrument builds into rlprof.
# build/rlprof-runtime keeps its symbols.

ifeq ($(ARCH),x86_64)
RUNTIME_SOURCES := $(filter-out src/runtime/shared/line_sample.c,$(wildcard src/runtime/*/*.[cS]))
RUNTIME_OBJECTS := $(RUNTIME_SOURCES:%=$(BUILD)/runtime/%.o)
# CFLAGS are left out: sanitizers, hardening and -march all assume what the runtime does not have. It must
# not touch the program's floating-point state, nor turn its own memcpy into a call to memcpy.
RUNTIME_FLAGS := -O2 -g -fPIE -ffreestanding -fvisibility=hidden -mgeneral-regs-only -fno-stack-protector \
	-fno-strict-aliasing -fcf-protection=none -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE -DZYDIS_STATIC_BUILD

$(BUILD)/runtime/%.o: % | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(RUNTIME_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/rlprof-runtime: $(RUNTIME_OBJECTS)
	$(CC) -static-pie -nostdlib -Wl,-z,noexecstack -o $@ $^

# The parts of the runtime that are plain computation are tested in ordinary programs.
$(BUILD)/tests/unit/test_instrument_kernels: $(BUILD)/src/runtime/x86/flops.o
$(BUILD)/tests/unit/test_instrument_decoding: $(addprefix $(BUILD)/src/runtime/x86/,shape.o flops.o)
$(BUILD)/tests/unit/test_instrument_python: $(BUILD)/src/runtime/recording/python_lines.o
$(BUILD)/tests/unit/test_instrument_assembler: $(BUILD)/src/runtime/x86/assembler.o
$(BUILD)/tests/unit/test_instrument_extents: $(BUILD)/src/runtime/recording/extent_lists.o

-include $(RUNTIME_OBJECTS:.o=.d)
endif
