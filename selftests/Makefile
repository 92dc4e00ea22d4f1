# SPDX-License-Identifier: GPL-2.0
# Built by the top Makefile, which sets OUTPUT and KSELFTEST.

CFLAGS += -O2 -g -Wall -Wextra -Werror
LDLIBS += -pthread

TEST_PROGS := $(sort $(wildcard test_*.py))
TEST_GEN_FILES := $(basename $(wildcard workloads/*.c)) \
		  $(patsubst %.java,%.class,$(wildcard workloads/*.java))

# For the tests, which find their workloads and the kernel's tools through these.
export OUTPUT KSELFTEST

include $(KSELFTEST)/lib.mk

$(TEST_GEN_FILES): | $(OUTPUT)/workloads

$(OUTPUT)/workloads:
	$(Q)mkdir -p $@

$(OUTPUT)/workloads/%.class: workloads/%.java
	$(call msg,JAVAC,,$@)
	$(Q)javac -Xlint:all,-serial -Werror -d $(@D) $<
