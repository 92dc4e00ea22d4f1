// SPDX-License-Identifier: MIT
/* Where phase statistics are kept, and how they are read, merged and cleared. */
#include <stdlib.h>

#include "ledger.h"

/* A clear only advances this. Each ledger catches up at its next increment. */
uint64_t mutastat_epoch;

static struct ledger *reuse(struct process *process, pid_t tid)
{
	struct ledger *ledger;

	if (READ_ONCE(process->nr_free_ledgers) <= 0)
		return NULL;
	for_each_ledger(ledger, process) {
		pid_t none = 0;

		if (!READ_ONCE(ledger->owner) && try_cmpxchg(&ledger->owner, &none, tid)) {
			__atomic_sub_fetch(&process->nr_free_ledgers, 1, __ATOMIC_RELAXED);
			return ledger;
		}
	}
	return NULL;
}

static struct ledger *create(struct process *process, pid_t tid)
{
	int saved = errno;
	struct ledger *ledger = calloc(1, sizeof(*ledger));

	errno = saved;
	if (!ledger)
		return NULL;
	ledger->owner = tid;
	while (!try_cmpxchg(&process->ledgers, &ledger->next, ledger))
		;
	return ledger;
}

/* NULL if there is no memory. */
struct ledger *mutastat_ledger_take(struct thread *thread)
{
	struct process *process = thread->process;
	struct ledger *ledger = reuse(process, thread->tid) ?: create(process, thread->tid);

	if (ledger)
		WRITE_ONCE(ledger->slot, thread->phases);
	thread->ledger = ledger;
	return ledger;
}

static uint64_t greater(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* The sums stay where they are, so that a reader meanwhile counts them exactly once. */
void mutastat_ledger_release(struct thread *thread)
{
	struct ledger *ledger = thread->ledger;
	int i;

	for (i = 0; i < MUTASTAT_SPANS_MAX; i++) {
		struct entry *entry = &ledger->entries[i];
		struct mutastat_phase_counters left = entry->own;

		left.max = greater(left.max, ledger->earlier[i].max);
		ledger->earlier[i] = left;
		store_release(entry->own.max, 0);
		entry->shared = NULL;
		entry->kind = 0;
	}
	ledger->longest = 0;
	WRITE_ONCE(ledger->slot, NULL);
	thread->ledger = NULL;
	store_release(ledger->owner, 0);
	__atomic_add_fetch(&thread->process->nr_free_ledgers, 1, __ATOMIC_RELAXED);
}

/* By its owner. */
SLOW_PATH void mutastat_ledger_clear(struct ledger *ledger)
{
	uint64_t epoch = READ_ONCE(mutastat_epoch);
	int i;

	for (i = 0; i < MUTASTAT_SPANS_MAX; i++)
		ledger->entries[i].own = (struct mutastat_phase_counters){};
	memset(ledger->earlier, 0, sizeof(ledger->earlier));
	ledger->longest = 0;
	store_release(ledger->epoch, epoch);
}

void mutastat_phases_clear(void)
{
	struct ledger *ledger;

	mutastat_atomic_add(&mutastat_epoch, 1);
	for_each_ledger(ledger, current_thread()->process) {
		struct mutastat_phase_slot *slot = READ_ONCE(ledger->slot);

		if (slot)
			WRITE_ONCE(slot->longest, 0);
	}
}

static void add_phase(struct mutastat_phases *into, int span, const struct mutastat_phase *from)
{
	struct mutastat_phase *phase = &into->spans[span];

	phase->count += from->count;
	phase->wall_ns += from->wall_ns;
	phase->cpu_ns += from->cpu_ns;
	phase->max_ns = greater(phase->max_ns, from->max_ns);
	if (phase->max_ns > into->longest_ns) {
		into->longest_ns = phase->max_ns;
		into->longest_span = span;
	}
}

void mutastat_phases_merge(struct mutastat_phases *into, const struct mutastat_phases *from)
{
	int i;

	if (!into->longest_ns)
		into->longest_span = -1;
	for (i = 0; i < MUTASTAT_SPANS_MAX; i++)
		add_phase(into, i, &from->spans[i]);
	into->used |= from->used;
}

/* One tick must not round down to "never ran". */
static uint64_t to_ns(uint64_t cycles)
{
	return cycles ? mutastat_cycles_to_ns(cycles) ?: 1 : 0;
}

static void add_entry(struct mutastat_phases *into, const struct ledger *ledger, int span,
		      bool with_earlier)
{
	const struct mutastat_phase_counters *own = &ledger->entries[span].own;
	struct mutastat_phase_counters sum;
	struct mutastat_phase phase;

	sum.max = load_acquire(own->max);
	sum.count = READ_ONCE(own->count);
	sum.cpu = READ_ONCE(own->cpu);
	sum.wall = READ_ONCE(own->wall);
	if (with_earlier) {
		sum.max = greater(sum.max, READ_ONCE(ledger->earlier[span].max));
	} else {
		sum.count -= ledger->earlier[span].count;
		sum.wall -= ledger->earlier[span].wall;
		sum.cpu -= ledger->earlier[span].cpu;
	}
	if (!sum.wall)
		return;
	phase = (struct mutastat_phase){ sum.count, to_ns(sum.wall), to_ns(sum.cpu), to_ns(sum.max) };
	add_phase(into, span, &phase);
	into->used = 1;
}

static void add_ledger(struct mutastat_phases *into, const struct ledger *ledger, bool with_earlier)
{
	bool cleared = load_acquire(ledger->epoch) != READ_ONCE(mutastat_epoch);
	int i;

	for (i = 0; i < MUTASTAT_SPANS_MAX; i++) {
		if (READ_ONCE(ledger->entries[i].depth))
			into->used = 1;
		if (!cleared)
			add_entry(into, ledger, i, with_earlier);
	}
}

void mutastat_phases_thread(struct mutastat_phases *phases)
{
	const struct ledger *ledger = current_thread()->ledger;

	*phases = (struct mutastat_phases){ .longest_span = -1 };
	if (ledger)
		add_ledger(phases, ledger, false);
}

void mutastat_phases_process(struct mutastat_phases *phases)
{
	const struct ledger *ledger;

	*phases = (struct mutastat_phases){ .longest_span = -1 };
	for_each_ledger(ledger, current_thread()->process)
		add_ledger(phases, ledger, true);
}
