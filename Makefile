# SPDX-License-Identifier: GPL-2.0
# The front door. Everything that is made goes under build/; 'make help' lists the targets.

PREFIX	?= /usr/local
KDIR	?= /lib/modules/$(shell uname -r)/build
KERNEL	?= 6.12
KERNELS	?= 6.1 6.12
ROUNDS	?= 1000
DEBUG_KERNELS := 6.12-debug 7.3-debug

BUILD	:= $(CURDIR)/build
LINUX	:= $(BUILD)/linux
# Where programs go. The scripts choose another folder when they build for the arm64 guest.
OBJ	?= $(BUILD)

MAKEFLAGS += --no-print-directory
# CMD is shell text: make must neither expand it nor hand it to other makes.
unexport CMD
MAKEOVERRIDES := $(if $(value CMD),,$(MAKEOVERRIDES))

# $(call locked,NAME) COMMAND: several makes may share one checkout.
locked = mkdir -p $(BUILD)/locks && flock $(BUILD)/locks/$(1)
user-make = $(call locked,user) $(MAKE) -C user O=$(OBJ)/user PREFIX=$(PREFIX)
# Named after its kernel, so that changing KDIR never reuses objects.
host-name = host-$(notdir $(realpath $(KDIR)))
seconds = $(shell echo $$(($(MINUTES) * 60)))
# $(call stress-guest,CPUS) COMMAND. The timeout only ends a guest that hangs.
stress-guest = selftests/vm/run --strict --leaks --kernel $(KERNEL) --cpus $(or $(CPUS),$(1)) \
	--timeout $$(($(seconds) + 5 * $(ROUNDS) + 600)) --env STRESS=$(BUILD)/stress

.PHONY: all user module host-module install install-user install-module uninstall deb selftests \
	vm demo test-needs test test-arm64 test-install test-debug \
	stress-programs stress fuzz bench lint regen clean help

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
	@scripts/build-module $(host-name) $(abspath $(KDIR)) modules

module:
	@scripts/get-kernel $(KERNEL)
	@scripts/build-module $(KERNEL) $(BUILD)/kernels/$(KERNEL)/headers/ modules

install: install-module install-user

install-user:
	@+$(user-make) DESTDIR=$(abspath $(DESTDIR)) all install

install-module: host-module
	@scripts/install-module $(BUILD)/kmod/$(host-name)/mutastat.ko '$(or $(INSTALL_MOD_PATH),$(DESTDIR))'

uninstall:
	@$(MAKE) -C user PREFIX=$(PREFIX) DESTDIR=$(abspath $(DESTDIR)) uninstall
	@scripts/uninstall-module '$(or $(INSTALL_MOD_PATH),$(DESTDIR))'

deb:
	@scripts/install-deps build deb
	@scripts/build-debs

selftests: user
	@scripts/get-linux-tools
	@mkdir -p $(OBJ)/selftests
	@+$(call locked,selftests) $(MAKE) -C selftests OUTPUT=$(OBJ)/selftests \
		KSELFTEST=$(LINUX)/tools/testing/selftests all

vm: export VM_COMMAND := $(value CMD)
vm:
	@scripts/install-deps build vm $(if $(filter %-arm64,$(KERNEL)),arm64)
	@selftests/vm/run --kernel $(KERNEL) $(if $(CPUS),--cpus $(CPUS)) $(if $(filter 1,$(ICOUNT)),--icount) \
		$(if $(TIMEOUT),--timeout $(TIMEOUT)) -- "$$VM_COMMAND"

demo:
	@scripts/install-deps build vm test
	@$(MAKE) -s selftests
	@selftests/vm/run --strict --kernel $(KERNEL) \
		'mutastat run -- java -XX:+UseZGC -Xmx128m -cp build/selftests/workloads Churn 6 2 48'

test-needs:
	@scripts/install-deps build vm test
	@scripts/get-runtimes
	@scripts/get-prometheus

test: test-needs
	@$(MAKE) -s module KERNEL=7.3
	@QUICK_ON=$(if $(word 2,$(KERNELS)),6.1) scripts/test '$(KERNELS)' '$(TESTS)'

test-arm64: test-needs
	@scripts/install-deps arm64
	@scripts/test 6.12-arm64 '$(TESTS)'
	@PMU=1 scripts/test 6.12-arm64 test_pmu

test-install: deb
	@scripts/install-deps vm install
	@selftests/install/run

test-debug: test-needs
	@rm -rf $(BUILD)/coverage
	@scripts/test '6.1 7.3 $(DEBUG_KERNELS) 6.12-kcsan'
	@APPEND=lockdown=integrity scripts/test 6.12-debug test_lockdown
	@APPEND=tsc=unstable scripts/test 6.12 'test_cpu test_curves test_hotspot test_causes'
	@APPEND=slub_debug=P scripts/test 6.12 test_access
	@scripts/coverage $(DEBUG_KERNELS)

stress-programs:
	@scripts/install-deps build vm
	@$(call locked,stress) $(MAKE) -sC selftests/stress O=$(BUILD)/stress

stress fuzz: KERNEL = 6.12-debug
stress: MINUTES = 30
stress: stress-programs
	@$(call stress-guest,4) 'selftests/stress/stress $(seconds)'
	@$(call stress-guest,2) 'selftests/stress/reload $(ROUNDS)'

fuzz: MINUTES = 10
fuzz: stress-programs
	@scripts/install-deps fuzz
	@$(MAKE) -sC selftests/fuzz O=$(BUILD)/fuzz run SECONDS=$(seconds)
	@for target in netlink ioctl page; do \
		$(call stress-guest,2) "$(BUILD)/stress/fuzz $$target $(seconds)" || exit; \
	done

bench:
	@scripts/install-deps build vm test bench
	@scripts/get-runtimes
	@scripts/get-kernel $(KERNEL)
	@$(call locked,bench) $(MAKE) -sC selftests/bench O=$(BUILD)/bench VMLINUX=$(BUILD)/kernels/$(KERNEL)/vmlinux
	@/usr/bin/python3 -B selftests/bench/bench.py --kernel $(KERNEL) --only '$(ONLY)' --rows '$(ROWS)' --cases '$(CASES)'

lint:
	@scripts/install-deps build vm lint
	@scripts/lint $(CHECKS)

regen:
	@scripts/install-deps lint
	@scripts/regen

# What was downloaded stays; removing build/ drops that too.
clean:
	rm -rf $(BUILD)/arm64/user $(BUILD)/arm64/selftests
	rm -rf $(filter-out $(BUILD)/kernels $(BUILD)/runtimes $(BUILD)/prometheus $(BUILD)/arm64 $(LINUX),$(wildcard $(BUILD)/*))

help:
	@echo "make           the tool, and the module for the running kernel [KDIR=]"
	@echo "make install   both [KDIR=] [PREFIX=] [DESTDIR=] [INSTALL_MOD_PATH=]"
	@echo "make uninstall removes them [PREFIX=] [DESTDIR=] [INSTALL_MOD_PATH=]"
	@echo "make deb       Debian packages, in build/deb"
	@echo "make demo      report on a real JVM in a guest"
	@echo "make test      unit tests, then kselftests in guests [KERNELS='6.1 6.12'] [TESTS='a b']"
	@echo "make test-arm64  the kselftests in an emulated arm64 guest, and --pmu against perf [TESTS=]"
	@echo "make test-install  the packages, and make install, on a fresh Debian"
	@echo "make test-debug  all of them on 6.1, 7.3 and kernels with sanitizers, which it builds"
	@echo "make stress    everything at once, then loading and unloading [MINUTES=30] [ROUNDS=1000]"
	@echo "make fuzz      each parser, of the tool and of the module [MINUTES=10]"
	@echo "make bench     cost beside eBPF and perf [ONLY=switch] [ROWS=mutastat] [CASES=2]"
	@echo "make lint      static checks [CHECKS='checkpatch shell python generated module user']"
	@echo "make vm        CMD='...' in a guest [KERNEL=6.12] [CPUS=2] [ICOUNT=1] [TIMEOUT=300]"
	@echo "make module    the module for a guest's kernel [KERNEL=6.12]"
	@echo "make regen     the netlink code, from its YAML spec"
	@echo "make clean     remove what was built"
	@echo "demo, test, bench and lint install the Debian packages that they lack (scripts/deps)."
	@echo "With micromamba on PATH, test and bench also put newer runtimes in build/runtimes."
