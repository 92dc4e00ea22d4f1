// SPDX-License-Identifier: MIT
/*
 * A stop-the-world mark-and-sweep collector that describes itself with
 * libmutastat. Documentation/library.md walks through it.
 *
 * usage: toy-collector [COLLECTIONS]
 */
#include <inttypes.h>
#include <math.h>
#include <mutastat.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define NR_CELLS	200000
#define NR_GLOBALS	4096
#define NR_LOCALS	256
#define LIST_LENGTH	16

struct cell {
	struct cell *next;
	bool marked;
};

static struct cell heap[NR_CELLS], *free_cells;
static struct cell *globals[NR_GLOBALS], *stack[NR_LOCALS];
static int pause_span, work_span, globals_span, stack_span, sweep_span;
static long collections;

static int define(const char *name, enum mutastat_kind kind)
{
	int span = mutastat_span(name, kind);

	if (span < 0) {
		fprintf(stderr, "toy-collector: span %s: %s\n", name, strerror(-span));
		exit(1);
	}
	return span;
}

static void mark(int span, struct cell **roots, int count)
{
	mutastat_begin(span);
	for (int i = 0; i < count; i++) {
		for (struct cell *cell = roots[i]; cell && !cell->marked; cell = cell->next)
			cell->marked = true;
	}
	mutastat_end(span);
}

static void sweep(void)
{
	free_cells = NULL;
	for (struct cell *cell = heap; cell < heap + NR_CELLS; cell++) {
		if (!cell->marked) {
			cell->next = free_cells;
			free_cells = cell;
		}
		cell->marked = false;
	}
}

static void collect(void)
{
	mutastat_begin(pause_span);
	/* A real runtime would wait here for its other threads. */
	mutastat_pause_stopped(pause_span);
	mutastat_pause_collection(pause_span);
	mutastat_begin(work_span);

	mark(globals_span, globals, NR_GLOBALS);
	mark(stack_span, stack, NR_LOCALS);
	mutastat_begin(sweep_span);
	sweep();
	mutastat_end(sweep_span);

	mutastat_end(work_span);
	mutastat_end(pause_span);
	mutastat_collected(collections++, MUTASTAT_FULL);
}

/* Drops the list at @root for a new one. */
static void replace_list(struct cell **root)
{
	*root = NULL;
	for (int i = 0; i < LIST_LENGTH; i++) {
		struct cell *cell;

		while (!free_cells)
			collect();
		cell = free_cells;
		free_cells = cell->next;
		cell->next = *root;
		*root = cell;
	}
}

static void print_phases(void)
{
	struct mutastat_phases phases;

	mutastat_phases_process(&phases);
	printf("%-14s %8s %12s %12s %12s\n", "phase", "count", "wall_ns", "cpu_ns", "max_ns");
	for (int span = 0; mutastat_span_name(span); span++) {
		const struct mutastat_phase *phase = &phases.spans[span];

		printf("%-14s %8" PRIu64 " %12" PRIu64 " %12" PRIu64 " %12" PRIu64 "\n",
		       mutastat_span_name(span), phase->count, phase->wall_ns, phase->cpu_ns,
		       phase->max_ns);
	}
}

static void print_utilization(void)
{
	struct mutastat_utilization own;
	int err = mutastat_read_utilization(&own);

	if (err) {
		printf("utilization unavailable: %s\n",
		       err == -ENODEV ? "load the mutastat module" : strerror(-err));
		return;
	}
	printf("%" PRIu64 " pauses, collector's share of %u CPUs %.3f\n",
	       own.pauses, own.cpus, own.gcu);
	for (unsigned int i = 0; i < own.nr_windows && !isnan(own.mmu[i].pause); i++)
		printf("MMU(%g ms) %.3f\n", own.mmu[i].window_ns / 1e6, own.mmu[i].pause);
}

static void print_last_collection(void)
{
	struct mutastat_collections last;

	if (mutastat_read_collections(&last) || isnan(last.gcu))
		return;
	printf("last collection: GCU %.3f, MU %.3f\n", last.gcu, last.mu);
	/* There is one generation here, so either advice means the same. */
	if (last.advice != MUTASTAT_GROW_NOTHING)
		printf("the mutator's share is only %.3f: grow the heap\n", last.average);
}

int main(int argc, char **argv)
{
	struct mutastat_stopwatch run = { 0 };
	char *rest = "";
	long wanted = argc > 1 ? strtol(argv[1], &rest, 10) : 20;

	if (argc > 2 || wanted < 1 || *rest) {
		fprintf(stderr, "usage: toy-collector [COLLECTIONS], a number from 1 up\n");
		return 2;
	}
	sweep();
	pause_span = define("pause", MUTASTAT_PAUSE);
	work_span = define("collect", MUTASTAT_WORK);
	globals_span = define("roots:globals", MUTASTAT_PLAIN);
	stack_span = define("roots:stack", MUTASTAT_PLAIN);
	sweep_span = define("sweep", MUTASTAT_PLAIN);

	mutastat_stopwatch_start(&run);
	for (unsigned long i = 0; collections < wanted; i++)
		replace_list(i % 8 ? &stack[i % NR_LOCALS] : &globals[i / 8 % NR_GLOBALS]);
	mutastat_stopwatch_stop(&run);

	printf("%ld collections in %.3f s, clock source %s\n", collections,
	       mutastat_stopwatch_seconds(&run), mutastat_clock_source());
	print_phases();
	print_utilization();
	print_last_collection();
	return 0;
}
