// SPDX-License-Identifier: GPL-2.0
/* What the list and clock subcommands print. */
#include "base/cell.h"
#include "format/render.h"

static void print_id_and_comm(FILE *out, const char *id, const char *comm)
{
	fprintf(out, "%7s ", id);
	print_padded(out, comm, COMM_WIDTH);
}

void render_list(FILE *out, json_object *report)
{
	static const char format[] = " %6s %6s %-6s %-7s %s\n";
	json_object *row;

	print_id_and_comm(out, "PID", "NAME");
	fprintf(out, format, "WATCH", "OWNER", "PINNED", "STATE", "RUNTIME");
	for (size_t i = 0; (row = item_at(get(report, "watches"), i)); i++) {
		print_id_and_comm(out, text_of(row, "pid").text, text_of(row, "comm").text);
		fprintf(out, format, text_of(row, "id").text, text_of(row, "owner_uid").text,
			get_flag(row, "pinned") ? "yes" : "no",
			get_flag(row, "exited") ? "exited" : "live", text_of(row, "label").text);
	}
}

void render_clocks(FILE *out, json_object *report)
{
	json_object *row;

	fprintf(out, "Source     %s\n", text_of(report, "source").text);
	fprintf(out, "Frequency  %.3f MHz\n", get_ratio(report, "cycles_per_second") / 1e6);
	fprintf(out, "%-26s %13s %13s\n", "CLOCK", "RESOLUTION", "ONE QUERY");
	for (size_t i = 0; (row = item_at(get(report, "clocks"), i)); i++)
		fprintf(out, "%-26s %10.2f ns %10.1f ns\n", text_of(row, "name").text,
			get_ratio(row, "resolution_ns"), get_ratio(row, "overhead_ns"));
	if (get(report, "slow_reason"))
		fprintf(out, "Each query is a system call: %s.\n",
			text_of(report, "slow_reason").text);
}
