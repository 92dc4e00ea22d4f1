// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's tracepoints, which are hooked only while something is watched.
 *
 * The switch and wake-up hooks run under a run-queue lock. They take no lock,
 * allocate nothing, and write only the thread's record and this CPU's lanes. A
 * bystander is turned away by one load from the thread table. Whatever is not
 * a plain sleep, wake-up, switch in or preemption goes to thread.c.
 */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "hooks.h"
#include "watch.h"

static __always_inline bool is_plainly(const struct mutastat_thread *thread,
				       enum mutastat_state state)
{
	return likely(data_race(thread->fast_state) == cpu_to_le16(state));
}

static __always_inline void wake(struct mutastat_thread *thread, struct mutastat_cpu *cpu, u64 now)
{
	cpu->lanes[thread->waiting_lane] += mutastat_step(now);
	thread->state = THREAD_WAITING;
}

static __always_inline void switch_in(struct mutastat_thread *thread, struct mutastat_cpu *cpu,
				      u64 now)
{
	cpu->lanes[thread->waiting_lane] -= mutastat_step(now);
	cpu->lanes[thread->running_lane] += mutastat_step(now);
	WRITE_ONCE(thread->cycles, thread->cycles - now);
	thread->state = THREAD_RUNNING;
}

static __always_inline void switch_out(struct mutastat_thread *thread, struct mutastat_cpu *cpu,
				       u64 now, bool runnable)
{
	cpu->lanes[thread->running_lane] -= mutastat_step(now);
	WRITE_ONCE(thread->cycles, thread->cycles + now);
	thread->switches++;
	if (runnable)
		wake(thread, cpu, now);
	else
		thread->state = THREAD_SLEEPING;
}

/* Not from the tracepoint's prev_state: a pending signal may have kept the task runnable. */
static __always_inline bool stays_runnable(bool preempt, unsigned int task_state)
{
	return preempt || task_state == TASK_RUNNING;
}

/* The tracepoint also fires for a task that is on a CPU, or already waits for one. */
static noinline void wake_all(struct task_struct *task)
{
	struct mutastat_thread *thread;
	u64 now = mutastat_now();

	for_each_record(thread, task) {
		if (is_plainly(thread, THREAD_SLEEPING))
			wake(thread, mutastat_cpu_at(thread->cpus, now), now);
		else if (READ_ONCE(thread->slow))
			mutastat_thread_woken(thread);
	}
}

static noinline void switch_in_all(struct task_struct *next, u64 now)
{
	struct mutastat_thread *thread;

	for_each_record(thread, next) {
		if (is_plainly(thread, THREAD_WAITING))
			switch_in(thread, mutastat_cpu_at(thread->cpus, now), now);
		else
			mutastat_thread_event(thread, THREAD_RUNNING);
	}
}

static noinline void switch_all(bool preempt, struct task_struct *prev,
				struct task_struct *next)
{
	unsigned int task_state = READ_ONCE(prev->__state);
	bool runnable = stays_runnable(preempt, task_state);
	struct mutastat_thread *thread;
	u64 now = mutastat_now();

	for_each_record(thread, prev) {
		if (task_state == TASK_DEAD)
			mutastat_thread_event(thread, THREAD_DEAD);
		else if (is_plainly(thread, THREAD_RUNNING))
			switch_out(thread, mutastat_cpu_at(thread->cpus, now), now, runnable);
		else
			mutastat_thread_event(thread, runnable ? THREAD_WAITING : THREAD_SLEEPING);
	}
	switch_in_all(next, now);
}

/*
 * The two hooks deal with the usual case themselves: one record, in the state
 * expected, within the live quantum. They leave any other to the functions
 * above by a tail call, and so need no stack frame.
 */
static __always_inline struct mutastat_thread *first_record(const struct task_struct *task)
{
	return container_of(rcu_dereference_sched(hlist_first_rcu(mutastat_thread_bucket(task))),
			    struct mutastat_thread, node);
}

static __always_inline bool is_usual(const struct mutastat_thread *thread,
				     const struct task_struct *task, enum mutastat_state state)
{
	return likely(thread->task == task) && likely(!data_race(thread->node.next)) &&
	       is_plainly(thread, state);
}

static notrace void on_sched_wakeup(void *unused, struct task_struct *task)
{
	struct mutastat_thread *thread = first_record(task);
	struct mutastat_cpu *cpu;
	u64 now;

	if (!thread)
		return;
	if (!mutastat_counter_works() || !is_usual(thread, task, THREAD_SLEEPING))
		return wake_all(task);
	now = mutastat_counter();
	cpu = raw_cpu_ptr(thread->cpus);
	if (unlikely(now >= cpu->deadline))
		return wake_all(task);
	wake(thread, cpu, now);
}

static notrace void on_sched_switch(void *unused, bool preempt, struct task_struct *prev,
				    struct task_struct *next, unsigned int prev_state)
{
	struct mutastat_thread *out = first_record(prev), *in = first_record(next);
	struct mutastat_cpu *cpu;
	u64 now;

	if (!out && !in)
		return;
	if (!mutastat_counter_works())
		return switch_all(preempt, prev, next);
	now = mutastat_counter();
	if (out) {
		unsigned int task_state = READ_ONCE(prev->__state);

		if (!is_usual(out, prev, THREAD_RUNNING) || unlikely(task_state == TASK_DEAD))
			return switch_all(preempt, prev, next);
		cpu = raw_cpu_ptr(out->cpus);
		if (unlikely(now >= cpu->deadline))
			return switch_all(preempt, prev, next);
		switch_out(out, cpu, now, stays_runnable(preempt, task_state));
	}
	if (in) {
		cpu = raw_cpu_ptr(in->cpus);
		if (!is_usual(in, next, THREAD_WAITING) || unlikely(now >= cpu->deadline))
			return switch_in_all(next, now);
		switch_in(in, cpu, now);
	}
}

/* Not sched_process_fork, which misses io_uring's threads. */
static void on_task_newtask(void *unused, struct task_struct *task, compat_clone_flags_t flags)
{
	struct mutastat_watch *watch;

	if (!(flags & CLONE_THREAD))
		return;
	rcu_read_lock();
	for_each_watch_of(watch, task_tgid(task))
		mutastat_thread_born(watch, task);
	rcu_read_unlock();
}

static void on_task_rename(void *unused, struct task_struct *task, const char *comm)
{
	rcu_read_lock();
	mutastat_thread_renamed(task, comm);
	rcu_read_unlock();
}

static void on_sched_process_exec(void *unused, struct task_struct *task, pid_t old_pid,
				  struct linux_binprm *bprm)
{
	struct mutastat_thread *thread;

	rcu_read_lock();
	for_each_record(thread, task) {
		mutastat_spans_exec(thread);
		mutastat_target_exec(&thread->watch->target);
	}
	rcu_read_unlock();
}

static struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
} hooks[] = {
	{ "task_newtask", on_task_newtask },
	{ "task_rename", on_task_rename },
	{ "sched_process_exec", on_sched_process_exec },
	{ "sched_wakeup_new", on_sched_wakeup },
	{ "sched_wakeup", on_sched_wakeup },
	{ "sched_switch", on_sched_switch },
};

static DEFINE_MUTEX(hooks_mutex);
static unsigned int hooks_users;

static void unregister_hooks(size_t count)
{
	while (count--)
		tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe, NULL);
}

static int register_hooks(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		int err = tracepoint_probe_register(hooks[i].tracepoint, hooks[i].probe, NULL);

		if (err) {
			unregister_hooks(i);
			return err;
		}
	}
	return 0;
}

int mutastat_hooks_get(void)
{
	int err = 0;

	mutex_lock(&hooks_mutex);
	if (!hooks_users)
		err = register_hooks();
	if (!err)
		hooks_users++;
	mutex_unlock(&hooks_mutex);
	return err;
}

void mutastat_hooks_put(void)
{
	mutex_lock(&hooks_mutex);
	if (!--hooks_users)
		unregister_hooks(ARRAY_SIZE(hooks));
	mutex_unlock(&hooks_mutex);
}

static void __init note_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!strcmp(tracepoint->name, hooks[i].name))
			hooks[i].tracepoint = tracepoint;
}

int __init mutastat_hooks_init(void)
{
	size_t i;

	BUILD_BUG_ON(offsetof(struct mutastat_thread, node));
	/* These tracepoints are not exported, so they are found by name. Keep the types checked. */
	check_trace_callback_type_task_newtask(on_task_newtask);
	check_trace_callback_type_task_rename(on_task_rename);
	check_trace_callback_type_sched_process_exec(on_sched_process_exec);
	check_trace_callback_type_sched_wakeup_new(on_sched_wakeup);
	check_trace_callback_type_sched_wakeup(on_sched_wakeup);
	check_trace_callback_type_sched_switch(on_sched_switch);

	for_each_kernel_tracepoint(note_tracepoint, NULL);
	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hooks[i].tracepoint) {
			pr_err("mutastat: this kernel has no %s tracepoint\n", hooks[i].name);
			return -ENOENT;
		}
	}
	return 0;
}

void mutastat_hooks_exit(void)
{
	tracepoint_synchronize_unregister();
}
