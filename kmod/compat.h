/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between kernels. Kbuild finds out which HAVE_* hold. */
#ifndef MUTASTAT_COMPAT_H
#define MUTASTAT_COMPAT_H

#include <linux/err.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/uprobes.h>
#include <linux/util_macros.h>

#ifdef CONFIG_PREEMPT_RT
#error "mutastat allocates in a tracepoint, which PREEMPT_RT does not allow"
#endif
#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_UPROBES) || !defined(CONFIG_SCHED_INFO) || \
	!defined(CONFIG_MEMCG) || !defined(CONFIG_GLOB) || !defined(CONFIG_PERF_EVENTS)
#error "mutastat needs CONFIG_TRACEPOINTS, UPROBES, SCHED_INFO, MEMCG, GLOB and PERF_EVENTS"
#endif

/* 6.15 moved this out of DRM, for loop macros that filter. */
#ifndef for_each_if
#define for_each_if(condition) if (condition)
#endif

/* Under RCU. With PROVE_RCU_LIST, for_each_thread() names tasklist_lock, which is not exported. */
#define compat_for_each_thread(leader, task) \
	list_for_each_entry_rcu(task, &(leader)->signal->thread_head, thread_node)

/* 6.18 widened clone_flags everywhere. */
#ifdef HAVE_U64_CLONE_FLAGS
#define compat_clone_flags_t u64
#else
#define compat_clone_flags_t unsigned long
#endif

/* 6.3 made a VMA's flags private. */
static inline void compat_vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
#ifdef HAVE_VM_FLAGS_MOD
	vm_flags_mod(vma, set, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

/* 6.6 moved a dump's attributes into a struct genl_info. */
#ifdef HAVE_GENL_INFO_DUMP
#define compat_genl_dump_attrs(cb) (genl_info_dump(cb)->attrs)
#else
#define compat_genl_dump_attrs(cb) (genl_dumpit_info(cb)->attrs)
#endif

/* 6.12 removed the context from a uprobe's filter. */
#ifdef HAVE_UPROBE_FILTER_CTX
#define COMPAT_UPROBE_FILTER_CTX enum uprobe_filter_ctx ctx,
#else
#define COMPAT_UPROBE_FILTER_CTX
#endif

/* 6.13 gave a uprobe's handlers a session cookie. */
#ifdef HAVE_UPROBE_COOKIE
#define COMPAT_UPROBE_REGS struct pt_regs *regs, __u64 *cookie
#else
#define COMPAT_UPROBE_REGS struct pt_regs *regs
#endif

/* 6.12 made registration return a handle, and split the wait from unregistration. */
struct compat_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

#ifdef HAVE_UPROBE_HANDLE
static inline int compat_uprobe_register(struct compat_uprobe *u, loff_t semaphore)
{
	u->handle = uprobe_register(u->inode, u->offset, semaphore, &u->consumer);
	return PTR_ERR_OR_ZERO(u->handle);
}

static inline void compat_uprobe_unregister(struct compat_uprobe *u)
{
	uprobe_unregister_nosync(u->handle, &u->consumer);
}

static inline void compat_uprobe_sync(void)
{
	uprobe_unregister_sync();
}
#else
static inline int compat_uprobe_register(struct compat_uprobe *u, loff_t semaphore)
{
	return uprobe_register_refctr(u->inode, u->offset, semaphore, &u->consumer);
}

static inline void compat_uprobe_unregister(struct compat_uprobe *u)
{
	uprobe_unregister(u->inode, u->offset, &u->consumer);
}

static inline void compat_uprobe_sync(void)
{
}
#endif

/* By 7.3, dumpability had moved from the mm to task_exec_state. Needs RCU and a stable mm. */
#ifdef HAVE_TASK_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline bool compat_task_dumpable(struct task_struct *task)
{
	return READ_ONCE(rcu_dereference(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
}
#else
static inline bool compat_task_dumpable(struct task_struct *task)
{
	return get_dumpable(task->mm) == SUID_DUMP_USER;
}
#endif

/* For a task that has exited. Until stable kernels of 2026 remembered it, ptrace said yes too. */
static inline bool compat_task_was_dumpable(struct task_struct *task)
{
#if defined(HAVE_TASK_EXEC_STATE)
	guard(rcu)();
	return compat_task_dumpable(task);
#elif defined(HAVE_USER_DUMPABLE)
	return task->user_dumpable;
#else
	return true;
#endif
}

#endif
