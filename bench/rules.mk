# `make bench` runs every script in this folder; `make bench BENCH=bench/roofs.py` runs one.
BENCH ?= $(wildcard bench/*.py)

.PHONY: bench
bench: $(BUILD)/rlprof
	@set -e; for script in $(BENCH); do echo "== $$script"; RLPROF=$(abspath $<) python3 $$script; done
