# SPDX-License-Identifier: GPL-2.0
# usage: make O=DIR [PREFIX=] [LIBDIR=] [DESTDIR=] [CROSS_COMPILE=] [SYSROOT=]
#	      all|library|install|uninstall|tidy

O	?= $(abspath ../build/user)
PREFIX	?= /usr/local
LIBDIR	?= $(PREFIX)/lib
# Holds udev/ and systemd/.
SYSTEM_DIR ?= $(PREFIX)/lib
CFLAGS	?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2

ifdef CROSS_COMPILE
override CC := $(CROSS_COMPILE)gcc $(SYSROOT:%=--sysroot=%)
AR	:= $(CROSS_COMPILE)ar
endif
MACHINE	:= $(shell $(CC) -dumpmachine)
PKG_CONFIG ?= $(if $(SYSROOT),PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
		PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(MACHINE)/pkgconfig) pkg-config
PROCESSOR := $(patsubst aarch64,arm64,$(firstword $(subst -, ,$(MACHINE))))

PACKAGES := libnl-genl-3.0 libelf json-c inih ncursesw
# Loaded only when needed, so not linked.
HEADER_PACKAGES := capstone libmicrohttpd
FLAGS	:= -std=gnu11 -Wall -Wextra -Werror -D_GNU_SOURCE -Icli -I../include -I../include/uapi -I../kmod \
	   $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) $(HEADER_PACKAGES)))
LIBS	:= $(shell $(PKG_CONFIG) --libs $(PACKAGES))

SOURCES	 := $(wildcard cli/*.c cli/*/*.c lib/*.c examples/*.c) cli/runtime/arch/$(PROCESSOR).c
OBJECTS	 := $(SOURCES:%.c=$(O)/%.o)
EXAMPLES := $(patsubst %.c,$(O)/%,$(filter examples/%,$(SOURCES)))
PROFILES := $(wildcard profiles/*.ini)
# $(O) is laid out like an installation, so that the command finds its profiles in both.
PROFILE_DIR := share/mutastat/profiles

ABI	:= 1
SONAME	:= libmutastat.so.$(ABI)
LIBRARY_OBJECTS := $(filter-out %/preload.o,$(filter $(O)/lib/%,$(OBJECTS)))
LIBRARIES := $(addprefix $(O)/lib/,libmutastat.a $(SONAME) libmutastat-preload.so)
LIBRARY_PAGES := $(wildcard ../Documentation/man/*.3)
ROOT	:= $(DESTDIR)$(PREFIX)
COMPLETION := $(ROOT)/share/bash-completion/completions/mutastat
PKG_FILE := $(DESTDIR)$(LIBDIR)/pkgconfig/mutastat.pc
RULE	:= $(DESTDIR)$(SYSTEM_DIR)/udev/rules.d/60-mutastat.rules
UNIT	:= $(DESTDIR)$(SYSTEM_DIR)/systemd/system/mutastat-serve.service
# Elsewhere the loader would find the library only through its cache, if at all.
ifneq ($(PREFIX),/usr)
RPATH	:= -Wl,-rpath,$${libdir}
endif

# $(call install-filled,TEMPLATE,FILE)
install-filled = sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR:$(PREFIX)/%=$${prefix}/%)|' $(1) | \
	sed 's|@ABI@|$(ABI)|; s|@RPATH@|$(RPATH)|' | install -D -m 644 /dev/stdin $(2)
refresh-loader = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || /sbin/ldconfig)

# nodelete: threads keep a destructor in the library. now: no lazy binding in a signal handler.
link-shared = $(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,-z,nodelete,-z,now,-z,defs \
	-Wl,-Bsymbolic-functions,-soname,$(@F),--version-script,$(filter %.map,$^) $(filter %.o,$^) -o $@

.PHONY: all library install uninstall tidy $(SOURCES:%=tidy-%)

all: $(O)/bin/mutastat $(PROFILES:profiles/%=$(O)/$(PROFILE_DIR)/%) library

library: $(LIBRARIES) $(O)/lib/libmutastat.so $(EXAMPLES)

$(O)/bin/mutastat: $(filter $(O)/cli/%,$(OBJECTS)) $(O)/core/timeline.o $(O)/lib/libmutastat.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -pthread -o $@

$(EXAMPLES): %: %.o $(O)/lib/libmutastat.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@

# Packing two counters into a vector takes more instructions than adding each.
$(O)/lib/%.o: FLAGS += -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-tree-slp-vectorize

$(O)/lib/libmutastat.a: $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(O)/lib/$(SONAME): $(LIBRARY_OBJECTS) lib/libmutastat.map
	$(link-shared)

$(O)/lib/libmutastat-preload.so: $(O)/lib/preload.o $(O)/lib/attach.o lib/preload.map
	$(link-shared)

$(O)/lib/libmutastat.so: $(O)/lib/$(SONAME)
	ln -sf $(SONAME) $@

# The command answers range queries with the module's own arithmetic.
vpath core/%.c ../kmod

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(O)/$(PROFILE_DIR)/%: profiles/%
	install -D -m 644 $< $@

install: all
	install -D -t $(ROOT)/bin $(O)/bin/mutastat
	install -D -m 644 -t $(ROOT)/$(PROFILE_DIR) $(PROFILES)
	install -D -m 644 -t $(ROOT)/share/mutastat/prometheus prometheus/*
	install -D -m 644 -t $(ROOT)/share/man/man1 ../Documentation/man/mutastat.1
	install -D -m 644 -t $(ROOT)/include ../include/mutastat.h
	install -D -m 644 -t $(ROOT)/include/linux ../include/uapi/linux/*.h
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(O)/lib/libmutastat.a $(O)/lib/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libmutastat.so
	install -D -m 644 -t $(ROOT)/lib $(O)/lib/libmutastat-preload.so
	install -D -m 644 system/completion.sh $(COMPLETION)
	install -D -m 644 system/$(notdir $(RULE)) $(RULE)
	$(call install-filled,system/$(notdir $(UNIT)).in,$(UNIT))
	$(call install-filled,lib/mutastat.pc.in,$(PKG_FILE))
# Every other call in a page's NAME section gets a link to it.
	for page in $(LIBRARY_PAGES); do \
		install -D -m 644 -t $(ROOT)/share/man/man3 $$page || exit; \
		for call in $$(sed -n '/^.SH NAME/,/\\-/p' $$page | grep -o '\<mutastat_[a-z_]*'); do \
			[ $$call.3 = $${page##*/} ] || ln -sf $${page##*/} $(ROOT)/share/man/man3/$$call.3; \
		done; \
	done
	$(refresh-loader)

uninstall:
	rm -rf $(ROOT)/share/mutastat
	rm -f $(ROOT)/bin/mutastat $(ROOT)/include/mutastat.h $(ROOT)/include/linux/mutastat*.h \
		$(ROOT)/share/man/man1/mutastat.1 $(ROOT)/share/man/man3/*mutastat*.3 \
		$(ROOT)/lib/libmutastat-preload.so $(DESTDIR)$(LIBDIR)/libmutastat.* \
		$(COMPLETION) $(RULE) $(UNIT) $(PKG_FILE)
	$(refresh-loader)

tidy: $(SOURCES:%=tidy-%)

$(SOURCES:%=tidy-%): tidy-%:
	clang-tidy --quiet $* -- $(FLAGS) $(CPPFLAGS)

-include $(OBJECTS:.o=.d) $(O)/core/timeline.d
