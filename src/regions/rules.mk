# What programs in Fortran and Python use in place of rlprof.h. CFLAGS are left out, or a sanitizer's runtime
# would have to be linked into those programs too.
LANGUAGE += -Iinclude
BINDINGS := $(BUILD)/lib/librlprof.a $(BUILD)/python/rlprof/librlprof.so $(BUILD)/python/rlprof/__init__.py
all test bench: $(BINDINGS)

$(BUILD)/lib/library.o: src/regions/library/library.c include/rlprof.h | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) -O2 -fPIC -c -o $@ $<

$(BUILD)/lib/librlprof.a: $(BUILD)/lib/library.o
	$(AR) rcs $@ $<

$(BUILD)/python/rlprof/librlprof.so: $(BUILD)/lib/library.o
	@mkdir -p $(@D)
	$(CC) -shared -o $@ $<

$(BUILD)/python/rlprof/__init__.py: src/regions/library/rlprof.py
	@mkdir -p $(@D)
	cp $< $@

TOOL_PACKAGES += gfortran
