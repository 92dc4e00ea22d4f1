# SPDX-License-Identifier: GPL-2.0
# Built by the top Makefile, which sets OUTPUT and KSELFTEST.

CFLAGS += -O2 -g -Wall -Wextra -Werror
LDLIBS += -pthread

TEST_PROGS := $(sort $(wildcard test_*.py))
TEST_GEN_FILES := $(basename $(wildcard workloads/*.c)) \
		  $(patsubst %.java,%.class,$(wildcard workloads/*.java)) \
		  workloads/libjvm.symbols workloads/libjvm-stripped.so

LIBJVM := $(patsubst %/bin/java,%/lib/server/libjvm.so,$(realpath /usr/bin/java))

# For the tests, which find their workloads and the kernel's tools through these.
export OUTPUT KSELFTEST
# The runner looks for settings only beneath the kernel's own selftests.
export kselftest_override_timeout := $(shell sed -n 's/^timeout=//p' settings)

include $(KSELFTEST)/lib.mk

$(TEST_GEN_FILES): | $(OUTPUT)/workloads

$(OUTPUT)/workloads:
	$(Q)mkdir -p $@

$(OUTPUT)/workloads/%.class: workloads/%.java
	$(call msg,JAVAC,,$@)
	$(Q)javac -Xlint:all,-serial -Werror -d $(@D) $<

# Made here because binutils is slow under emulation.
$(OUTPUT)/workloads/libjvm.symbols: $(LIBJVM)
	$(Q)nm -P $< | grep -E 'safepoint|stall' >$@

$(OUTPUT)/workloads/libjvm-stripped.so: $(LIBJVM)
	$(Q)objcopy --strip-all -R .note.stapsdt -R .note.gnu.build-id -R .gnu_debuglink $< $@
