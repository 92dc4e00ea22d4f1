/* SPDX-License-Identifier: GPL-2.0 */
/* The fleet's processes, ranked by what GC has cost them lately. */
#ifndef MUTASTAT_CLI_TOP_BOARD_H
#define MUTASTAT_CLI_TOP_BOARD_H

#include "base/cell.h"
#include "module/glance.h"

/* The readings that a rate spans, which are a second apart. */
#define BOARD_READINGS 11

enum column {
	COLUMN_GC_CPU, COLUMN_SHARE, COLUMN_PAUSED, COLUMN_STALLED, COLUMN_MMU, COLUMN_PID,
	NR_COLUMNS
};

struct row {
	uint32_t watch_id;
	/* The newest first. */
	struct totals readings[BOARD_READINGS];
	/* NAN is unavailable. */
	double figures[NR_COLUMNS];
	struct glance glance;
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
