# `make` builds build/rlprof. The other targets: deps, demo, install, uninstall, deb, dist, test, test-sanitized,
# test-aarch64, test-aarch64-pmu, test-browser, test-fresh-debian, lint, format, fuzz, bench, clean.
# A part with rules of its own keeps them in src/PART/rules.mk.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
# Before `make deps` there may be no compiler to ask.
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Isrc -DRLPROF_VERSION='"$(VERSION)"'
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LDLIBS += -lhwloc -ljansson -ldl -lm -pthread

# Each header that the build needs, with the Debian package that has it.
NEEDED_HEADERS := hwloc.h:libhwloc-dev jansson.h:libjansson-dev perfmon/pfmlib.h:libpfm4-dev
# What the tests and checks need besides.
TOOL_PACKAGES := python3 libcmocka-dev pkg-config clang clang-format clang-tidy libclang-rt-dev libomp-dev zsh \
	openmpi-bin libopenmpi-dev flake8 mypy shellcheck eslint libc6-dev-arm64-cross

# V=1 shows each command.
MAKEFLAGS += $(if $(V),,--silent)

SOURCES := $(wildcard src/*/*.c)
EXTRA_OBJECTS :=
UNIT_TEST_SOURCES := $(wildcard tests/unit/test_*.c)

.PHONY: all deps test test-sanitized lint format clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/rlprof

include $(wildcard src/*/rules.mk examples/rules.mk bench/rules.mk packaging/rules.mk tests/*/rules.mk)

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(EXTRA_OBJECTS)
MAIN_OBJECT := $(BUILD)/src/cli/main.o
UNIT_TESTS := $(UNIT_TEST_SOURCES:%.c=$(BUILD)/%)

$(BUILD)/rlprof: $(MAIN_OBJECT) $(BUILD)/librlprof.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/librlprof.a: $(filter-out $(MAIN_OBJECT),$(OBJECTS))
	rm -f $@
	$(AR) rcsP $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/headers-found
	@mkdir -p $(@D)
	@echo "CC $<"
	$(COMPILE) -c -o $@ $<

# Fedora has libiberty's headers without their directory.
have_header = $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1
$(BUILD)/headers-found: | $(filter deps,$(MAKECMDGOALS))
	@missing=; for pair in $(NEEDED_HEADERS); do \
		header=$${pair%:*}; \
		$(call have_header,$$header) || $(call have_header,$${header#libiberty/}) || missing="$$missing $${pair#*:}"; \
	done; \
	if [ -n "$$missing" ]; then echo "Missing packages:$$missing. Run 'make deps', or see docs/install.md." >&2; exit 1; fi
	@$(CHECK_LIBRARY_VERSIONS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/librlprof.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(BUILD)/librlprof.a $(LDLIBS) -lcmocka

PACKAGES = $(foreach pair,$(NEEDED_HEADERS),$(lastword $(subst :, ,$(pair)))) $(TOOL_PACKAGES)
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
# `make deps demo` and the like leave out the tools, which are many times the size.
BUILD_GOALS := all demo install deb dist
ONLY_BUILDING = $(and $(filter $(BUILD_GOALS),$(MAKECMDGOALS)),$(if $(filter-out deps $(BUILD_GOALS),$(MAKECMDGOALS)),,yes))
WANTED_PACKAGES = build-essential $(filter-out $(if $(ONLY_BUILDING),$(TOOL_PACKAGES)),$(PACKAGES))
deps:
	@if [ "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(WANTED_PACKAGES) 2>&1 | sort -u)" != installed ]; then \
		$(AS_ROOT) apt-get update && \
		$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(WANTED_PACKAGES); \
	fi

test: $(BUILD)/rlprof $(UNIT_TESTS)
	RLPROF=$(abspath $(BUILD)/rlprof) python3 tests/run.py $(UNIT_TESTS)

# Findings go to files, since a test may expect a failure, or not look at stderr.
SANITIZED := $(BUILD)/sanitized
SANITIZER_OPTIONS := log_path=$(abspath $(SANITIZED))/finding:print_stacktrace=1
test-sanitized: | $(filter deps,$(MAKECMDGOALS))
	rm -f $(SANITIZED)/finding.*
	status=0; ASAN_OPTIONS=$(SANITIZER_OPTIONS) UBSAN_OPTIONS=$(SANITIZER_OPTIONS) $(MAKE) test \
		BUILD=$(SANITIZED) CFLAGS='-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all' || status=$$?; \
	! cat $(SANITIZED)/finding.* 2>/dev/null && exit $$status

C_FILES = $(shell find $(wildcard src tests examples bench packaging) -name '*.[ch]' -o -name '*.cpp')
# A few functions would use up the analyzer's default of 225000 nodes, and most of CI's time with it.
LINT_FLAGS ?= -Xclang -analyzer-config -Xclang max-nodes=25000
PYTHON_FILES = $(shell find $(wildcard src tests examples bench) -name '*.py')
# A shell script is known by its first line: a #! line, or for one that is sourced, a directive to shellcheck.
SHELL_FILES = $(shell find $(wildcard .ci src tests examples bench packaging) -type f -exec \
	awk '/^.!.*[ \/](ba)?sh$$|^. shellcheck shell=/ { print FILENAME } { nextfile }' {} +)
lint: all
	.ci/check-architecture
	.ci/check-tags
	shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)
	flake8 $(PYTHON_FILES)
	mypy --cache-dir $(BUILD)/mypy $(filter-out tests/%,$(PYTHON_FILES))
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $$(nproc) -I FILE clang-tidy --quiet FILE -- $(LANGUAGE) $(LINT_FLAGS)

format:
	clang-format -i $(C_FILES)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
