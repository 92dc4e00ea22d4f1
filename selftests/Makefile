# SPDX-License-Identifier: GPL-2.0
# Built by the top Makefile, which sets OUTPUT and KSELFTEST.

CFLAGS += -O2 -g -Wall -Wextra -Werror
CPPFLAGS += -I../include -I../include/uapi -isystem $(KSELFTEST)
LDLIBS += -pthread

LIBRARY := $(abspath $(OUTPUT)/../user/lib/libmutastat.a)
HEADERS := $(wildcard *.h ../include/*.h ../include/uapi/linux/*.h)
CONSUMERS := $(addprefix workloads/consumer-,shared static c++ disabled disabled-c++)

# The kernel cannot undo what this does to it.
LAST := test_unstable.py
TEST_PROGS := $(filter-out $(LAST),$(sort $(wildcard test_*.py))) $(LAST)
ifdef QUICK
# These try the tool, or the module's arithmetic, more than the kernel under it.
TEST_PROGS := $(filter-out $(patsubst %,test_%.py,collections command doctor go metrics profiles \
			   runtimes timeline top),$(TEST_PROGS))
endif
TEST_GEN_PROGS := $(sort $(basename $(wildcard test_*.c)))
TEST_GEN_FILES := $(filter-out %/consumer,$(basename $(wildcard workloads/*.c))) $(CONSUMERS) \
		  $(patsubst %.java,%.class,$(wildcard workloads/*.java)) \
		  workloads/libjvm.symbols workloads/libjvm-stripped.so

LIBJVM := $(patsubst %/bin/java,%/lib/server/libjvm.so,$(realpath $(SYSROOT)/usr/bin/java))
CXX := $(CROSS_COMPILE)g++

# For the tests, which find their workloads and the kernel's tools through these.
export OUTPUT KSELFTEST
# The runner looks for settings only beneath the kernel's own selftests.
export kselftest_override_timeout := $(shell echo $$(($$(sed -n 's/^timeout=//p' settings) * $${SLOWDOWN:-1})))

LOCAL_HDRS := $(HEADERS)

RUNTIMES := $(abspath $(OUTPUT)/../runtimes)

# These add to TEST_GEN_FILES, which lib.mk reads, and must not give make its first goal.
.DEFAULT_GOAL := all
-include workloads/*.mk

include $(KSELFTEST)/lib.mk

$(TEST_GEN_PROGS) $(OUTPUT)/workloads/runtime: $(LIBRARY)

$(TEST_GEN_FILES): | $(OUTPUT)/workloads

$(OUTPUT)/workloads:
	$(Q)mkdir -p $@

$(OUTPUT)/workloads/%.class: workloads/%.java
	$(call msg,JAVAC,,$@)
	$(Q)javac -Xlint:all,-serial -Werror -d $(@D) $<

# Made here because binutils is slow under emulation.
$(OUTPUT)/workloads/libjvm.symbols: $(LIBJVM) Makefile
	$(Q)$(CROSS_COMPILE)nm -P $< | grep -iE 'safepoint|stall' >$@

$(OUTPUT)/workloads/libjvm-stripped.so: $(LIBJVM)
	$(Q)$(CROSS_COMPILE)objcopy --strip-all -R .note.stapsdt -R .note.gnu.build-id -R .gnu_debuglink $< $@

# The consumers see only what is installed, through pkg-config.
STAGE := $(OUTPUT)/stage
STAGED := PKG_CONFIG_SYSROOT_DIR=$(STAGE) PKG_CONFIG_LIBDIR=$(STAGE)/opt/lib/pkgconfig pkg-config

$(STAGE)/opt/lib/libmutastat.a: $(LIBRARY) ../user/lib/mutastat.pc.in
	$(Q)$(MAKE) -sC .. install-user DESTDIR=$(STAGE) PREFIX=/opt

consumer-shared		= $(CC) -std=c99 $< $$($(STAGED) --libs mutastat)
consumer-static		= $(CC) -O2 -static $< $$($(STAGED) --static --libs mutastat)
consumer-c++		= $(CXX) -O2 -std=c++11 -x c++ $< $$($(STAGED) --libs mutastat)
consumer-disabled	= $(CC) -std=c99 -DMUTASTAT_DISABLE $<
consumer-disabled-c++	= $(CXX) -DMUTASTAT_DISABLE -x c++ $<

$(OUTPUT)/workloads/consumer-%: workloads/consumer.c $(STAGE)/opt/lib/libmutastat.a
	$(call msg,CC,,$@)
	$(Q)$(consumer-$*) -Wall -Wextra -Wpedantic -Werror $$($(STAGED) --cflags mutastat) -o $@
