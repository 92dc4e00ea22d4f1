// SPDX-License-Identifier: GPL-2.0
/*
 * Who may do what.
 *
 * Anyone may measure their own process. Another takes CAP_PERFMON, or what
 * reading it with ptrace would; ptrace_may_access() is not exported, so its
 * rule is restated here. A descriptor can be handed to a more privileged
 * process, so each check must hold both for the one who opened it and for the caller.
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
		target->dumpable = compat_task_dumpable(task);
	}
	task_unlock(task);
	return alive;
}

/* @task has exited or is about to, so take a change of ids as the kernel would have. */
static void judge_exited(struct mutastat_target *target, struct task_struct *task)
{
	const struct cred *last = get_task_cred(task);
	bool dumpable;

	rcu_read_lock();
	task_lock(task);
	dumpable = task->mm ? compat_task_dumpable(task) : compat_task_was_dumpable(task);
	task_unlock(task);
	rcu_read_unlock();
	if (!dumpable || !is_within(last, target->cred))
		target->dumpable = false;
	put_cred(last);
}

static void refresh_threads(struct mutastat_target *target, struct task_struct *leader)
{
	struct task_struct *task;

	compat_for_each_thread(leader, task)
		if (refresh_from(target, task))
			return;
	if (!target->cred)
		return;
	compat_for_each_thread(leader, task)
		judge_exited(target, task);
}

/*
 * Halfway through an exec even an ordinary program is not dumpable. What was last
 * seen then stands, and the exec hook judges the new program.
 */
void mutastat_target_refresh(struct mutastat_target *target, struct pid *pid)
{
	struct task_struct *leader;
	bool settled;

	spin_lock(&target->lock);
	rcu_read_lock();
	leader = pid_task(pid, PIDTYPE_TGID);
	settled = leader && down_read_trylock(&leader->signal->exec_update_lock);
	if (settled || (leader && !target->cred)) {
		get_task_comm(target->comm, leader);
		refresh_threads(target, leader);
	}
	if (settled)
		up_read(&leader->signal->exec_update_lock);
	rcu_read_unlock();
	spin_unlock(&target->lock);
}

/* The first look at a process, which waits for an exec as ptrace does. */
void mutastat_target_init(struct mutastat_target *target, struct pid *pid)
{
	struct task_struct *task = get_pid_task(pid, PIDTYPE_TGID);

	spin_lock_init(&target->lock);
	if (!task)
		return;
	if (!down_read_killable(&task->signal->exec_update_lock)) {
		mutastat_target_refresh(target, pid);
		up_read(&task->signal->exec_update_lock);
	}
	put_task_struct(task);
}

static bool is_setuid(const struct cred *cred)
{
	return !uid_eq(cred->uid, cred->euid) || !uid_eq(cred->uid, cred->suid) ||
	       !gid_eq(cred->gid, cred->egid) || !gid_eq(cred->gid, cred->sgid);
}

/* Just after an exec, only root and a file with capabilities have more than the ambient ones. */
static bool has_file_caps(const struct cred *cred)
{
	return !uid_eq(cred->euid, make_kuid(cred->user_ns, 0)) &&
	       !cap_issubset(cred->cap_permitted, cred->cap_ambient);
}

/*
 * As a watch starts, for an exec that no hook saw. If it @was_dumpable at the access
 * check and is not now, there has been one since.
 */
void mutastat_target_recheck(struct mutastat_target *target, struct pid *pid, bool was_dumpable)
{
	mutastat_target_refresh(target, pid);
	spin_lock(&target->lock);
	if (is_setuid(target->cred) || (was_dumpable && !target->dumpable))
		WRITE_ONCE(target->ran_setuid, true);
	spin_unlock(&target->lock);
}

/*
 * What a setuid program did stays in the watch, so it stays closed to the user even
 * if that program goes on to run an ordinary one. Called under RCU.
 */
void mutastat_target_exec(struct mutastat_target *target)
{
	const struct cred *cred = current_cred();

	if (is_setuid(cred) || has_file_caps(cred) || !compat_task_dumpable(current))
		WRITE_ONCE(target->ran_setuid, true);
}

/* @task is the last thread. */
void mutastat_target_died(struct mutastat_target *target, struct task_struct *task)
{
	spin_lock(&target->lock);
	judge_exited(target, task);
	set_cred(target, task);
	if (thread_group_leader(task))
		get_task_comm(target->comm, task);
	spin_unlock(&target->lock);
}

void mutastat_target_get_comm(struct mutastat_target *target, char *comm)
{
	spin_lock(&target->lock);
	memcpy(comm, target->comm, sizeof(target->comm));
	spin_unlock(&target->lock);
}

void mutastat_target_free(struct mutastat_target *target)
{
	put_cred(target->cred);
}

static bool caller_capable(int cap)
{
	return ns_capable_noaudit(&init_user_ns, cap);
}

/* @opener is NULL where the request is about the caller itself. */
static bool opener_capable(const struct file *opener, int cap)
{
	return !opener || file_ns_capable(opener, &init_user_ns, cap);
}

static bool caller_privileged(void)
{
	return caller_capable(CAP_PERFMON) || caller_capable(CAP_SYS_ADMIN);
}

static bool opener_privileged(const struct file *opener)
{
	return opener_capable(opener, CAP_PERFMON) || opener_capable(opener, CAP_SYS_ADMIN);
}

bool mutastat_is_admin(const struct file *opener)
{
	return caller_capable(CAP_SYS_ADMIN) && opener_capable(opener, CAP_SYS_ADMIN);
}

bool mutastat_is_privileged(const struct file *opener)
{
	return caller_privileged() && opener_privileged(opener);
}

static bool may_trace(const struct cred *cred, struct mutastat_target *target)
{
	bool allowed;

	spin_lock(&target->lock);
	allowed = is_within(target->cred, cred) && target->dumpable;
	spin_unlock(&target->lock);
	return allowed && !READ_ONCE(target->ran_setuid);
}

/* @target is fresh. */
bool mutastat_may_measure(const struct file *opener, struct mutastat_target *target,
			  struct pid *pid)
{
	bool itself = pid == task_tgid(current) && !READ_ONCE(target->ran_setuid);

	if (itself && opener->f_cred == current_cred())
		return true;
	return (itself || may_trace(current_cred(), target) || caller_privileged()) &&
	       (may_trace(opener->f_cred, target) || opener_privileged(opener));
}

bool mutastat_may_read(const struct file *opener, struct mutastat_watch *watch)
{
	mutastat_target_refresh(&watch->target, watch->pid);
	return mutastat_may_measure(opener, &watch->target, watch->pid);
}

bool mutastat_owns(const struct file *opener, const struct mutastat_watch *watch)
{
	return ((uid_eq(current_euid(), watch->owner_uid) &&
		 (!watch->privileged || caller_privileged())) || caller_capable(CAP_SYS_ADMIN)) &&
	       ((uid_eq(opener->f_cred->euid, watch->owner_uid) &&
		 (!watch->privileged || opener_privileged(opener))) ||
		opener_capable(opener, CAP_SYS_ADMIN));
}
