/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MUTASTAT_ACCESS_H
#define MUTASTAT_ACCESS_H

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/sched.h>

struct mutastat_watch;

/* The process as it was last seen, which decides who may read it once it is gone. */
struct mutastat_target {
	spinlock_t lock;	/* not the watch's mutex, so that being refused never waits */
	const struct cred *cred;
	bool dumpable;
	char comm[TASK_COMM_LEN];
	bool ran_setuid;	/* set without the lock, and never cleared */
};

void mutastat_target_init(struct mutastat_target *target, struct pid *pid);
void mutastat_target_refresh(struct mutastat_target *target, struct pid *pid);
void mutastat_target_recheck(struct mutastat_target *target, struct pid *pid, bool was_dumpable);
void mutastat_target_exec(struct mutastat_target *target);
void mutastat_target_get_comm(struct mutastat_target *target, char *comm);
void mutastat_target_died(struct mutastat_target *target, struct task_struct *task);
void mutastat_target_free(struct mutastat_target *target);

bool mutastat_is_admin(const struct file *opener);
bool mutastat_is_privileged(const struct file *opener);
bool mutastat_may_measure(const struct file *opener, struct mutastat_target *target,
			  struct pid *pid);
bool mutastat_may_read(const struct file *opener, struct mutastat_watch *watch);
bool mutastat_owns(const struct file *opener, const struct mutastat_watch *watch);

#endif
