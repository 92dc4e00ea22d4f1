/* SPDX-License-Identifier: GPL-2.0 */
/* The fleet's processes, ranked by what GC has cost them lately. */
#ifndef MUTASTAT_CLI_BOARD_H
#define MUTASTAT_CLI_BOARD_H

#include "base/cell.h"

/* The readings that a rate spans, which are a second apart. */
#define BOARD_READINGS 11

enum column {
	COLUMN_GC_CPU, COLUMN_SHARE, COLUMN_PAUSED, COLUMN_STALLED, COLUMN_MMU, COLUMN_PID,
	NR_COLUMNS
};

/* Running totals. NAN is unavailable, here and in a row's figures. */
struct totals {
	double elapsed_ns, cpu_ns, gc_ns, pause_ns, stall_ns;
};

struct row {
	uint32_t watch_id;
	/* The newest first. */
	struct totals readings[BOARD_READINGS];
	double figures[NR_COLUMNS];
	const char *curve;
	/* The few members of the report that the list shows. */
	json_object *summary;
};

struct board {
	struct row *rows;
	size_t count;
	enum column order;
	int64_t window_ns;
};

/* Reads every watch of the fleet, and sorts. */
void board_update(struct board *board);
void board_sort(struct board *board);
/* Returns NULL if the watch is not there. */
struct row *board_find(const struct board *board, uint32_t watch_id);

/* The caller frees these lines. */
char *board_heading(const struct board *board);
char *board_line(const struct row *row);
const char *board_order_name(const struct board *board);

#endif
