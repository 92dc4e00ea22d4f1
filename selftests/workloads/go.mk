# SPDX-License-Identifier: GPL-2.0
# Each Go that is installed builds its programs into workloads/go-VERSION.

go-debian := /usr/bin/go
go-newest := $(RUNTIMES)/go/bin/go
GO_VERSIONS := $(foreach version,debian newest,$(if $(wildcard $(go-$(version))),$(version)))
GO_PROGRAMS := churn churn-stripped churn-external mmu

TEST_GEN_FILES += $(foreach version,$(GO_VERSIONS),$(GO_PROGRAMS:%=workloads/go-$(version)/%))

go-build = GOCACHE=$(OUTPUT)/go-cache GOTOOLCHAIN=local GOPROXY=off GOFLAGS= CGO_ENABLED=0 \
	$(go-$*) build -o $@

$(OUTPUT)/workloads/go-%/churn: workloads/go/churn.go
	$(call msg,GO,,$@)
	$(Q)$(go-build) $<

$(OUTPUT)/workloads/go-%/churn-stripped: workloads/go/churn.go | $(OUTPUT)/workloads/go-%/churn
	$(call msg,GO,,$@)
	$(Q)$(go-build) -ldflags='-s -w' $<

# The hardest to read: position-independent, stripped, and with C ahead of Go's own code.
$(OUTPUT)/workloads/go-%/churn-external: workloads/go/churn.go
	$(call msg,GO,,$@)
	$(Q)CC=$(CROSS_COMPILE)gcc CGO_CFLAGS= CGO_LDFLAGS= $(subst CGO_ENABLED=0,CGO_ENABLED=1,$(go-build)) \
		-buildmode=pie -ldflags='-s -w -linkmode=external -extld=$(CROSS_COMPILE)gcc' $<

# Only Go's own tree may import internal/trace, so an overlay shows the sources there.
#
# It also restores one line of that analysis. Go 1.19 forgets a mark worker when it stops. 1.26 does
# not, counts it twice when it next runs, and so takes its CPU for the collector's from then on.
$(OUTPUT)/workloads/go-%/mmu: workloads/go/mmu.go workloads/go/trace-%.go | $(OUTPUT)/workloads/go-%/churn
	$(call msg,GO,,$@)
	$(Q)dir=$$($(go-$*) env GOROOT)/src/internal; \
		sed '/Stopped running while doing GC things/a delete(bgMark, g)' $$dir/trace/gc.go >$@-gc.go; \
		printf '{"Replace": {"%s": "%s", "%s": "%s", "%s": "%s"}}' $$dir/trace/gc.go $@-gc.go \
			$$dir/mmu/mmu.go $(abspath $<) $$dir/mmu/trace.go $(abspath $(word 2,$^)) >$@.json
	$(Q)$(go-build) -overlay $@.json $(addprefix $$($(go-$*) env GOROOT)/src/internal/mmu/,mmu.go trace.go)
