EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

$(EXAMPLES): $(BUILD)/%: %.c | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -O3 -march=native -g -o $@ $<

.PHONY: examples demo
examples: $(EXAMPLES)

demo: all $(EXAMPLES)
	@$(BUILD)/rlprof $(BUILD)/examples/products 1
	@$(BUILD)/rlprof $(BUILD)/examples/products 2
	@$(BUILD)/rlprof $(BUILD)/examples/products 3
	@$(BUILD)/rlprof $(BUILD)/examples/logistic
