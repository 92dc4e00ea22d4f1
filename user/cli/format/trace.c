// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/cell.h"
#include "format/trace.h"
#include "report/recording.h"
#include "report/report.h"

/* Tracks are threads to the viewer. These are numbered past any real thread. */
#define FIRST_TRACK (1 << 23)

struct trace {
	json_object *report, *events;
	int track;
};

static void put_us(json_object *event, const char *key, int64_t ns)
{
	put(event, key, new_ratio((double)ns / NS_PER_US));
}

static json_object *add_event(struct trace *trace, const char *type, const char *name, int64_t at_ns)
{
	json_object *event = append_object(trace->events);

	put(event, "ph", new_text(type));
	put(event, "name", new_text(name));
	put_int(event, "pid", get_int(trace->report, "pid"));
	put_int(event, "tid", trace->track);
	put_us(event, "ts", at_ns);
	return event;
}

static void add_name(struct trace *trace, const char *what, const char *name)
{
	put(put_object(add_event(trace, "M", what, 0), "args"), "name", new_text(name));
}

static void begin_track(struct trace *trace, const char *name)
{
	trace->track++;
	add_name(trace, "thread_name", name);
}

static void add_slice(struct trace *trace, const char *name, int64_t at_ns, int64_t length_ns,
		      json_object *details)
{
	json_object *event = add_event(trace, "X", name, at_ns);

	put_us(event, "dur", length_ns);
	put(event, "args", json_object_get(details));
}

static void add_pauses(struct trace *trace)
{
	json_object *pauses = get(get(trace->report, "pauses"), "longest"), *pause;

	begin_track(trace, "Longest pauses");
	for (size_t i = 0; (pause = item_at(pauses, i)); i++) {
		char *name __scoped = format_text("pause: %s", get_text(pause, "cause"));

		add_slice(trace, name, recording_since_ns(trace->report, pause, "start_ns"),
			  get_int(pause, "duration_ns"), pause);
	}
}

/* A record says when its collection ended, and not when it began. */
static void add_collections(struct trace *trace)
{
	json_object *record;

	begin_track(trace, "Collections ended");
	for (size_t i = 0; (record = item_at(get(trace->report, "collections"), i)); i++)
		put(add_event(trace, "i", get_text(record, "kind"),
			      recording_since_ns(trace->report, record, "end_ns")),
		    "args", json_object_get(record));
}

/* Slices of one track must nest, so each window has its own. */
static void add_windows(struct trace *trace)
{
	json_object *row;

	for (size_t i = 0; (row = item_at(get(trace->report, "mmu"), i)); i++) {
		char *track __scoped = NULL, *name __scoped = NULL;
		const char *curve = report_headline(row);

		if (!curve || get_ratio(row, curve) >= 1)
			continue;
		track = format_text("Worst %s", duration_of(row, "window_ns").text);
		name = format_text("%s MMU %s", curve, percent_of(row, curve).text);
		begin_track(trace, track);
		add_slice(trace, name,
			  recording_since_ns(trace->report, get(row, "worst_start_ns"), curve),
			  get_int(row, "window_ns"), row);
	}
}

static void add_counter(struct trace *trace, const char *name, const char *unit, json_object *bins)
{
	double bin_ns = get_ratio(get(trace->report, "timeline"), "bin_ns");

	for (size_t i = 0; i < count_items(bins); i++) {
		json_object *event;

		if (!item_at(bins, i))
			continue;
		event = add_event(trace, "C", name, 0);
		put(event, "ts", new_ratio(i * bin_ns / NS_PER_US));
		put(put_object(event, "args"), unit, json_object_get(item_at(bins, i)));
	}
}

static void add_timeline(struct trace *trace)
{
	char *per_bin __scoped = NULL;
	json_object *timeline = get(trace->report, "timeline"), *own;

	per_bin = format_text("per %s", duration_of(timeline, "bin_ns").text);
	if (json_object_is_type(get(timeline, "series"), json_type_object)) {
		json_object_object_foreach(get(timeline, "series"), name, bins) {
			bool sampled = !strcmp(name, "threads") || !strcmp(name, "rss_bytes");

			add_counter(trace, name, sampled ? "value" : per_bin, bins);
		}
	}
	for (size_t i = 0; (own = item_at(get(timeline, "own"), i)); i++) {
		char *name __scoped = format_text("own: %s", get_text(own, "name"));

		add_counter(trace, name, strcmp(get_text(own, "style"), "counter") ? "value" : per_bin,
			    get(own, "bins"));
	}
}

void trace_report(FILE *out, json_object *report)
{
	json_object *document = must(json_object_new_object());
	struct trace trace = { report, put_array(document, "traceEvents"), FIRST_TRACK };
	json_object *about = put_object(document, "otherData");

	copy_member(about, report, "verdict");
	copy_member(about, report, "start_ns");
	copy_member(about, report, "unavailable");
	add_name(&trace, "process_name", get_text(report, "comm"));
	add_pauses(&trace);
	add_collections(&trace);
	add_windows(&trace);
	add_timeline(&trace);
	fputs(json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN), out);
	json_object_put(document);
}
