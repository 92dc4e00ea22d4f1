// SPDX-License-Identifier: GPL-2.0
/*
 * Who may do what.
 *
 * Anyone may measure their own process. Another takes CAP_PERFMON, or what
 * reading it with ptrace would; ptrace_may_access() is not exported, so its
 * rule is restated here. A descriptor can be handed to a more privileged
 * process, so each check holds for both the one who opened it and the caller.
 */
#include <linux/capability.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "watch.h"

/* Whether @its has @cred's ids and namespace, and no capability that @cred lacks. */
static bool is_within(const struct cred *its, const struct cred *cred)
{
	return uid_eq(cred->uid, its->uid) && uid_eq(cred->uid, its->euid) &&
	       uid_eq(cred->uid, its->suid) && gid_eq(cred->gid, its->gid) &&
	       gid_eq(cred->gid, its->egid) && gid_eq(cred->gid, its->sgid) &&
	       cred->user_ns == its->user_ns &&
	       cap_issubset(its->cap_permitted, cred->cap_permitted);
}

static void set_cred(struct mutastat_target *target, struct task_struct *task)
{
	const struct cred *old = target->cred;

	target->cred = get_task_cred(task);
	put_cred(old);
}

/* A thread that has given up its mm no longer says whether the process is dumpable. */
static bool refresh_from(struct mutastat_target *target, struct task_struct *task)
{
	bool alive;

	task_lock(task);
	alive = task->mm && !(task->flags & PF_KTHREAD);
	if (alive) {
		set_cred(target, task);
		/* commit_creds() changes them in the opposite order. */
		smp_rmb();
		WRITE_ONCE(target->dumpable, compat_task_dumpable(task));
	}
	task_unlock(task);
	return alive;
}

void mutastat_target_refresh(struct mutastat_target *target, struct pid *pid)
{
	struct task_struct *leader, *task;

	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	if (leader) {
		get_task_comm(target->comm, leader);
		for_each_thread(leader, task)
			if (refresh_from(target, task))
				break;
	}
	rcu_read_unlock();
}

/* The new program may end before the next refresh. Called under RCU. */
void mutastat_target_exec(struct mutastat_target *target)
{
	WRITE_ONCE(target->dumpable, compat_task_dumpable(current));
}

/* @task is the last thread. Its mm is gone, so take a change of ids as the kernel would have. */
void mutastat_target_died(struct mutastat_target *target, struct task_struct *task)
{
	const struct cred *before = get_cred(target->cred);

	set_cred(target, task);
	if (!is_within(target->cred, before) || !compat_task_was_dumpable(task))
		WRITE_ONCE(target->dumpable, false);
	put_cred(before);
	if (thread_group_leader(task))
		get_task_comm(target->comm, task);
}

void mutastat_target_free(struct mutastat_target *target)
{
	put_cred(target->cred);
}

static bool both_capable(const struct file *opener, int cap)
{
	return ns_capable_noaudit(&init_user_ns, cap) &&
	       file_ns_capable(opener, &init_user_ns, cap);
}

bool mutastat_is_admin(const struct file *opener)
{
	return both_capable(opener, CAP_SYS_ADMIN);
}

bool mutastat_is_privileged(const struct file *opener)
{
	return both_capable(opener, CAP_PERFMON) || mutastat_is_admin(opener);
}

static bool may_trace(const struct cred *cred, const struct mutastat_target *target)
{
	return is_within(target->cred, cred) && READ_ONCE(target->dumpable);
}

/* @target is fresh. */
bool mutastat_may_measure(const struct file *opener, struct mutastat_target *target,
			  struct pid *pid)
{
	if (pid == task_tgid(current) && opener->f_cred == current_cred())
		return true;
	return (may_trace(current_cred(), target) && may_trace(opener->f_cred, target)) ||
	       mutastat_is_privileged(opener);
}

bool mutastat_may_read(const struct file *opener, struct mutastat_watch *watch)
{
	bool allowed;

	mutex_lock(&watch->mutex);
	mutastat_target_refresh(&watch->target, watch->pid);
	allowed = mutastat_may_measure(opener, &watch->target, watch->pid);
	mutex_unlock(&watch->mutex);
	return allowed;
}

bool mutastat_owns(const struct file *opener, const struct mutastat_watch *watch)
{
	if (uid_eq(current_euid(), watch->owner_uid) &&
	    uid_eq(opener->f_cred->euid, watch->owner_uid) &&
	    (!watch->privileged || mutastat_is_privileged(opener)))
		return true;
	return mutastat_is_admin(opener);
}
