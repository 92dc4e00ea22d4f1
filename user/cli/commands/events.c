// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/cell.h"
#include "commands/events.h"
#include "module/watch.h"
#include "report/causes.h"

/* The module can hang up a moment before the process has quite gone. */
#define EXIT_WAIT_MS 500

struct stream {
	const struct options *options;
	uint32_t id;
	int64_t start_ns;
	/* The sequence number of the next event to print. */
	int64_t next;
};

static void print_thread(const char *prefix, json_object *thread)
{
	if (get(thread, "comm"))
		printf("%s%s", prefix, text_of(thread, "comm").text);
	if (get(thread, "tid"))
		printf(" (%s)", text_of(thread, "tid").text);
}

static void print_part(json_object *pause, const char *name)
{
	char *key __scoped = format_text("%s_ns", name);

	if (get_int(pause, key) >= NS_PER_US)
		printf(", %s %s", name, part_of(pause, key).text);
}

static void print_pause(json_object *pause)
{
	printf("%s%s", duration_of(pause, "duration_ns").text,
	       get_flag(pause, "collection") ? " collection" : "");
	print_part(pause, "stopping");
	print_part(pause, "running");
	print_part(pause, "waiting");
	print_part(pause, "blocked");
	print_part(pause, "throttled");
	print_thread(", last to stop ", get(pause, "last_to_stop"));
}

static void print_stall(json_object *stall)
{
	printf("%s in %s", duration_of(stall, "duration_ns").text, text_of(stall, "span").text);
	print_thread(", thread ", stall);
}

static void print_shares(json_object *period)
{
	printf("GCU %s, MU %s over %s", percent_of(period, "gcu").text,
	       percent_of(period, "mu").text, duration_of(period, "duration_ns").text);
}

static void print_collection(json_object *record)
{
	printf("%s %s, ", text_of(record, "id").text, text_of(record, "kind").text);
	print_shares(record);
	if (get_flag(record, "marking_done"))
		printf(", marking done");
	if (get_flag(record, "bootstraps_old"))
		printf(", bootstraps old marking");
	if (get(record, "advice") && strcmp(get_text(record, "advice"), "none"))
		printf(", advice %s", text_of(record, "advice").text);
}

static void print_sample(json_object *sample)
{
	print_shares(sample);
	printf(", mutator's share %s, mean %s", percent_of(sample, "average").text,
	       percent_of(sample, "mean").text);
}

static void print_fold(json_object *news)
{
	printf("bins are now %s wide", duration_of(news, "bin_ns").text);
}

static void print_bins(json_object *news)
{
	printf("%s of %s complete, new or changed from bin %s", text_of(news, "completed").text,
	       duration_of(news, "bin_ns").text, text_of(news, "first_bin").text);
}

static void print_start(json_object *start)
{
	print_thread("", start);
	printf(" (%s)", text_of(start, "pid").text);
}

static void print_missed(json_object *gap)
{
	printf("%s event%s, which came faster than they were read", text_of(gap, "count").text,
	       plural(get_int(gap, "count")));
}

static json_object *new_line(const char *type, int64_t time_ns)
{
	json_object *line = must(json_object_new_object());

	put(line, "type", new_text(type));
	put_int(line, "time_ns", time_ns);
	return line;
}

/* Frees @line. */
static void emit(const struct stream *stream, json_object *line, void (*print)(json_object *))
{
	if (stream->options->json) {
		print_json(stdout,
			   json_object_to_json_string_ext(line, JSON_C_TO_STRING_NOSLASHESCAPE));
	} else {
		printf("%+10.3f s  %-10s ",
		       (double)(get_int(line, "time_ns") - stream->start_ns) / NS_PER_S,
		       get_text(line, "type"));
		print(line);
	}
	json_object_put(line);
	putchar('\n');
}

static void flush(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot print the events: %s", strerror(errno));
}

static void skip_to(struct stream *stream, int64_t sequence)
{
	json_object *line;

	if (sequence <= stream->next)
		return;
	line = new_line("missed", now_ns());
	put_int(line, "count", sequence - stream->next);
	emit(stream, line, print_missed);
	stream->next = sequence;
}

/* News of the timeline dates from the end of its complete bins, which at a fold are half. */
static int64_t time_of(const struct stream *stream, json_object *body)
{
	if (get(body, "bin_ns"))
		return stream->start_ns +
		       (get_int(body, "completed") ?: MUTASTAT_BINS / 2) * get_int(body, "bin_ns");
	return get_int(body, "end_ns") ?: get_int(body, "start_ns") + get_int(body, "duration_ns");
}

static void emit_body(struct stream *stream, const char *type, json_object *body,
		      void (*print)(json_object *))
{
	json_object *line;

	if (!body)
		return;
	line = new_line(type, time_of(stream, body));
	put_int(line, "sequence", stream->next);
	if (print == print_pause) {
		causes_describe(line, body);
	} else {
		json_object_object_foreach(body, key, value)
			put(line, key, json_object_get(value));
	}
	emit(stream, line, print);
}

/* Returns false if the watch can no longer be read. */
static bool drain(struct stream *stream)
{
	json_object *events, *event;
	uint64_t announced;

	/* First, so that whatever comes after the dump wakes us again. */
	if (read(kernel_own(), &announced, sizeof(announced)) < 0)
		die("cannot read the events of process %d: %s; run as its user, or as root",
		    stream->options->pid, strerror(errno));
	events = kernel_events(stream->id, stream->next);
	for (size_t i = 0; (event = item_at(events, i)); i++) {
		skip_to(stream, get_int(event, "sequence"));
		emit_body(stream, "pause", get(event, "pause"), print_pause);
		emit_body(stream, "stall", get(event, "stall"), print_stall);
		emit_body(stream, "collection", get(event, "collection"), print_collection);
		emit_body(stream, "sample", get(event, "sample"), print_sample);
		emit_body(stream, "fold", get(event, "fold"), print_fold);
		emit_body(stream, "bins", get(event, "bins"), print_bins);
		stream->next++;
	}
	skip_to(stream, announced);
	flush();
	if (!events)
		return false;
	json_object_put(events);
	return true;
}

/* The first line tells a program that nothing from here on can be missed in silence. */
static void begin(struct stream *stream)
{
	int err = kernel_subscribe(stream->id, stream->options->timeline, &stream->next);
	json_object *watch, *line;

	if (err)
		watch_die(stream->options->pid, err);
	watch = kernel_watch(stream->id, true);
	stream->start_ns = get_int(watch, "start_ns");
	line = new_line("start", now_ns());
	put_int(line, "format", MODEL_FORMAT);
	copy_member(line, watch, "pid");
	copy_member(line, watch, "comm");
	copy_member(line, watch, "profile");
	json_object_put(watch);
	emit(stream, line, print_start);
	flush();
}

void events_stream(const struct options *options, uint32_t id, int pidfd)
{
	struct pollfd fds[] = {
		{ .fd = kernel_own(), .events = POLLIN },
		/* Only to hear that a pipe has lost its reader. */
		{ .fd = STDOUT_FILENO },
	};
	int64_t end_ns = options->duration_ns ? now_ns() + options->duration_ns : INT64_MAX;
	struct pollfd process = { .fd = pidfd, .events = POLLIN };
	struct stream stream = { .options = options, .id = id };
	bool last;

	begin(&stream);
	do {
		int64_t wait_ns = MAX(end_ns - now_ns(), 0);
		struct timespec wait = { wait_ns / NS_PER_S, wait_ns % NS_PER_S };

		ppoll(fds, ARRAY_SIZE(fds), &wait, NULL);
		last = now_ns() >= end_ns;
		/* A reading makes events of what was waiting for its batch. */
		if (last)
			json_object_put(kernel_watch(id, false));
		if (drain(&stream) && !(fds[0].revents & (POLLHUP | POLLERR)))
			continue;
		if (!poll(&process, 1, EXIT_WAIT_MS))
			die("the watch of process %d has ended; run this again to start another",
			    options->pid);
		return;
	} while (!fds[1].revents && !last);
}
