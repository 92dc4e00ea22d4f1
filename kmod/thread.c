// SPDX-License-Identifier: GPL-2.0
/*
 * Thread records: their birth, their roles and lanes, and their death.
 *
 * A record holds a reference to its task, so the key cannot be reused while it
 * is in the table. It leaves the table at the task's last switch, or when the
 * watch is closed, and is freed a grace period later, since every hook runs
 * under RCU or with preemption off.
 *
 * Lock order: run queue or task lock, watch->lock, the record table's.
 */
#include <linux/memcontrol.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "slot.h"
#include "watch.h"

/* Dead records, and so their tasks, wait for the worker in batches of this many. */
#define REAP_BATCH 256
#define MAX_FINAL_THREADS 1024

static struct kmem_cache *thread_cache;

static DEFINE_PER_CPU(call_single_data_t, poke_csd);
static DEFINE_RAW_SPINLOCK(poke_lock);

struct mutastat_thread *mutastat_thread_find(const struct mutastat_watch *watch,
					     const struct task_struct *task)
{
	struct mutastat_thread *thread;

	for_each_view_of(thread, task) {
		if (thread->watch == watch)
			return thread;
	}
	return NULL;
}

/* A thread of the process @pid that still has its mm, or NULL. Needs RCU. */
struct task_struct *mutastat_live_thread(struct pid *pid)
{
	struct task_struct *leader = pid_task(pid, PIDTYPE_TGID), *task;

	if (leader) {
		for_each_thread(leader, task)
			if (READ_ONCE(task->mm))
				return task;
	}
	return NULL;
}

struct mutastat_who mutastat_thread_who(const struct mutastat_thread *thread)
{
	struct mutastat_who who = { .tid = thread->tid };

	lockdep_assert_held(&thread->watch->lock);
	memcpy(who.comm, thread->comm, sizeof(who.comm));
	return who;
}

static void read_account(const struct mutastat_thread *thread, struct mutastat_account *account)
{
	struct task_struct *task = thread->record.task;

	account->runtime_ns = data_race(task->se.sum_exec_runtime);
	task_cputime_adjusted(task, &account->user_ns, &account->system_ns);
	account->wait_ns = data_race(task->sched_info.run_delay);
	account->switches = data_race(task->nvcsw + task->nivcsw);
}

static void add_growth(struct mutastat_account *sum, const struct mutastat_account *now,
		       const struct mutastat_account *then)
{
	sum->runtime_ns += now->runtime_ns - then->runtime_ns;
	sum->user_ns += now->user_ns - then->user_ns;
	sum->system_ns += now->system_ns - then->system_ns;
	sum->wait_ns += now->wait_ns - then->wait_ns;
	sum->switches += now->switches - then->switches;
}

/* The thread's account since the watch met it. */
void mutastat_thread_account(const struct mutastat_thread *thread, struct mutastat_account *account)
{
	struct mutastat_account now;

	read_account(thread, &now);
	*account = (struct mutastat_account){};
	add_growth(account, &now, &thread->first);
}

static void fold(struct mutastat_thread *thread)
{
	struct mutastat_account now;

	lockdep_assert_held(&thread->watch->lock);
	read_account(thread, &now);
	add_growth(&thread->watch->threads.accounts[thread->role], &now, &thread->folded);
	thread->folded = now;
}

/* Returns whether the thread needs the pausing lane, which the fast paths know nothing of. */
static bool choose_lanes(struct mutastat_thread *thread, enum mutastat_state state)
{
	static const u8 role_lanes[] = {
		[MUTASTAT_ROLE_MUTATOR] = LANE_MUTATOR,
		[MUTASTAT_ROLE_JIT] = LANE_JIT,
		[MUTASTAT_ROLE_SERVICE] = LANE_SERVICE,
	};
	struct mutastat_activity doing = mutastat_spans_activity(&thread->spans);
	bool mutator = thread->role == MUTASTAT_ROLE_MUTATOR;
	bool gc = thread->role == MUTASTAT_ROLE_GC || doing.working || doing.stalled;

	thread->running_lane = gc ? LANE_GC + (doing.generation ?: thread->generation) :
				    role_lanes[thread->role];
	if (gc || doing.pausing)
		thread->waiting_lane = LANE_GC_WAITING;
	else
		thread->waiting_lane = mutator ? LANE_MUTATOR_WAITING : LANE_NONE;
	if (doing.idling && !doing.working && !doing.stalled && !doing.pausing) {
		thread->running_lane = LANE_GC_IDLE;
		thread->waiting_lane = LANE_NONE;
	}
	thread->in_stalled_lane = mutator && doing.stalled;
	thread->in_pausing_lane = !gc && doing.pausing && state == THREAD_RUNNING;
	return !gc && doing.pausing;
}

static void step_lanes(const struct mutastat_thread *thread, u64 *lanes, u64 step)
{
	if (thread->record.state == THREAD_RUNNING)
		lanes[thread->running_lane] += step;
	else if (thread->record.state == THREAD_WAITING)
		lanes[thread->waiting_lane] += step;
	if (thread->in_stalled_lane)
		lanes[LANE_STALLED] += step;
	if (thread->in_pausing_lane)
		lanes[LANE_PAUSING] += step;
}

static void end_state(struct mutastat_thread *thread, struct mutastat_cpu *cpu, u64 now)
{
	if (thread->record.state == THREAD_RUNNING) {
		mutastat_cpu_add_length(cpu, LENGTHS_SLICES, now - thread->since);
		cpu->lanes[LANE_SWITCHES]++;
	} else if (thread->record.state == THREAD_WAITING) {
		mutastat_cpu_add_length(cpu, LENGTHS_WAITS, now - thread->since);
	}
	thread->since = now;
}

static bool move(struct mutastat_thread *thread, enum mutastat_state state, u64 now)
{
	struct mutastat_cpu *cpu = mutastat_cpu_at(thread->cpus, now);
	s64 cycles = thread->cycles;
	bool slow;

	lockdep_assert_held(&thread->watch->lock);
	if (thread->record.state == THREAD_RUNNING)
		cycles += now;
	WRITE_ONCE(thread->cycles, state == THREAD_RUNNING ? cycles - now : cycles);

	if (state != thread->record.state)
		end_state(thread, cpu, now);
	if (thread->record.state == THREAD_SLEEPING)
		thread->woken = now;

	step_lanes(thread, cpu->lanes, -mutastat_step(now));
	slow = choose_lanes(thread, state);
	WRITE_ONCE(thread->record.state, state);
	step_lanes(thread, cpu->lanes, mutastat_step(now));
	return slow;
}

/*
 * Moves a thread to @state, and to the lanes that its role and spans now call
 * for. The caller is a scheduler hook for it, or the thread itself.
 */
void mutastat_thread_settle(struct mutastat_thread *thread, enum mutastat_state state, u64 now)
{
	WRITE_ONCE(thread->record.slow, move(thread, state, now));
}

static void unhash(struct mutastat_thread *thread)
{
	mutastat_record_unhash(&thread->record);
}

static void drop_alive(struct mutastat_watch *watch)
{
	if (--watch->threads.alive)
		return;
	watch->end = mutastat_moment_now();
	WRITE_ONCE(watch->exited, true);
	mutastat_cells_hurry(&watch->cells);
}

static void retire(struct mutastat_thread *thread, u64 now)
{
	struct mutastat_watch *watch = thread->watch;
	struct mutastat_threads *threads = &watch->threads;
	bool last = threads->alive == 1 ||
		    data_race(thread->record.task->signal->flags) & SIGNAL_GROUP_EXIT;

	mutastat_spans_abandon(thread, last ? SPANS_PROCESS_EXIT : SPANS_THREAD_EXIT, now);
	mutastat_thread_settle(thread, THREAD_DEAD, now);
	unhash(thread);
	threads->by_role[thread->role]--;
	thread->final = last && threads->finals < MAX_FINAL_THREADS;
	threads->finals += thread->final;
	threads->last_to_die = thread->serial;
	llist_add(&thread->dead, &threads->dead);
	drop_alive(watch);
	if (threads->records - threads->alive == REAP_BATCH)
		mutastat_cells_hurry(&watch->cells);
}

/* The hooks' slow path: the scheduler has put the thread in @state. */
void mutastat_thread_event(struct mutastat_thread *thread, enum mutastat_state state)
{
	struct mutastat_watch *watch = thread->watch;
	unsigned long flags;

	raw_spin_lock_irqsave(&watch->lock, flags);
	if (thread->record.state != THREAD_DEAD) {
		if (state == THREAD_DEAD)
			retire(thread, mutastat_now());
		else
			mutastat_thread_settle(thread, state, mutastat_now());
	}
	raw_spin_unlock_irqrestore(&watch->lock, flags);
}

/* The slow path of a wake-up. If an unknown thread was on a CPU, settle_current() is to come. */
void mutastat_thread_woken(struct mutastat_thread *thread)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&thread->watch->lock, flags);
	if (thread->record.state == THREAD_SLEEPING || thread->record.state == THREAD_UNKNOWN)
		move(thread, THREAD_WAITING, mutastat_now());
	raw_spin_unlock_irqrestore(&thread->watch->lock, flags);
}

/* Brings a thread that may never switch up to date. Interrupts are off. */
static void settle_current(void *unused)
{
	struct mutastat_thread *thread;

	for_each_view_of(thread, current) {
		if (READ_ONCE(thread->record.slow))
			mutastat_thread_event(thread, THREAD_RUNNING);
	}
}

/* Has @task notice @slow now if it is on a CPU. Otherwise its next hook will. */
static void poke(struct task_struct *task)
{
	unsigned long flags;
	int cpu;

	/* Either a switch to the task sees @slow, or we see the CPU that it took. */
	smp_mb();
	/* A call that is still pending will do for this one too. */
	raw_spin_lock_irqsave(&poke_lock, flags);
	cpu = task_cpu(task);
	smp_call_function_single_async(cpu, per_cpu_ptr(&poke_csd, cpu));
	raw_spin_unlock_irqrestore(&poke_lock, flags);
}

static void count_in(struct mutastat_threads *threads, u8 role)
{
	threads->by_role[role]++;
	threads->most_by_role[role] = max(threads->most_by_role[role], threads->by_role[role]);
}

static bool set_role(struct mutastat_thread *thread, u8 role, u8 generation)
{
	struct mutastat_threads *threads = &thread->watch->threads;

	if (thread->role == role && thread->generation == generation)
		return false;
	fold(thread);
	threads->by_role[thread->role]--;
	count_in(threads, role);
	thread->role = role;
	thread->generation = generation;
	WRITE_ONCE(thread->record.slow, true);
	return true;
}

/* Returns whether the role changed. */
static bool apply_rules(struct mutastat_thread *thread)
{
	const struct mutastat_rules *rules = thread->watch->rules;
	u32 own_role;

	lockdep_assert_held(&thread->watch->lock);
	if (thread->record.state == THREAD_DEAD)
		return false;
	/* This runs at birth, and again at exec, which can change the id. */
	thread->tid = task_pid_nr_ns(thread->record.task, thread->watch->owner_ns) ?: thread->tid;
	own_role = mutastat_slot_role(thread->record.task);
	if (own_role) {
		thread->rule = MUTASTAT_OWN_RULE;
		return set_role(thread, own_role & U8_MAX, own_role >> 8 & U8_MAX);
	}
	thread->rule = mutastat_rules_match(rules, thread->record.task, thread->comm);
	if (thread->rule == MUTASTAT_NO_RULE)
		return set_role(thread, MUTASTAT_ROLE_MUTATOR, MUTASTAT_GENERATION_GLOBAL);
	return set_role(thread, rules->list[thread->rule].role,
			rules->list[thread->rule].generation);
}

/* @task has chosen a role, or is about to have the name @comm. Called under RCU. */
void mutastat_thread_reconsider(struct task_struct *task, const char *comm)
{
	struct mutastat_thread *thread;
	bool changed = false;
	unsigned long flags;

	for_each_view_of(thread, task) {
		raw_spin_lock_irqsave(&thread->watch->lock, flags);
		if (comm)
			strscpy(thread->comm, comm, sizeof(thread->comm));
		changed |= apply_rules(thread);
		raw_spin_unlock_irqrestore(&thread->watch->lock, flags);
	}
	if (changed)
		poke(task);
}

/* Returns false if the task needs no record after all, or cannot have one. */
static bool insert(struct mutastat_watch *watch, struct mutastat_thread *thread)
{
	struct mutastat_threads *threads = &watch->threads;

	if (threads->closed || watch->exited || mutastat_thread_find(watch, thread->record.task))
		return false;
	get_task_struct(thread->record.task);
	thread->serial = ++threads->last_serial;
	threads->records++;
	threads->alive++;
	count_in(threads, thread->role);
	list_add_tail_rcu(&thread->list, &threads->list);
	mutastat_record_hash(&thread->record);

	/* From here on the hooks see the record. Catch up with what they did not. */
	smp_mb();
	data_race(memcpy(thread->comm, thread->record.task->comm, sizeof(thread->comm) - 1));
	apply_rules(thread);
	if (data_race(thread->record.task->flags) & PF_EXITING)
		retire(thread, mutastat_now());
	return true;
}

/* Gives @task a record, in an unknown state, unless it has one. Called under RCU. */
static int adopt(struct mutastat_watch *watch, struct task_struct *task)
{
	struct mutastat_thread *thread;
	struct mem_cgroup *outer;
	unsigned long flags;
	bool inserted;

	if (mutastat_thread_find(watch, task) || data_race(task->flags) & PF_EXITING)
		return 0;
	if (data_race(watch->threads.records) >= MAX_THREADS_PER_WATCH)
		return -E2BIG;
	outer = set_active_memcg(watch->memcg);
	thread = kmem_cache_zalloc(thread_cache, GFP_ATOMIC | __GFP_NOWARN);
	set_active_memcg(outer);
	if (!thread)
		return -ENOMEM;

	thread->record.task = task;
	thread->watch = watch;
	thread->cpus = watch->cells.cpus;
	thread->record.state = THREAD_UNKNOWN;
	thread->record.slow = true;
	read_account(thread, &thread->first);
	thread->folded = thread->first;

	/* A rename holds the task lock from its hook until the name has changed. */
	task_lock(task);
	raw_spin_lock_irqsave(&watch->lock, flags);
	inserted = insert(watch, thread);
	raw_spin_unlock_irqrestore(&watch->lock, flags);
	task_unlock(task);
	if (!inserted)
		kmem_cache_free(thread_cache, thread);
	return 0;
}

/* Called under RCU. A thread that gets no record now is looked for again by the worker. */
void mutastat_thread_born(struct mutastat_watch *watch, struct task_struct *task)
{
	unsigned long flags;

	if (!adopt(watch, task))
		return;
	atomic64_inc(&watch->lost_events);
	raw_spin_lock_irqsave(&watch->lock, flags);
	/* While a thread is missing, no death is the last. */
	if (!watch->exited && !watch->threads.missing++)
		watch->threads.alive++;
	raw_spin_unlock_irqrestore(&watch->lock, flags);
	mutastat_cells_hurry(&watch->cells);
}

/* A thread that no hook has met yet is not on a CPU, and a hook for it would take the lock. */
static void seed(struct mutastat_thread *thread)
{
	if (thread->record.state == THREAD_UNKNOWN && task_is_running(thread->record.task))
		move(thread, THREAD_WAITING, mutastat_now());
}

static void visit_locked(struct mutastat_watch *watch, void (*fn)(struct mutastat_thread *))
{
	struct mutastat_thread *thread;

	lockdep_assert_held(&watch->mutex);
	for_each_watched_thread(thread, watch) {
		raw_spin_lock_irq(&watch->lock);
		fn(thread);
		raw_spin_unlock_irq(&watch->lock);
		cond_resched();
	}
}

static int adopt_all(struct mutastat_watch *watch)
{
	struct task_struct *leader, *task;
	int err = 0;

	rcu_read_lock();
	leader = pid_task(watch->pid, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, task) {
			err = adopt(watch, task);
			if (err)
				break;
		}
	}
	rcu_read_unlock();
	on_each_cpu(settle_current, NULL, true);
	visit_locked(watch, seed);
	return err;
}

/* Finds the process's threads. The hooks must already know the watch. */
int mutastat_threads_attach(struct mutastat_watch *watch)
{
	int err = adopt_all(watch);

	raw_spin_lock_irq(&watch->lock);
	if (!err && !watch->threads.last_serial)
		err = -ESRCH;
	drop_alive(watch);
	raw_spin_unlock_irq(&watch->lock);
	return err;
}

static void reapply_rules(struct mutastat_thread *thread)
{
	apply_rules(thread);
}

void mutastat_threads_apply_rules(struct mutastat_watch *watch)
{
	visit_locked(watch, reapply_rules);
	on_each_cpu(settle_current, NULL, true);
}

/* Closes a span wherever it is open, since its end can no longer be seen. */
void mutastat_threads_end_span(struct mutastat_watch *watch, unsigned int span)
{
	struct mutastat_thread *thread;

	lockdep_assert_held(&watch->mutex);
	for_each_watched_thread(thread, watch) {
		raw_spin_lock_irq(&watch->lock);
		if (!watch->threads.closed)
			mutastat_spans_end_for(thread, span, mutastat_now());
		raw_spin_unlock_irq(&watch->lock);
	}
	on_each_cpu(settle_current, NULL, true);
}

/* Brings the roles' accounts up to date. */
void mutastat_threads_fold(struct mutastat_watch *watch)
{
	visit_locked(watch, fold);
}

static void free_thread(struct rcu_head *rcu)
{
	kmem_cache_free(thread_cache, container_of(rcu, struct mutastat_thread, rcu));
}

/* Folds dead threads into their roles, and looks for live ones that have no record. */
void mutastat_threads_reap(struct mutastat_watch *watch)
{
	struct mutastat_threads *threads = &watch->threads;
	struct mutastat_thread *thread, *next;
	unsigned int missing;
	bool last;

	lockdep_assert_held(&watch->mutex);
	llist_for_each_entry_safe(thread, next, llist_del_all(&threads->dead), dead) {
		raw_spin_lock_irq(&watch->lock);
		fold(thread);
		if (!thread->final) {
			list_del(&thread->list);
			threads->records--;
		}
		last = watch->exited && thread->serial == threads->last_to_die;
		raw_spin_unlock_irq(&watch->lock);
		if (last)
			mutastat_target_died(&watch->target, thread->record.task);
		if (thread->final)
			continue;
		put_task_struct(thread->record.task);
		call_rcu(&thread->rcu, free_thread);
	}
	missing = READ_ONCE(threads->missing);
	if (!missing || adopt_all(watch))
		return;
	raw_spin_lock_irq(&watch->lock);
	threads->missing -= missing;
	if (!threads->missing)
		drop_alive(watch);
	raw_spin_unlock_irq(&watch->lock);
}

/* Takes every record out of the hooks' sight, for good. */
void mutastat_threads_close(struct mutastat_watch *watch)
{
	raw_spin_lock_irq(&watch->lock);
	watch->threads.closed = true;
	raw_spin_unlock_irq(&watch->lock);
	visit_locked(watch, unhash);
}

/* A grace period after mutastat_threads_close(). */
void mutastat_threads_free(struct mutastat_watch *watch)
{
	struct mutastat_thread *thread, *next;

	list_for_each_entry_safe(thread, next, &watch->threads.list, list) {
		put_task_struct(thread->record.task);
		kmem_cache_free(thread_cache, thread);
	}
}

void mutastat_threads_init(struct mutastat_threads *threads)
{
	INIT_LIST_HEAD(&threads->list);
	/* Until mutastat_threads_attach() is done, no death is the last. */
	threads->alive = 1;
}

int __init mutastat_thread_cache_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(&poke_csd, cpu), settle_current, NULL);
	thread_cache = KMEM_CACHE(mutastat_thread, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT);
	return thread_cache ? 0 : -ENOMEM;
}

void mutastat_thread_cache_exit(void)
{
	kick_all_cpus_sync();
	rcu_barrier();
	kmem_cache_destroy(thread_cache);
}
