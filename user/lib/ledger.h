/* SPDX-License-Identifier: MIT */
#ifndef MUTASTAT_LIB_LEDGER_H
#define MUTASTAT_LIB_LEDGER_H

#include "attach.h"

#pragma GCC visibility push(hidden)

/* One span on one thread, in cycles. */
struct entry {
	unsigned int depth;
	unsigned int kind;
	uint64_t start_wall;	/* 0 while suspended */
	uint64_t start_cpu;
	/* The kernel's view, or the ledger's @unseen. NULL until the thread first uses the span. */
	struct mutastat_phase_counters *shared;
	/* Since the last clear: by the ledger's owner, but for sums that include @earlier's. */
	struct mutastat_phase_counters own;
};

/*
 * A thread's phases. When the thread exits another takes the ledger over, and
 * none is ever freed. So the list is walked with no lock, and a collector that
 * has stopped threads at arbitrary points can still mark and read.
 */
struct ledger {
	struct entry entries[MUTASTAT_SPANS_MAX];
	uint64_t epoch;		/* the clear that the figures follow */
	uint64_t longest;
	struct mutastat_phase_slot *slot;
	struct ledger *next;
	pid_t owner;		/* 0 if free */
	/* What earlier owners left. */
	struct mutastat_phase_counters earlier[MUTASTAT_SPANS_MAX];
	struct mutastat_phase_counters unseen;
};

#define for_each_ledger(ledger, process) \
	for (ledger = load_acquire((process)->ledgers); ledger; ledger = ledger->next)

extern uint64_t mutastat_epoch;

struct ledger *mutastat_ledger_take(struct thread *thread);
void mutastat_ledger_release(struct thread *thread);
void mutastat_ledger_clear(struct ledger *ledger);

#pragma GCC visibility pop

#endif
