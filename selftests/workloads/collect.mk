# SPDX-License-Identifier: GPL-2.0
# The compiled programs of ../collectors.py.

COLLECT := $(OUTPUT)/workloads/collect
COLLECT_DOTNET := $(RUNTIMES)/dotnet/lib/dotnet

TEST_GEN_FILES += workloads/collect-go \
	$(if $(wildcard $(RUNTIMES)/go/.complete),workloads/collect-go-newest) \
	$(if $(wildcard $(RUNTIMES)/dotnet/.complete),workloads/collect.dll)

collect-go := /usr/bin/go
collect-go-newest := $(RUNTIMES)/go/bin/go

$(COLLECT)-go $(COLLECT)-go-newest: workloads/collect/collect.go
	$(call msg,GO,,$@)
	$(Q)CGO_ENABLED=0 GOCACHE=$(OUTPUT)/go-cache $($(@F)) build -o $@ $<

# The compiler alone: a project file would need the network and take ten times as long.
$(COLLECT).dll: workloads/collect/collect.cs workloads/collect/collect.runtimeconfig.json
	$(call msg,CSC,,$@)
	$(Q)cp $(word 2,$^) $(@D)
	$(Q)DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 $(COLLECT_DOTNET)/dotnet \
		$(COLLECT_DOTNET)/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize -warnaserror -out:$@ $< \
		$(addprefix -r:,$(wildcard $(COLLECT_DOTNET)/packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll))
