# SPDX-License-Identifier: GPL-2.0
# The .NET workload, if .NET is installed.

ifneq ($(wildcard $(RUNTIMES)/dotnet/.complete),)
TEST_GEN_FILES += workloads/churn.dll
endif

DOTNET := $(RUNTIMES)/dotnet/lib/dotnet
DOTNET_VERSION = $(notdir $(lastword $(wildcard $(DOTNET)/shared/Microsoft.NETCore.App/*)))

# The compiler alone: a project would want the network.
$(OUTPUT)/workloads/churn.dll: workloads/churn.cs $(RUNTIMES)/dotnet/.complete
	$(call msg,CSC,,$@)
	$(Q)DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 $(DOTNET)/dotnet $(DOTNET)/sdk/*/Roslyn/bincore/csc.dll \
		-nologo -optimize -warnaserror -out:$@ $< \
		$(addprefix -r:,$(wildcard $(DOTNET)/packs/Microsoft.NETCore.App.Ref/*/ref/*/System*.dll))
	$(Q)echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "$(DOTNET_VERSION)"}}}' \
		>$(@:.dll=.runtimeconfig.json)
