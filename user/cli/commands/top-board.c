// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands/top-board.h"
#include "discover/fleet.h"
#include "report/report.h"

#define NAME_WIDTH 15
#define FIGURES_FORMAT " %6s %5s %6s %7s %7s %-5s %s"

static const char *const column_names[NR_COLUMNS] = {
	"GC-CPU", "SHARE", "PAUSED", "STALLED", "MMU", "PID"
};

struct update {
	struct board *board;
	struct board old;
};

static void fill_row(struct row *row, const struct glance *glance)
{
	struct totals *now = row->readings, *then = &row->readings[BOARD_READINGS - 1];
	double elapsed_ns;

	memmove(now + 1, now, (BOARD_READINGS - 1) * sizeof(*now));
	*now = glance->totals;
	/* Readings from before the watch began are zero, as its totals were. */
	elapsed_ns = now->elapsed_ns - then->elapsed_ns;
	row->figures[COLUMN_GC_CPU] = (now->gc_ns - then->gc_ns) / elapsed_ns;
	row->figures[COLUMN_SHARE] = (now->gc_ns - then->gc_ns) / (now->cpu_ns - then->cpu_ns);
	row->figures[COLUMN_PAUSED] = (now->pause_ns - then->pause_ns) / elapsed_ns;
	row->figures[COLUMN_STALLED] = (now->stall_ns - then->stall_ns) / elapsed_ns;
	row->figures[COLUMN_MMU] = glance->recent_mmu;
	row->figures[COLUMN_PID] = glance->pid;
	row->glance = *glance;
}

static void add_row(void *context, pid_t pid, uint32_t watch_id)
{
	struct update *update = context;
	struct board *board = update->board;
	struct row *old = board_find(&update->old, watch_id), *row;
	struct glance glance;

	(void)pid;
	if (glance_take(watch_id, &glance))
		return;
	board->rows = must(reallocarray(board->rows, board->count + 1, sizeof(*row)));
	row = &board->rows[board->count++];
	*row = old ? *old : (struct row){ .watch_id = watch_id };
	fill_row(row, &glance);
	/* The fleet's watches all have the same windows, so the rows can be compared. */
	board->window_ns = glance.window_ns;
}

void board_update(struct board *board)
{
	struct update update = { board, *board };

	board->rows = NULL;
	board->count = 0;
	fleet_each(add_row, &update);
	free(update.old.rows);
	board_sort(board);
}

/* The least comes first: the highest cost, or the lowest MMU. What is unavailable comes last. */
static double rank(const struct row *row, enum column column)
{
	double figure = row->figures[column];

	if (isnan(figure))
		return INFINITY;
	return column == COLUMN_MMU || column == COLUMN_PID ? figure : -figure;
}

static int compare_rows(const void *left, const void *right, void *board)
{
	enum column order = ((struct board *)board)->order;

	if (rank(left, order) == rank(right, order))
		order = COLUMN_PID;
	return (rank(left, order) > rank(right, order)) - (rank(left, order) < rank(right, order));
}

void board_sort(struct board *board)
{
	if (board->count)
		qsort_r(board->rows, board->count, sizeof(*board->rows), compare_rows, board);
}

struct row *board_find(const struct board *board, uint32_t watch_id)
{
	for (size_t i = 0; i < board->count; i++)
		if (board->rows[i].watch_id == watch_id)
			return &board->rows[i];
	return NULL;
}

const char *board_order_name(const struct board *board)
{
	return column_names[board->order];
}

char *board_heading(const struct board *board)
{
	char *mmu __scoped = format_text("MMU %s", duration(board->window_ns).text);

	return format_text("%7s %-*s" FIGURES_FORMAT, column_names[COLUMN_PID], NAME_WIDTH, "NAME",
			   column_names[COLUMN_GC_CPU], column_names[COLUMN_SHARE],
			   column_names[COLUMN_PAUSED], column_names[COLUMN_STALLED],
			   board->window_ns ? mmu : column_names[COLUMN_MMU], "CURVE", "RUNTIME");
}

static struct cell cell_at(const struct row *row, enum column column)
{
	return isfinite(row->figures[column]) ? percent(row->figures[column]) : (struct cell){ "-" };
}

char *board_line(const struct row *row)
{
	const struct glance *glance = &row->glance;
	char *line = NULL;
	size_t size;
	FILE *out = must(open_memstream(&line, &size));

	fprintf(out, "%7d ", glance->pid);
	print_padded(out, printable(*glance->comm ? glance->comm : "-").text, NAME_WIDTH);
	fprintf(out, FIGURES_FORMAT, cell_at(row, COLUMN_GC_CPU).text,
		cell_at(row, COLUMN_SHARE).text, cell_at(row, COLUMN_PAUSED).text,
		cell_at(row, COLUMN_STALLED).text, cell_at(row, COLUMN_MMU).text,
		glance->curve == curve_names[0] ? "eff." : glance->curve ?: "-",
		printable(*glance->label ? glance->label : "-").text);
	fclose(out);
	return must(line);
}
