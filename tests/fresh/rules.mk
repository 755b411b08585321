# On Debian, as root: runs the README's commands in new, minimal systems, one after the other. It downloads and builds
# too much for CI.
DEBIAN_SUITES ?= bookworm trixie
FRESH_COMMANDS ?= make deps demo && build/rlprof build/examples/poisson && make deps test

.PHONY: test-fresh-debian
test-fresh-debian:
	@command -v debootstrap >/dev/null || { $(AS_ROOT) apt-get update && \
		$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends debootstrap; }
	set -e; for suite in $(DEBIAN_SUITES); do \
		$(AS_ROOT) tests/fresh/run $$suite $(BUILD)/fresh/$$suite '$(FRESH_COMMANDS)' $(DEBIAN_MIRROR); \
	done
