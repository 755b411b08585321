# The roofs must not depend on how the rest of rlprof is compiled.
STREAM_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/machine/streams_*.c))
$(STREAM_OBJECTS): override CFLAGS += -O2 -fno-sanitize=all -fno-lto -falign-loops=64

ifeq ($(ARCH),aarch64)
$(BUILD)/src/machine/streams_sve.o: override CFLAGS += -march=armv8.2-a+sve
$(BUILD)/src/machine/arithmetic_arm.o: override CFLAGS += -march=armv8-a -fno-lto
endif
