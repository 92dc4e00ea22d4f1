# SPDX-License-Identifier: GPL-2.0
# Host tests of the module's arithmetic and the library's fallback: make O=DIR run.
# Each test_*.c is one program.

TOP	  := $(abspath ../..)
O	  ?= $(TOP)/build/unit
CORE	  ?= $(TOP)/kmod/core
KSELFTEST ?= $(TOP)/build/linux/tools/testing/selftests

CFLAGS	 := -O2 -g -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
CPPFLAGS := -D_GNU_SOURCE -I$(CORE) -I$(TOP)/include/uapi -isystem $(KSELFTEST)

tests	:= $(patsubst %.c,$(O)/%,$(wildcard test_*.c)) $(O)/test_timers
shared	:= $(filter-out test_%,$(wildcard *.c)) $(wildcard $(CORE)/*.c)
headers	:= $(wildcard *.h $(CORE)/*.h $(TOP)/include/uapi/linux/*.h)

.PHONY: all run

all: $(tests)

run: $(tests)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

$(O)/test_%: test_%.c $(shared) $(headers)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(filter %.c,$^) -lm -o $@

LIB	?= $(TOP)/user/lib
library	:= $(filter-out %/preload.c,$(wildcard $(LIB)/*.c))

$(O)/test_timers: ../test_timers.c $(library) $(headers) $(wildcard ../*.h $(LIB)/*.h $(TOP)/include/*.h)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -I$(TOP)/include -include no-device.h $(CFLAGS) $(filter %.c,$^) -pthread -o $@
