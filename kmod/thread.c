// SPDX-License-Identifier: GPL-2.0
/*
 * One thread as a watch sees it: its role, its state, and the lanes that they put it in.
 *
 * Lock order: run queue or task lock, watch->lock, the record table's.
 */
#include <linux/sched/cputime.h>
#include <linux/smp.h>

#include "counts.h"
#include "slot.h"
#include "watch.h"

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

/* Adds what the thread has used since the last time to its role. */
void mutastat_thread_fold(struct mutastat_thread *thread)
{
	struct mutastat_account now;

	lockdep_assert_held(&thread->watch->lock);
	read_account(thread, &now);
	add_growth(&thread->watch->threads.accounts[thread->role], &now, &thread->folded);
	thread->folded = now;
}

/* Whether it has slept since it was last folded. A wrong yes only puts that off. */
bool mutastat_thread_is_folded(const struct mutastat_thread *thread)
{
	const struct task_struct *task = thread->record.task;

	return data_race(thread->record.state != THREAD_RUNNING &&
			 task->se.sum_exec_runtime == thread->folded.runtime_ns &&
			 task->nvcsw + task->nivcsw == thread->folded.switches);
}

static void take_role_lanes(struct mutastat_thread *thread)
{
	static const struct { u8 running, waiting; } lanes[] = {
		[MUTASTAT_ROLE_MUTATOR] = { LANE_MUTATOR, LANE_MUTATOR_WAITING },
		[MUTASTAT_ROLE_GC] = { LANE_GC, LANE_GC_WAITING },
		[MUTASTAT_ROLE_JIT] = { LANE_JIT, LANE_NONE },
		[MUTASTAT_ROLE_SERVICE] = { LANE_SERVICE, LANE_NONE },
	};

	thread->running_lane = lanes[thread->role].running;
	if (thread->role == MUTASTAT_ROLE_GC)
		thread->running_lane += thread->generation;
	thread->waiting_lane = lanes[thread->role].waiting;
	thread->in_stalled_lane = false;
	thread->in_pausing_lane = false;
}

/* What the thread has open overrides its role. */
static bool take_span_lanes(struct mutastat_thread *thread, enum mutastat_state state)
{
	struct mutastat_activity doing = mutastat_spans_activity(&thread->spans);
	bool gc = thread->role == MUTASTAT_ROLE_GC || doing.working || doing.stalled;

	if (gc)
		thread->running_lane = LANE_GC + (doing.generation ?: thread->generation);
	if (gc || doing.pausing)
		thread->waiting_lane = LANE_GC_WAITING;
	if (doing.idling && !doing.working && !doing.stalled && !doing.pausing) {
		thread->running_lane = LANE_GC_IDLE;
		thread->waiting_lane = LANE_NONE;
	}
	thread->in_stalled_lane = doing.stalled && thread->role == MUTASTAT_ROLE_MUTATOR;
	thread->in_pausing_lane = !gc && doing.pausing && state == THREAD_RUNNING;
	return !gc && doing.pausing;
}

/* Returns whether the thread needs the pausing lane, which the fast paths know nothing of. */
static bool choose_lanes(struct mutastat_thread *thread, enum mutastat_state state)
{
	take_role_lanes(thread);
	return thread->spans.count && take_span_lanes(thread, state);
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
	if (thread->record.state == THREAD_RUNNING) {
		cycles += now;
		mutastat_counts_take(cpu, thread);
	} else if (state == THREAD_RUNNING) {
		mutastat_counts_take(cpu, NULL);
	}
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

/* The hooks' slow path: the scheduler has put the thread in @state. */
void mutastat_thread_event(struct mutastat_thread *thread, enum mutastat_state state)
{
	struct mutastat_watch *watch = thread->watch;

	lockdep_assert_irqs_disabled();
	raw_spin_lock(&watch->lock);
	if (thread->record.state != THREAD_DEAD) {
		if (state == THREAD_DEAD)
			mutastat_thread_retire(thread, mutastat_now());
		else
			mutastat_thread_settle(thread, state, mutastat_now());
	}
	raw_spin_unlock(&watch->lock);
}

/* The slow path of a wake-up. If an unknown thread was on a CPU, settle_current() is to come. */
void mutastat_thread_woken(struct mutastat_thread *thread)
{
	unsigned long flags;

	/* A task that wakes itself has interrupts on. */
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

static bool set_role(struct mutastat_thread *thread, u8 role, u8 generation)
{
	struct mutastat_threads *threads = &thread->watch->threads;

	if (thread->role == role && thread->generation == generation)
		return false;
	mutastat_thread_fold(thread);
	threads->by_role[thread->role]--;
	mutastat_threads_count_in(threads, role);
	thread->role = role;
	thread->generation = generation;
	WRITE_ONCE(thread->record.slow, true);
	return true;
}

static bool take_rule(struct mutastat_thread *thread, unsigned int rule)
{
	const struct mutastat_rules *rules = thread->watch->rules;

	thread->rule = rule;
	if (rule == MUTASTAT_NO_RULE)
		return set_role(thread, MUTASTAT_ROLE_MUTATOR, MUTASTAT_GENERATION_GLOBAL);
	return set_role(thread, rules->list[rule].role, rules->list[rule].generation);
}

/* This runs at birth, and again at exec, which can change the id. */
static void note_tid(struct mutastat_thread *thread)
{
	thread->tid = task_pid_nr_ns(thread->record.task, thread->watch->owner_ns) ?: thread->tid;
}

/* Returns whether the role changed. */
bool mutastat_thread_apply_rules(struct mutastat_thread *thread)
{
	u32 own_role;

	lockdep_assert_held(&thread->watch->lock);
	if (READ_ONCE(thread->record.state) == THREAD_DEAD)
		return false;
	note_tid(thread);
	own_role = mutastat_slot_role(thread->record.task);
	if (own_role) {
		thread->rule = MUTASTAT_OWN_RULE;
		return set_role(thread, own_role & U8_MAX, own_role >> 8 & U8_MAX);
	}
	return take_rule(thread, mutastat_rules_match(thread->watch->rules, thread->record.task,
						      thread->comm));
}

/*
 * The same for a thread that @parent has just made. It has its parent's name, so if
 * that matched no rule the search is spared. Rules that are being replaced reach it
 * after its parent, since it is later in the list.
 */
void mutastat_thread_inherit(struct mutastat_thread *thread, const struct mutastat_thread *parent)
{
	const struct mutastat_rules *rules = thread->watch->rules;

	if (parent->rule == MUTASTAT_NO_RULE && !(rules && rules->has_tids) &&
	    !memcmp(parent->comm, thread->comm, sizeof(thread->comm)))
		note_tid(thread);
	else
		mutastat_thread_apply_rules(thread);
	/* No hook can run for it until its parent wakes it, and then the fast paths will do. */
	WRITE_ONCE(thread->record.slow, choose_lanes(thread, THREAD_SLEEPING));
	WRITE_ONCE(thread->record.state, THREAD_SLEEPING);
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
			strscpy_pad(thread->comm, comm, sizeof(thread->comm));
		changed |= mutastat_thread_apply_rules(thread);
		raw_spin_unlock_irqrestore(&thread->watch->lock, flags);
	}
	if (changed)
		poke(task);
}

/* A thread that no hook has met yet is not on a CPU, and a hook for it would take the lock. */
void mutastat_thread_seed(struct mutastat_thread *thread)
{
	if (READ_ONCE(thread->record.state) == THREAD_UNKNOWN && task_is_running(thread->record.task))
		move(thread, THREAD_WAITING, mutastat_now());
}

/* Has every thread that is on a CPU notice @slow, and waits for that. */
void mutastat_thread_settle_running(void)
{
	on_each_cpu(settle_current, NULL, true);
}

/* @thread is zeroed, which makes it a mutator. So is the account of a task that @is_new. */
void mutastat_thread_init(struct mutastat_thread *thread, struct mutastat_watch *watch,
			  struct task_struct *task, bool is_new)
{
	thread->record.task = task;
	thread->watch = watch;
	thread->cpus = watch->cells.cpus;
	thread->record.state = THREAD_UNKNOWN;
	thread->record.slow = true;
	thread->rule = MUTASTAT_NO_RULE;
	if (is_new)
		return;
	read_account(thread, &thread->first);
	thread->folded = thread->first;
}

void __init mutastat_thread_poke_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(&poke_csd, cpu), settle_current, NULL);
}

/* Waits for the pokes that are on their way. */
void mutastat_thread_poke_exit(void)
{
	kick_all_cpus_sync();
}
