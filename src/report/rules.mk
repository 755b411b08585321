EXTRA_OBJECTS += $(BUILD)/src/report/page_files.o

$(BUILD)/src/report/page_files.o: src/report/page_files.S src/report/page.css src/report/page.js | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(CC) -c -o $@ $<

# Drives the HTML page in headless Chromium. On Debian, installs its smallest build if there is none.
CHROMIUM ?= $(or $(shell command -v chromium-headless-shell || command -v chromium),chromium-headless-shell)

.PHONY: test-browser
test-browser: $(BUILD)/rlprof
	@command -v '$(CHROMIUM)' >/dev/null || { \
		$(AS_ROOT) apt-get update && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y --no-install-recommends chromium-headless-shell; }
	CHROMIUM='$(CHROMIUM)' RLPROF=$(abspath $<) PYTHONPATH=tests/e2e python3 -m unittest discover -v -s tests/browser
