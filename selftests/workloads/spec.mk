# SPDX-License-Identifier: GPL-2.0
# The protocol as JSON, for protocol.py: YAML is slow to load under emulation.
TEST_GEN_FILES += workloads/spec.json

$(OUTPUT)/workloads/spec.json: ../Documentation/netlink/specs/mutastat.yaml
	$(Q)/usr/bin/python3 -c 'import json, sys, yaml; \
		json.dump(yaml.safe_load(sys.stdin), open(sys.argv[1], "w"))' $@ <$<
