// SPDX-License-Identifier: GPL-2.0
/*
 * A cgroup's CPU quota and throttled time. The scheduler keeps its structures
 * private, so we call the functions behind the controller's own files, which
 * take no lock. The version 1 files' functions serve either hierarchy.
 */
#include <linux/cgroup.h>
#include <linux/seq_file.h>

#include "quota.h"

#ifdef CONFIG_CFS_BANDWIDTH
static struct cftype *find_file(const struct cgroup_subsys *controller, const char *name)
{
	struct cftype *file;

	for (file = controller->legacy_cftypes; file && file->name[0]; file++)
		if (!strcmp(file->name, name))
			return file;
	return NULL;
}

static u64 throttled_ns(struct cgroup_subsys_state *css)
{
	char text[256] = {};
	struct seq_file m = { .buf = text, .size = sizeof(text) - 1 };
	const char *line;
	u64 us;

	css->ss->css_extra_stat_show(&m, css);
	line = strstr(text, "throttled_usec");
	return line && sscanf(line, "throttled_usec %llu", &us) == 1 ? us * NSEC_PER_USEC : 0;
}

static void add_level(struct mutastat_quota *quota, struct cgroup_subsys_state *css)
{
	struct cftype *quota_file = find_file(css->ss, "cfs_quota_us");
	struct cftype *period_file = find_file(css->ss, "cfs_period_us");
	s64 quota_us = quota_file && period_file ? quota_file->read_s64(css, quota_file) : 0;
	u64 quota_ns = quota_us * NSEC_PER_USEC, period_ns;

	if (quota_us <= 0)
		return;
	period_ns = period_file->read_u64(css, period_file) * NSEC_PER_USEC;
	if (!period_ns)
		return;
	if (!quota->quota_ns ||
	    mul_u64_u64_div_u64(quota_us, quota->period_ns, period_ns) * NSEC_PER_USEC <
	    quota->quota_ns) {
		quota->quota_ns = quota_ns;
		quota->period_ns = period_ns;
	}
	quota->throttled_ns += throttled_ns(css);
}

/* Needs RCU, under which @task has not been released. */
struct mutastat_quota mutastat_quota_of(struct task_struct *task)
{
	struct cgroup_subsys_state *css = task_css(task, cpu_cgrp_id);
	struct mutastat_quota quota = { .cgroup = css->serial_nr };

	for (; css->parent; css = css->parent)
		add_level(&quota, css);
	return quota;
}
#else
struct mutastat_quota mutastat_quota_of(struct task_struct *task)
{
	return (struct mutastat_quota){};
}
#endif
