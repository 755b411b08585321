# Only the translator takes excerpts, and only of x86-64 code.
ifeq ($(ARCH),x86_64)
SOURCES += $(wildcard src/replay/x86/*.c)
else
SOURCES := $(filter-out src/replay/%,$(SOURCES))
UNIT_TEST_SOURCES := $(filter-out tests/unit/test_replay%,$(UNIT_TEST_SOURCES))
endif
