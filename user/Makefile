# SPDX-License-Identifier: GPL-2.0
# usage: make O=DIR [PREFIX=] [DESTDIR=] all|install|tidy

O	?= $(abspath ../build/user)
PREFIX	?= /usr/local
CFLAGS	?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2

PACKAGES := libnl-genl-3.0 libelf json-c inih
FLAGS	:= -std=gnu11 -Wall -Wextra -Werror -D_GNU_SOURCE -I../include/uapi \
	   $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS	:= $(shell pkg-config --libs $(PACKAGES))

SOURCES	 := $(wildcard cli/*.c)
OBJECTS	 := $(SOURCES:%.c=$(O)/%.o)
PROFILES := $(wildcard profiles/*.ini)
# $(O) is laid out like an installation, so that the command finds its profiles in both.
PROFILE_DIR := share/mutastat/profiles

.PHONY: all install tidy $(SOURCES:%=tidy-%)

all: $(O)/bin/mutastat $(PROFILES:profiles/%=$(O)/$(PROFILE_DIR)/%)

$(O)/bin/mutastat: $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(O)/$(PROFILE_DIR)/%: profiles/%
	install -D -m 644 $< $@

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(O)/bin/mutastat
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/$(PROFILE_DIR) $(PROFILES)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man1 ../Documentation/man/mutastat.1

tidy: $(SOURCES:%=tidy-%)

$(SOURCES:%=tidy-%): tidy-%:
	clang-tidy --quiet $* -- $(FLAGS)

-include $(OBJECTS:.o=.d)
