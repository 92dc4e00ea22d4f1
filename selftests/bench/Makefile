# SPDX-License-Identifier: GPL-2.0
# Workloads and peers of 'make bench', which gives O and the guest's VMLINUX.

CFLAGS := -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -I$(O)
SRC := $(abspath ../..)
LIB := $(SRC)/build/user/lib
BPFTOOL := /usr/sbin/bpftool

.DELETE_ON_ERROR:

.PHONY: all library

WORKLOADS := $(addprefix $(O)/,switches calls scrape crowd)

all: $(WORKLOADS) $(O)/oncpu

# With it come the selftests' workloads, which the runtimes section runs.
library:
	$(MAKE) -C $(SRC) selftests

# Linked as most programs would be, with the shared library.
$(WORKLOADS): $(O)/%: %.c $(wildcard *.h) $(SRC)/include/mutastat.h | $(O) library
	$(CC) $(CFLAGS) -I$(SRC)/include -pthread $< $(LIB)/libmutastat.so.1 -Wl,-rpath,$(LIB) -o $@

$(O)/oncpu: oncpu.c $(O)/oncpu.skel.h
	$(CC) $(CFLAGS) $< -lbpf -o $@

$(O)/oncpu.skel.h: $(O)/oncpu.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

$(O)/oncpu.bpf.o: oncpu.bpf.c $(O)/vmlinux.h
	clang -O2 -g -target bpf -D__TARGET_ARCH_x86 -I$(O) -c $< -o $@

$(O)/vmlinux.h: $(VMLINUX) | $(O)
	$(BPFTOOL) btf dump file $< format c >$@

$(O):
	mkdir -p $@
