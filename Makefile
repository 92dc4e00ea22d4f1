# SPDX-License-Identifier: GPL-2.0
# The front door. Everything that is made goes under build/; 'make help' lists the targets.

PREFIX	?= /usr/local
KDIR	?= /lib/modules/$(shell uname -r)/build
KERNEL	?= 6.12
KERNELS	?= 6.1 6.12

BUILD	:= $(CURDIR)/build
LINUX	:= $(BUILD)/linux

MAKEFLAGS += --no-print-directory
# CMD is shell text: make must neither expand it nor hand it to other makes.
unexport CMD
MAKEOVERRIDES := $(if $(value CMD),,$(MAKEOVERRIDES))

# $(call locked,NAME) COMMAND: several makes may share one checkout.
locked = mkdir -p $(BUILD)/locks && flock $(BUILD)/locks/$(1)
user-make = $(call locked,user) $(MAKE) -C user O=$(BUILD)/user PREFIX=$(PREFIX)
# Named after its kernel, so that changing KDIR never reuses objects.
host-module = scripts/build-module host-$(notdir $(realpath $(KDIR))) $(abspath $(KDIR))

.PHONY: all user module host-module install install-user install-module selftests \
	vm demo test bench lint regen clean help

all: user
ifneq ($(wildcard $(KDIR)/Makefile),)
all: host-module
else
all:
	@echo "The module was not built: $(KDIR) has no kernel headers. Install them, set KDIR, or try 'make demo'."
endif

user:
	@+$(user-make) all

host-module:
	@test -f $(KDIR)/Makefile || { echo "$(KDIR) has no kernel headers; install them or set KDIR" >&2; exit 1; }
	@$(host-module) modules

module:
	@scripts/get-kernel $(KERNEL)
	@scripts/build-module $(KERNEL) $(BUILD)/kernels/$(KERNEL)/headers/ modules

install: install-module install-user

install-user:
	@+$(user-make) DESTDIR=$(abspath $(DESTDIR)) all install

install-module: host-module
	@$(host-module) INSTALL_MOD_PATH=$(abspath $(or $(INSTALL_MOD_PATH),$(DESTDIR))) modules_install

selftests:
	@scripts/get-linux-tools
	@mkdir -p $(BUILD)/selftests
	@+$(call locked,selftests) $(MAKE) -C selftests OUTPUT=$(BUILD)/selftests \
		KSELFTEST=$(LINUX)/tools/testing/selftests all

vm: export VM_COMMAND := $(value CMD)
vm:
	@selftests/vm/run --kernel $(KERNEL) $(if $(CPUS),--cpus $(CPUS)) $(if $(filter 1,$(ICOUNT)),--icount) \
		$(if $(TIMEOUT),--timeout $(TIMEOUT)) -- "$$VM_COMMAND"

clean:
	rm -rf $(filter-out $(BUILD)/kernels $(LINUX),$(wildcard $(BUILD)/*))
