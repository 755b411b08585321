# The event tables are built in as one JSON array.
EVENT_FILES := $(sort $(wildcard events/*.json))
EXTRA_OBJECTS += $(BUILD)/events.o

$(BUILD)/events.c: $(EVENT_FILES) events
	@mkdir -p $(@D)
	@{ echo 'const unsigned char built_in_event_files[] = {'; \
	   { separator='['; for file in $(EVENT_FILES); do echo "$$separator"; cat $$file; separator=,; done; echo ']'; } | \
		od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'; \
	   echo '0};'; } >$@

$(BUILD)/events.o: $(BUILD)/events.c | $(BUILD)/headers-found
	$(COMPILE) -c -o $@ $<

# The agent runs inside the program, with no C library and none of CFLAGS' sanitizers or hardening.
AGENT_FLAGS := -O2 -fPIE -ffreestanding -fvisibility=hidden -fno-stack-protector -fno-asynchronous-unwind-tables \
	-U_FORTIFY_SOURCE $(if $(filter aarch64,$(ARCH)),-mno-outline-atomics)
AGENT_OBJECTS := $(patsubst src/pmu/%.c,$(BUILD)/%.o,$(wildcard src/pmu/agent/*.c))
EXTRA_OBJECTS += $(BUILD)/src/pmu/agent_image.o

$(BUILD)/agent/%.o: src/pmu/agent/%.c | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(AGENT_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/agent/agent: src/pmu/agent/agent.ld $(AGENT_OBJECTS)
	$(CC) -static -nostdlib -Wl,--build-id=none -s -o $@ -T $^

$(BUILD)/src/pmu/agent_image.o: src/pmu/agent_image.S $(BUILD)/agent/agent
	@mkdir -p $(@D)
	$(CC) -DAGENT_IMAGE='"$(BUILD)/agent/agent"' -c -o $@ $<

-include $(AGENT_OBJECTS:.o=.d)

# For the tests: rlprof on simulated hardware, with the system calls and the self-test's kernels replaced.
SIMULATED_CALLS := perf_open perf_enable perf_read perf_close known_flops known_bytes launch_run \
	sched_getaffinity sched_setaffinity sched_getcpu

$(BUILD)/tests/rlprof-simulated: $(BUILD)/src/cli/main.o $(BUILD)/tests/pmu/simulator.o $(BUILD)/librlprof.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(SIMULATED_CALLS:%=-Wl,--wrap=%) -o $@ $^ $(LDLIBS)

test: $(BUILD)/tests/rlprof-simulated
-include $(BUILD)/tests/pmu/simulator.d

# On Debian: builds for AArch64 and runs the unit tests under qemu-user, with tools that are unpacked, not installed.
AARCH64_ROOT := $(abspath $(BUILD))/aarch64-root
AARCH64_PACKAGES = $(filter-out $(TOOL_PACKAGES),$(PACKAGES)) libcmocka-dev
QEMU_AARCH64 := qemu-aarch64 -cpu max,sve256=on,pauth=off -L $(AARCH64_ROOT)/sysroot
# The library path of tools that were unpacked under a directory.
libraries_under = $(1)/tools/usr/lib/$(ARCH)-linux-gnu:$(1)/tools/lib/$(ARCH)-linux-gnu
CROSS_BUILD := BUILD=$(BUILD)/aarch64 CC='aarch64-linux-gnu-gcc --sysroot=$(AARCH64_ROOT)/sysroot' \
	AR=aarch64-linux-gnu-ar CFLAGS=-O1

$(AARCH64_ROOT)/unpacked: .ci/aarch64-root .ci/private-apt Makefile
	.ci/aarch64-root $(@D) $(AARCH64_PACKAGES)
	touch $@

.PHONY: test-aarch64 test-under-qemu
test-aarch64: export PATH := $(AARCH64_ROOT)/tools/usr/bin:$(PATH)
test-aarch64: export LD_LIBRARY_PATH := $(call libraries_under,$(AARCH64_ROOT))
test-aarch64: $(AARCH64_ROOT)/unpacked
	$(MAKE) $(CROSS_BUILD) QEMU='$(QEMU_AARCH64)' test-under-qemu

# Runs inside the cross build, which has its own list of unit tests, complete only once every rules.mk is read.
test-under-qemu: $(BUILD)/rlprof
	$(MAKE) $(UNIT_TESTS)
	for test in $(UNIT_TESTS); do $(QEMU) $$test || exit; done
	RLPROF_SYSROOT=/dev/null $(QEMU) $(BUILD)/rlprof true 2>&1 | grep 'no PMU'
