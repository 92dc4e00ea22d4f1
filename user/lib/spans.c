// SPDX-License-Identifier: MIT
/*
 * Opening and closing spans.
 *
 * A span is a run of increments: begin or resume starts one, suspend or end
 * finishes it. Only a pause's entry is ever changed by another thread, which
 * may take one from its depth; whoever takes the last finishes the increment.
 */
#include "clock.h"
#include "ledger.h"
#include "names.h"
#include "watch.h"

static pthread_key_t exit_key;
static int exit_key_error;

/* Each word has one writer, so readers need only that its stores are whole. */
static inline void add_to(struct mutastat_phase_counters *counters, bool finished,
			     uint64_t wall, uint64_t cpu)
{
	counters->count += finished;
	counters->wall += wall;
	counters->cpu += cpu;
}

static inline void note_longest(struct ledger *ledger, const struct entry *entry, uint64_t wall)
{
	ledger->longest = wall;
	if (entry->shared == &ledger->unseen)
		return;
	WRITE_ONCE(ledger->slot->longest_span, entry->shared - ledger->slot->spans);
	WRITE_ONCE(ledger->slot->longest, wall);
}

static inline void account(struct ledger *ledger, struct entry *entry, bool finished,
			      uint64_t wall, uint64_t cpu)
{
	struct mutastat_phase_counters *shared = entry->shared;

	add_to(&entry->own, finished, wall, cpu);
	add_to(shared, finished, wall, cpu);
	if (unlikely(wall > shared->max))
		shared->max = wall;
	if (likely(wall <= entry->own.max))
		return;
	entry->own.max = wall;
	if (wall > ledger->longest)
		note_longest(ledger, entry, wall);
}

static void start_increment(int span, struct entry *entry)
{
	uint64_t wall, cpu;

	if (entry->kind != MUTASTAT_PLAIN)
		mutastat_mark(mutastat_definition(span), MUTASTAT_VERB_BEGIN);
	if (!mutastat_fast_read(&wall, &cpu)) {
		wall = wall_cycles();
		cpu = mutastat_thread_cycles();
	}
	entry->start_cpu = cpu;
	entry->start_wall = wall;
}

/* Books to the caller the increment that @open describes, whose thread now has @cycles. */
static void finish_increment(int span, const struct entry *open, uint64_t cycles, bool finished)
{
	struct ledger *ledger = mutastat_self.ledger;
	uint64_t wall = 0, cpu = 0;

	if (open->start_wall) {
		bool first = !ledger->entries[span].own.wall ||
			     ledger->epoch != READ_ONCE(mutastat_epoch);

		/* A phase that ran counts a tick, but only once: a slow counter often has none. */
		wall = sub_or_zero(wall_cycles(), open->start_wall) ?: first;
		cpu = sub_or_zero(cycles, open->start_cpu) ?: first;
		if (open->kind != MUTASTAT_PLAIN)
			mutastat_mark(mutastat_definition(span), MUTASTAT_VERB_END);
	}
	if (ledger->epoch != READ_ONCE(mutastat_epoch))
		mutastat_ledger_clear(ledger);
	account(ledger, &ledger->entries[span], finished, wall, cpu < wall ? cpu : wall);
}

/* Ends one level of @owner's span. Returns false if it was not open. */
static bool leave(int span, struct ledger *owner)
{
	struct entry *entry = &owner->entries[span];
	unsigned int depth = load_acquire(entry->depth);
	struct entry open = {};
	uint64_t cycles = 0;

	do {
		if (!depth)
			return false;
		/* Once the depth is 0, the owner may begin again. */
		open.kind = entry->kind;
		open.start_wall = READ_ONCE(entry->start_wall);
		open.start_cpu = READ_ONCE(entry->start_cpu);
	} while (!try_cmpxchg(&entry->depth, &depth, depth - 1));
	if (depth > 1)
		return true;
	if (owner == mutastat_self.ledger)
		cycles = mutastat_thread_cycles();
	else
		mutastat_thread_cycles_of(READ_ONCE(owner->owner), &cycles);
	finish_increment(span, &open, cycles, true);
	return true;
}

static void thread_exits(void *unused __attribute__((unused)))
{
	struct thread *thread = current_thread();
	int span;

	/* A forked child has the key's value and not the ledger. */
	if (!thread->ledger)
		return;
	for (span = 0; span < MUTASTAT_SPANS_MAX; span++) {
		while (leave(span, thread->ledger))
			;
	}
	mutastat_ledger_release(thread);
}

static void create_exit_key(void)
{
	exit_key_error = pthread_key_create(&exit_key, thread_exits);
}

static int open_ledger(struct thread *thread)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_exit_key);
	if (exit_key_error)
		return -EAGAIN;
	if (pthread_setspecific(exit_key, thread))
		return -ENOMEM;
	return mutastat_ledger_take(thread) ? 0 : -ENOMEM;
}

/* Finds the calling thread's entry for @span, and readies it at first use. */
static int get_entry(int span, struct entry **result)
{
	const struct mutastat_device_span *definition = mutastat_definition(span);
	struct thread *thread = current_thread();
	struct entry *entry;
	int err, index;

	if (!definition)
		return -EINVAL;
	err = thread->ledger ? 0 : open_ledger(thread);
	if (err)
		return err;
	entry = &thread->ledger->entries[span];
	if (!entry->shared) {
		index = mutastat_announce(thread->process, span);
		entry->kind = definition->kind;
		entry->shared = index >= 0 && thread->phases ? &thread->phases->spans[index] :
							       &thread->ledger->unseen;
	}
	*result = entry;
	return 0;
}

static __attribute__((noinline)) int begin_any(int span)
{
	struct entry *entry;
	unsigned int depth;
	int err = get_entry(span, &entry);

	if (err)
		return err;
	for (depth = READ_ONCE(entry->depth); depth;) {
		if (depth == UINT32_MAX)
			return -EOVERFLOW;
		if (try_cmpxchg(&entry->depth, &depth, depth + 1))
			return 0;
	}
	start_increment(span, entry);
	store_release(entry->depth, 1);
	return 0;
}

static __attribute__((noinline)) int end_any(int span)
{
	struct ledger *other;
	struct entry *entry;
	int err = get_entry(span, &entry);

	if (err || leave(span, mutastat_self.ledger))
		return err;
	if (entry->kind != MUTASTAT_PAUSE)
		return -EINVAL;
	for_each_ledger(other, mutastat_self.process) {
		if (leave(span, other))
			return 0;
	}
	return -EINVAL;
}

/*
 * The usual case is an outermost plain span that this thread has used before.
 * An entry that was never used has the kind 0, and so is not plain. A forked
 * child may get this far with its parent's ledger, but cannot read the clock.
 */
static inline struct entry *plain_entry(struct ledger *ledger, int span, unsigned int depth)
{
	struct entry *entry;

	if (unlikely(!ledger || (unsigned int)span >= MUTASTAT_SPANS_MAX))
		return NULL;
	entry = &ledger->entries[(unsigned int)span];
	/* Or gcc works the address out again at each use. */
	asm("" : "+r" (entry));
	return likely(entry->kind == MUTASTAT_PLAIN && entry->depth == depth) ? entry : NULL;
}

int mutastat_begin(int span)
{
	struct entry *entry = plain_entry(mutastat_self.ledger, span, 0);
	uint64_t wall, cpu;

	if (unlikely(!entry || !mutastat_fast_read(&wall, &cpu)))
		return begin_any(span);
	entry->start_wall = wall;
	entry->start_cpu = cpu;
	entry->depth = 1;
	return 0;
}

int mutastat_end(int span)
{
	struct ledger *ledger = mutastat_self.ledger;
	struct entry *entry = plain_entry(ledger, span, 1);
	uint64_t wall, cpu;

	if (unlikely(!entry) || unlikely(!entry->start_wall) ||
	    unlikely(ledger->epoch != READ_ONCE(mutastat_epoch)) ||
	    unlikely(!mutastat_fast_read(&wall, &cpu)) || unlikely(cpu <= entry->start_cpu))
		return end_any(span);
	entry->depth = 0;
	account(ledger, entry, true, wall - entry->start_wall, cpu - entry->start_cpu);
	return 0;
}

int mutastat_suspend(int span)
{
	struct entry *entry;
	int err = get_entry(span, &entry);

	if (err)
		return err;
	if (!READ_ONCE(entry->depth) || !entry->start_wall)
		return -EINVAL;
	finish_increment(span, entry, mutastat_thread_cycles(), false);
	WRITE_ONCE(entry->start_wall, 0);
	return 0;
}

int mutastat_resume(int span)
{
	struct entry *entry;
	int err = get_entry(span, &entry);

	if (err)
		return err;
	if (!READ_ONCE(entry->depth) || entry->start_wall)
		return -EINVAL;
	start_increment(span, entry);
	return 0;
}

static bool is_running(const struct entry *entry)
{
	return load_acquire(entry->depth) && READ_ONCE(entry->start_wall);
}

int mutastat_pause_stopped(int span)
{
	struct entry *entry;
	int err = get_entry(span, &entry);

	if (err)
		return err;
	if (entry->kind != MUTASTAT_PAUSE || !is_running(entry))
		return -EINVAL;
	mutastat_mark(mutastat_definition(span), MUTASTAT_VERB_STOPPED);
	return 0;
}

int mutastat_pause_collection(int span)
{
	const struct mutastat_device_span *definition = mutastat_definition(span);
	struct thread *thread = current_thread();
	struct ledger *ledger = thread->ledger;

	if (!definition || definition->kind != MUTASTAT_PAUSE)
		return -EINVAL;
	if (!ledger || !is_running(&ledger->entries[span])) {
		for_each_ledger(ledger, thread->process) {
			if (is_running(&ledger->entries[span]))
				break;
		}
	}
	if (!ledger)
		return -EINVAL;
	mutastat_mark(definition, MUTASTAT_VERB_LABEL);
	return 0;
}
