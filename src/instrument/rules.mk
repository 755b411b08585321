# The host's side of the translator. It carries an image of the runtime, and also links src/runtime/shared.

ifeq ($(ARCH),x86_64)
SOURCES := $(filter-out src/instrument/unavailable.c,$(SOURCES)) \
	$(wildcard src/instrument/*/*.c src/runtime/shared/*.c)
EXTRA_OBJECTS += $(BUILD)/src/instrument/runtime_image.o
NEEDED_HEADERS += Zydis/Zydis.h:libzydis-dev Zycore/Types.h:libzycore-dev
LDLIBS += -lZydis -ldl

# Zydis changes its interface with each major version. Its version macro holds a cast, so #if cannot test it.
ZYDIS_MAJOR = $(shell $(CC) $(CPPFLAGS) -dM -E -include Zydis/Zydis.h -x c /dev/null 2>/dev/null | \
	sed -n 's/^.define ZYDIS_VERSION .*0x0*\([0-9a-fA-F]\{1,4\}\)[0-9a-fA-F]\{12\}.*/\1/p')
CHECK_LIBRARY_VERSIONS = $(if $(filter-out 4,$(ZYDIS_MAJOR)),echo "This system has Zydis $(ZYDIS_MAJOR) but rlprof needs \
	Zydis 4. Build that under a prefix of your own or use the tarball; see docs/install.md." >&2; exit 1)

$(BUILD)/src/instrument/runtime_image.o: src/instrument/runtime_image.S $(BUILD)/rlprof-runtime
	@mkdir -p $(@D)
	strip -o $(@:.o=.bin) $(BUILD)/rlprof-runtime
	$(CC) -DRUNTIME_IMAGE='"$(@:.o=.bin)"' -c -o $@ $<
else
SOURCES := $(filter-out src/instrument/%,$(SOURCES)) src/instrument/unavailable.c
UNIT_TEST_SOURCES := $(filter-out tests/unit/test_instrument%,$(UNIT_TEST_SOURCES))
endif
