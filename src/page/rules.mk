EXTRA_OBJECTS += $(BUILD)/src/page/assets.o

$(BUILD)/src/page/assets.o: src/page/assets.S $(wildcard src/page/style/*.css src/page/script/*.js) | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(CC) -c -o $@ $<

# Only Debian's own build of Node knows where Debian keeps the modules of ESLint.
.PHONY: lint-scripts
lint: lint-scripts
lint-scripts:
	NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 src/page/script

# Drives the HTML page in headless Chromium. On Debian, installs its smallest build if there is none.
CHROMIUM ?= $(or $(shell command -v chromium-headless-shell || command -v chromium),chromium-headless-shell)

.PHONY: test-browser
test-browser: $(BUILD)/rlprof
	@command -v '$(CHROMIUM)' >/dev/null || { \
		$(AS_ROOT) apt-get update && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y --no-install-recommends chromium-headless-shell; }
	CHROMIUM='$(CHROMIUM)' RLPROF=$(abspath $<) PYTHONPATH=tests/e2e python3 -m unittest discover -v -s tests/browser
