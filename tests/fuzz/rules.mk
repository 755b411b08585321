# `make fuzz` runs libFuzzer on each reader of users' files, under ASan and UBSan. `make deps` has its tools.
# `make fuzz FUZZERS=gates FUZZ_SECONDS=20` runs one, briefly.
FUZZERS ?= gates saved events
FUZZ_SECONDS ?= 200
FUZZ_BUILD := $(BUILD)/fuzz
# The pointer check objects to NULL + 0, which is the end of every empty list.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow \
	-fno-sanitize-recover=all
FUZZ_SEEDS_gates := tests/data/sample.gates
FUZZ_SEEDS_saved := $(wildcard tests/data/*-format1.json)
FUZZ_SEEDS_events := $(wildcard events/*.json)
FUZZ_OPTIONS_gates := -dict=tests/fuzz/gates.dict -max_len=400

.PHONY: fuzz fuzzers $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZERS:%=$(FUZZ_BUILD)/tests/fuzz/%)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	mkdir -p $(FUZZ_BUILD)/corpus/$* && cp $(FUZZ_SEEDS_$*) $(FUZZ_BUILD)/corpus/$*
	$(FUZZ_BUILD)/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -close_fd_mask=2 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/ $(FUZZ_OPTIONS_$*) $(FUZZ_BUILD)/corpus/$*

$(BUILD)/tests/fuzz/saved $(BUILD)/tests/fuzz/events: $(BUILD)/tests/fuzz/mutate_json.o
$(addprefix $(BUILD)/tests/fuzz/,gates saved events): %: %.o $(BUILD)/tests/fuzz/fuzz.o $(BUILD)/librlprof.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(filter %.o,$^) $(BUILD)/librlprof.a $(LDLIBS)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
