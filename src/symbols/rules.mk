NEEDED_HEADERS += libelf.h:libelf-dev elfutils/libdw.h:libdw-dev libiberty/demangle.h:libiberty-dev zlib.h:zlib1g-dev \
	lzma.h:liblzma-dev
TOOL_PACKAGES += gfortran xz-utils
LDLIBS += -ldw -lelf -liberty -lz -llzma
