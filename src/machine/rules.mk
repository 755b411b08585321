# The roofs must not depend on how the rest of rlprof is compiled.
KERNEL_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/machine/streams_*.c src/machine/arithmetic_*.c \
	src/machine/probe*.c) src/machine/kernels.c src/machine/walks.c)
$(KERNEL_OBJECTS): override CFLAGS += -O2 -fno-sanitize=all -fno-lto -falign-loops=64

ifeq ($(ARCH),aarch64)
$(BUILD)/src/machine/streams_sve.o: override CFLAGS += -march=armv8.2-a+sve
$(BUILD)/src/machine/arithmetic_arm.o: override CFLAGS += -march=armv8.2-a+fp16+bf16+dotprod+i8mm+sve
endif
