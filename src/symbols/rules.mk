NEEDED_HEADERS += libelf.h:libelf-dev elfutils/libdw.h:libdw-dev libiberty/demangle.h:libiberty-dev zlib.h:zlib1g-dev
TOOL_PACKAGES += gfortran
LDLIBS += -ldw -lelf -liberty -lz
