// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's tracepoints, which are hooked only while something is watched.
 *
 * The switch and wake-up hooks run under a run-queue lock. They take no lock,
 * allocate nothing, and write only the thread's record and this CPU's lanes. A
 * bystander is turned away by one load from the record table. Whatever is not
 * a plain sleep, wake-up, switch in or preemption goes to thread.c.
 */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "counts.h"
#include "hooks.h"
#include "slot.h"
#include "watch.h"

static __always_inline bool is_plainly(const struct mutastat_record *record,
				       enum mutastat_state state)
{
	return likely(data_race(record->fast_state) == cpu_to_le16(state));
}

static __always_inline struct mutastat_thread *thread_of(struct mutastat_record *record)
{
	return container_of(record, struct mutastat_thread, record);
}

static __always_inline struct mutastat_slot *slot_of(struct mutastat_record *record)
{
	return container_of(record, struct mutastat_slot, record);
}

static __always_inline struct mutastat_record *record_at(struct hlist_node __rcu **link)
{
	BUILD_BUG_ON(offsetof(struct mutastat_record, node));
	return container_of(rcu_dereference_sched(*link), struct mutastat_record, node);
}

#define first_record(task) record_at(&hlist_first_rcu(mutastat_record_bucket(task)))

/* @record and the rest of its bucket, as far as they are @of's. */
#define for_each_record_from(record, of)					\
	for (; record; record = record_at(&hlist_next_rcu(&(record)->node)))	\
		for_each_if(likely((record)->task == (of)))

/*
 * Each step below is compiled twice. The hooks run it with @quick set, and it
 * then makes no call, so that they need no stack frame. If it cannot do without
 * one it returns false, and they leave the rest to a tail call without @quick.
 */
static __always_inline bool get_cpu_at(struct mutastat_cpu **cpu, struct mutastat_thread *thread,
				       u64 now, bool quick)
{
	*cpu = quick ? raw_cpu_ptr(thread->cpus) : mutastat_cpu_at(thread->cpus, now);
	return !quick || likely(now < (*cpu)->quick_until);
}

/* Ends the thread's slice or wait, unless that would take a call and it must be quick. */
static __always_inline bool add_length(struct mutastat_cpu *cpu, int which,
				       struct mutastat_thread *thread, u64 now, bool quick)
{
	u64 length = now - thread->since;

	if (!quick)
		mutastat_cpu_add_length(cpu, which, length);
	else if (mutastat_length_is_quick(&cpu->lengths[which], length))
		mutastat_length_add_quickly(&cpu->lengths[which], length);
	else
		return false;
	thread->since = now;
	return true;
}

/* The tracepoint also fires for a task that is on a CPU, or already waits for one. */
static __always_inline bool wake(struct mutastat_record *record, u64 now, bool quick)
{
	struct mutastat_thread *thread = thread_of(record);
	struct mutastat_cpu *cpu;

	if (is_plainly(record, THREAD_SLEEPING)) {
		if (!get_cpu_at(&cpu, thread, now, quick))
			return false;
		cpu->lanes[thread->waiting_lane] += mutastat_step(now);
		thread->since = now;
		thread->woken = now;
		WRITE_ONCE(record->state, THREAD_WAITING);
	} else if (unlikely(READ_ONCE(record->slow))) {
		if (quick)
			return false;
		mutastat_thread_woken(thread);
	}
	return true;
}

static __always_inline bool switch_in(struct mutastat_record *record, u64 now, bool quick)
{
	struct mutastat_thread *thread = thread_of(record);
	struct mutastat_cpu *cpu;

	if (is_plainly(record, THREAD_WAITING)) {
		if (!get_cpu_at(&cpu, thread, now, quick) ||
		    !add_length(cpu, LENGTHS_WAITS, thread, now, quick))
			return false;
		if (!quick)
			mutastat_counts_take(cpu, NULL);
		cpu->lanes[thread->waiting_lane] -= mutastat_step(now);
		cpu->lanes[thread->running_lane] += mutastat_step(now);
		data_race(thread->cycles -= now);
		WRITE_ONCE(record->state, THREAD_RUNNING);
	} else if (is_plainly(record, RECORD_IS_SLOT)) {
		mutastat_slot_in(slot_of(record), quick ? now : mutastat_counter());
	} else {
		if (quick)
			return false;
		mutastat_thread_event(thread, THREAD_RUNNING);
	}
	return true;
}

static __always_inline bool switch_out(struct mutastat_record *record, unsigned int task_state,
				       u64 now, bool quick)
{
	struct mutastat_thread *thread = thread_of(record);
	struct mutastat_cpu *cpu;

	if (unlikely(task_state == TASK_DEAD)) {
		if (quick)
			return false;
		if (record->state == RECORD_IS_SLOT)
			mutastat_slot_died(slot_of(record));
		else
			mutastat_thread_event(thread, THREAD_DEAD);
	} else if (is_plainly(record, THREAD_RUNNING)) {
		if (!get_cpu_at(&cpu, thread, now, quick) ||
		    !add_length(cpu, LENGTHS_SLICES, thread, now, quick))
			return false;
		if (!quick)
			mutastat_counts_take(cpu, thread);
		cpu->lanes[LANE_SWITCHES]++;
		cpu->lanes[thread->running_lane] -= mutastat_step(now);
		data_race(thread->cycles += now);
		if (task_state == TASK_RUNNING) {
			cpu->lanes[thread->waiting_lane] += mutastat_step(now);
			WRITE_ONCE(record->state, THREAD_WAITING);
		} else {
			WRITE_ONCE(record->state, THREAD_SLEEPING);
		}
	} else if (is_plainly(record, RECORD_IS_SLOT)) {
		mutastat_slot_out(slot_of(record), quick ? now : mutastat_counter());
	} else {
		if (quick)
			return false;
		mutastat_thread_event(thread, task_state == TASK_RUNNING ? THREAD_WAITING :
									   THREAD_SLEEPING);
	}
	return true;
}

static noinline void finish_wakeup(struct mutastat_record *record, struct task_struct *task)
{
	u64 now = mutastat_now();

	for_each_record_from(record, task)
		wake(record, now, false);
}

static notrace void on_sched_wakeup(void *unused, struct task_struct *task)
{
	struct mutastat_record *record = first_record(task);
	u64 now;

	if (!record)
		return;
	if (!mutastat_counter_works())
		return finish_wakeup(record, task);
	now = mutastat_counter();
	for_each_record_from(record, task) {
		if (!wake(record, now, true))
			return finish_wakeup(record, task);
	}
}

/* Not the tracepoint's prev_state: a pending signal may have kept the task runnable. */
static __always_inline unsigned int state_after(bool preempt, const struct task_struct *prev)
{
	return preempt ? TASK_RUNNING : READ_ONCE(prev->__state);
}

static noinline void finish_switch_in(struct mutastat_record *in, struct task_struct *next, u64 now)
{
	for_each_record_from(in, next)
		switch_in(in, now, false);
}

static noinline void finish_switch(struct mutastat_record *out, unsigned int task_state,
				   struct task_struct *prev, struct task_struct *next)
{
	u64 now = mutastat_now();

	for_each_record_from(out, prev)
		switch_out(out, task_state, now, false);
	finish_switch_in(first_record(next), next, now);
}

static notrace void on_sched_switch(void *unused, bool preempt, struct task_struct *prev,
				    struct task_struct *next, unsigned int prev_state)
{
	struct mutastat_record *out = first_record(prev), *in = first_record(next);
	unsigned int task_state;
	u64 now;

	if (!out && !in)
		return;
	task_state = state_after(preempt, prev);
	if (!mutastat_counter_works())
		return finish_switch(out, task_state, prev, next);
	now = mutastat_counter();
	for_each_record_from(out, prev) {
		if (!switch_out(out, task_state, now, true))
			return finish_switch(out, task_state, prev, next);
	}
	for_each_record_from(in, next) {
		if (!switch_in(in, now, true))
			return finish_switch_in(in, next, now);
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
	mutastat_thread_reconsider(task, comm);
	rcu_read_unlock();
}

static void on_sched_process_exec(void *unused, struct task_struct *task, pid_t old_pid,
				  struct linux_binprm *bprm)
{
	struct mutastat_thread *thread;
	struct mutastat_watch *watch;

	rcu_read_lock();
	mutastat_slot_exec();
	mutastat_thread_reconsider(task, NULL);
	for_each_view_of(thread, task)
		mutastat_spans_exec(thread);
	for_each_watch_of(watch, task_tgid(task)) {
		mutastat_target_exec(&watch->target);
		/* The timeline's samples are the old program's until the worker runs. */
		mutastat_cells_hurry(&watch->cells);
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
	if (!hooks_users) {
		mutastat_clock_renew();
		err = register_hooks();
	}
	if (!err)
		hooks_users++;
	mutex_unlock(&hooks_mutex);
	return err;
}

/* For whoever has no watch to go by: the clock that a new one would have. */
enum mutastat_clock mutastat_hooks_clock(void)
{
	mutex_lock(&hooks_mutex);
	if (!hooks_users)
		mutastat_clock_renew();
	mutex_unlock(&hooks_mutex);
	return mutastat_clock_poll();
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
