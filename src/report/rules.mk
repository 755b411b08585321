EXTRA_OBJECTS += $(BUILD)/src/report/page_files.o

$(BUILD)/src/report/page_files.o: src/report/page_files.S src/report/page.css src/report/page.js
	@mkdir -p $(@D)
	$(CC) -c -o $@ $<

# Drives the HTML page in headless Chromium. On Debian, installs the browser if there is none.
.PHONY: test-browser
test-browser: $(BUILD)/rlprof
	@command -v "$${CHROMIUM:-chromium}" >/dev/null || { \
		$(AS_ROOT) apt-get update && \
		$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends chromium; }
	RLPROF=$(abspath $<) PYTHONPATH=tests/e2e python3 -m unittest discover -v -s tests/browser
