# make install, uninstall, deb and dist. No installed file holds the prefix, so the tree can be moved.

PREFIX ?= /usr/local
# Not every shell expands the ~ in PREFIX=~/.local.
ROOT = $(DESTDIR)$(patsubst ~%,$(HOME)%,$(PREFIX))

# Each entry is SOURCE:DESTINATION, the latter under the prefix.
INSTALLED_PROGRAMS = $(BUILD)/rlprof:bin/rlprof
PYTHON_PACKAGE := lib/rlprof/python/rlprof
INSTALLED_DATA = \
	$(foreach file,$(wildcard include/*),$(file):$(file)) \
	$(BUILD)/lib/librlprof.a:lib/librlprof.a \
	$(BUILD)/rlprof.pc:lib/pkgconfig/rlprof.pc \
	$(foreach file,__init__.py librlprof.so,$(BUILD)/python/rlprof/$(file):$(PYTHON_PACKAGE)/$(file)) \
	$(foreach page,$(wildcard man/*.[1-9]),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	$(foreach file,README.md CHANGELOG.md LICENSE $(wildcard docs/*.*),$(file):share/doc/rlprof/$(file)) \
	packaging/rlprof.bash:share/bash-completion/completions/rlprof \
	packaging/rlprof.zsh:share/zsh/site-functions/_rlprof
INSTALLED = $(INSTALLED_PROGRAMS) $(INSTALLED_DATA)
OWN_DIRECTORIES := $(PYTHON_PACKAGE) lib/rlprof/python lib/rlprof share/doc/rlprof/docs share/doc/rlprof

install_all = set -e; for pair in $(2); do install -D -m $(1) "$${pair%:*}" "$(ROOT)/$${pair\#*:}"; done

all test: $(BUILD)/rlprof.pc
$(BUILD)/rlprof.pc: packaging/rlprof.pc.in Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

.PHONY: install uninstall deb dist
install: $(foreach pair,$(INSTALLED),$(firstword $(subst :, ,$(pair))))
	@$(call install_all,755,$(INSTALLED_PROGRAMS))
	@$(call install_all,644,$(INSTALLED_DATA))
	@echo "Installed $(ROOT)/bin/rlprof"

uninstall:
	@rm -rf "$(ROOT)/$(PYTHON_PACKAGE)/__pycache__"
	@set -e; for pair in $(INSTALLED); do rm -f "$(ROOT)/$${pair#*:}"; done
	@set -e; for directory in $(OWN_DIRECTORIES); do \
		if [ -d "$(ROOT)/$$directory" ]; then rmdir --ignore-fail-on-non-empty "$(ROOT)/$$directory"; fi; \
	done

DEB_DIRECTORY ?= $(BUILD)
deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/rlprof PREFIX=/usr
	packaging/build-deb $(BUILD)/deb $(VERSION) "$(DEB_DIRECTORY)"

# CFLAGS are left out, since sanitizers cannot be linked statically.
$(BUILD)/starter: packaging/starter.c src/util/bundle.h src/util/util.h | $(BUILD)/headers-found
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) -O2 -static -o $@ $<

test: $(BUILD)/starter

DIST_DIRECTORY ?= $(BUILD)
DIST_TREE := $(BUILD)/dist/rlprof-$(VERSION)-$(ARCH)
dist: all $(BUILD)/starter
	rm -rf $(BUILD)/dist
	$(MAKE) install DESTDIR=$(DIST_TREE) PREFIX= >/dev/null
	CC='$(CC)' packaging/build-tarball $(DIST_TREE) $(BUILD)/starter "$(DIST_DIRECTORY)"
