# SPDX-License-Identifier: GPL-2.0

$(OUTPUT)/workloads/series: $(LIBRARY)
