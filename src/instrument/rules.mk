# The runtime is a freestanding program of its own, built into rlprof. build/rlprof-runtime keeps its symbols.

ifeq ($(ARCH),x86_64)
SOURCES := $(filter-out src/instrument/unavailable.c,$(SOURCES)) src/instrument/runtime/exec_plan.c \
	$(wildcard src/instrument/handover/*.c)
EXTRA_OBJECTS += $(BUILD)/src/instrument/runtime_image.o
NEEDED_HEADERS += Zydis/Zydis.h:libzydis-dev Zycore/Types.h:libzycore-dev
LDLIBS += -lZydis -ldl

# Zydis changes its interface with each major version. Its version macro holds a cast, so #if cannot test it.
ZYDIS_MAJOR = $(shell $(CC) $(CPPFLAGS) -dM -E -include Zydis/Zydis.h -x c /dev/null 2>/dev/null | \
	sed -n 's/^.define ZYDIS_VERSION .*0x0*\([0-9a-fA-F]\{1,4\}\)[0-9a-fA-F]\{12\}.*/\1/p')
CHECK_LIBRARY_VERSIONS = $(if $(filter-out 4,$(ZYDIS_MAJOR)),echo "This system has Zydis $(ZYDIS_MAJOR) but rlprof needs \
	Zydis 4. Build that under a prefix of your own or use the tarball; see docs/install.md." >&2; exit 1)

RUNTIME_SOURCES := $(wildcard $(addprefix src/instrument/runtime/,*.c x86/*.c x86/*.S))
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

$(BUILD)/src/instrument/runtime_image.o: src/instrument/runtime_image.S $(BUILD)/rlprof-runtime
	@mkdir -p $(@D)
	strip -o $(@:.o=.bin) $(BUILD)/rlprof-runtime
	$(CC) -DRUNTIME_IMAGE='"$(@:.o=.bin)"' -c -o $@ $<

# The parts of the runtime that are plain computation are tested in ordinary programs.
$(BUILD)/tests/unit/test_instrument_kernels: $(BUILD)/src/instrument/runtime/x86/flops.o
$(BUILD)/tests/unit/test_instrument_decoding: $(addprefix $(BUILD)/src/instrument/runtime/x86/,shape.o flops.o)
$(BUILD)/tests/unit/test_instrument_python: $(BUILD)/src/instrument/runtime/python_lines.o
$(BUILD)/tests/unit/test_instrument_assembler: $(BUILD)/src/instrument/runtime/x86/assembler.o
$(BUILD)/tests/unit/test_instrument_extents: $(BUILD)/src/instrument/runtime/extent_lists.o

-include $(RUNTIME_OBJECTS:.o=.d)
else
SOURCES := $(filter-out src/instrument/%,$(SOURCES)) src/instrument/unavailable.c
UNIT_TEST_SOURCES := $(filter-out tests/unit/test_instrument%,$(UNIT_TEST_SOURCES))
endif
