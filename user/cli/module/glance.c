// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <netlink/genl/genl.h>

#include "module/decode.h"
#include "module/glance.h"
#include "module/kernel.h"
#include "module/reading.h"
#include "report/report.h"

/* NULL if it, or @nest, is missing. */
static struct nlattr *member(const struct nlattr *nest, int type)
{
	return nest ? nla_find(nla_data(nest), nla_len(nest), type) : NULL;
}

static double figure(const struct nlattr *attribute)
{
	return attribute ? (double)decode_integer(attribute) : NAN;
}

static void add_usage(struct totals *totals, const struct nlattr *usage)
{
	double cpu_ns = figure(member(usage, MUTASTAT_A_USAGE_CPU_NS));

	totals->cpu_ns += cpu_ns;
	if (figure(member(usage, MUTASTAT_A_USAGE_ROLE)) == MUTASTAT_ROLE_GC)
		totals->gc_ns = cpu_ns;
}

static void read_window(struct glance *glance, const struct nlattr *window)
{
	glance->window_ns = window ? (int64_t)figure(member(window, MUTASTAT_A_MMU_WINDOW_NS)) : 0;
	for (int i = 0; i < NR_CURVES && !glance->curve; i++) {
		struct nlattr *point = member(window, curve_attributes[i]);

		glance->recent_mmu = figure(member(point, MUTASTAT_A_POINT_RECENT_MMU)) / MUTASTAT_PPM;
		glance->curve = point ? curve_names[i] : NULL;
	}
}

static void read_watch(void *context, struct nlmsghdr *message)
{
	struct nlattr *attribute, *window = NULL;
	struct glance *glance = context;
	int left;

	nlmsg_for_each_attr(attribute, message, GENL_HDRLEN, left) {
		switch (nla_type(attribute)) {
		case MUTASTAT_A_WATCH_PID:
			glance->pid = decode_integer(attribute);
			break;
		case MUTASTAT_A_WATCH_COMM:
			nla_strlcpy(glance->comm, attribute, sizeof(glance->comm));
			break;
		case MUTASTAT_A_WATCH_LABEL:
			nla_strlcpy(glance->label, attribute, sizeof(glance->label));
			break;
		case MUTASTAT_A_WATCH_ELAPSED_NS:
			glance->totals.elapsed_ns = figure(attribute);
			break;
		case MUTASTAT_A_WATCH_PAUSES:
			glance->totals.pause_ns = figure(member(attribute, MUTASTAT_A_TALLY_TOTAL_NS));
			break;
		case MUTASTAT_A_WATCH_STALLS:
			glance->totals.stall_ns = figure(member(attribute, MUTASTAT_A_TALLY_TOTAL_NS));
			break;
		case MUTASTAT_A_WATCH_USAGE:
			add_usage(&glance->totals, attribute);
			break;
		case MUTASTAT_A_WATCH_MMU:
			if (!window || figure(member(attribute, MUTASTAT_A_MMU_WINDOW_NS)) <= NS_PER_S)
				window = attribute;
			break;
		}
	}
	read_window(glance, window);
}

int glance_take(uint32_t watch_id, struct glance *glance)
{
	*glance = (struct glance){ .totals = { .gc_ns = NAN, .pause_ns = NAN, .stall_ns = NAN } };
	return kernel_lean_watch(watch_id, read_watch, glance);
}
