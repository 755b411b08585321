# On Debian: tests the PMU backend on Linux's own driver, in an emulated AArch64 machine that has no network.
GUEST_ROOT := $(abspath $(BUILD))/aarch64-guest

$(GUEST_ROOT)/unpacked: .ci/aarch64-guest .ci/private-apt
	.ci/aarch64-guest $(@D)
	touch $@

.PHONY: test-aarch64-pmu test-in-guest
test-aarch64-pmu: export PATH := $(AARCH64_ROOT)/tools/usr/bin:$(GUEST_ROOT)/tools/usr/bin:$(GUEST_ROOT)/tools/bin:$(PATH)
test-aarch64-pmu: export LD_LIBRARY_PATH := $(call libraries_under,$(AARCH64_ROOT)):$(call libraries_under,$(GUEST_ROOT))
test-aarch64-pmu: $(AARCH64_ROOT)/unpacked $(GUEST_ROOT)/unpacked
	$(MAKE) $(CROSS_BUILD) GUEST_ROOT=$(GUEST_ROOT) AARCH64_ROOT=$(AARCH64_ROOT) test-in-guest

# The rest runs inside the cross build. A test that needs another program adds it here.
GUEST_PROGRAMS := $(BUILD)/tests/guest/rlprof $(BUILD)/tests/guest/spinner

$(BUILD)/tests/guest/rlprof: $(BUILD)/src/cli/main.o $(BUILD)/tests/guest/known_instructions.o $(BUILD)/librlprof.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=known_flops -o $@ $^ $(LDLIBS)

$(BUILD)/tests/guest/spinner: $(BUILD)/tests/guest/spinner.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

test-in-guest: $(GUEST_PROGRAMS)
	tests/guest/pack $(BUILD)/initramfs $(AARCH64_ROOT)/sysroot $^ $$(find $(GUEST_ROOT)/busybox -type f -path '*/bin/busybox')
	GUEST_KERNEL=$(GUEST_ROOT)/vmlinuz GUEST_INITRAMFS=$(BUILD)/initramfs \
		python3 -m unittest discover --verbose --start-directory tests/guest

-include $(wildcard $(BUILD)/tests/guest/*.d)
