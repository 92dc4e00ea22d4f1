# SPDX-License-Identifier: GPL-2.0
# usage: make O=DIR. The programs of 'make stress' and 'make fuzz', which run only in a guest.

SRC := $(abspath ../..)
O ?= $(SRC)/build/stress
LIBRARY := $(SRC)/build/user/lib/libmutastat.a

CFLAGS := -O2 -g -Wall -Wextra -Wno-missing-field-initializers -Werror -D_GNU_SOURCE -pthread \
	  -I.. -I$(SRC)/include -I$(SRC)/include/uapi \
	  $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libnl-genl-3.0))
LDLIBS := $(shell pkg-config --libs libnl-genl-3.0)
HEADERS := $(wildcard *.h ../timing.h $(SRC)/include/*.h $(SRC)/include/uapi/linux/*.h)

objects = $(patsubst %,$(O)/%.o,$(1) guest link tally)

.DELETE_ON_ERROR:

.PHONY: all library

all: $(addprefix $(O)/,storm rounds fuzz victim victim.ini)

$(O)/storm: $(call objects,storm actors targets witness) $(LIBRARY)
$(O)/rounds: $(call objects,rounds witness)
$(O)/fuzz: $(call objects,fuzz fuzz-netlink fuzz-ioctl fuzz-page targets) $(LIBRARY)

$(O)/storm $(O)/rounds $(O)/fuzz:
	$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@

# Static, so that it starts quickly and no shared file is anywhere near a probe.
$(O)/victim: $(O)/victim.o
	$(CC) $(CFLAGS) -static $^ -o $@

$(O)/victim.ini: victim.ini | $(O)
	cp $< $@

$(O)/%.o: %.c $(HEADERS) | $(O)
	$(CC) $(CFLAGS) -c $< -o $@

$(LIBRARY): library ;

library:
	$(MAKE) -C $(SRC) user

$(O):
	mkdir -p $@
