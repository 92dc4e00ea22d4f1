// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/mutastat_device.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/process.h"

#define DELETED " (deleted)"
/* What exec allows by default. Later, a process can declare any of its memory to be arguments. */
#define MAX_ARGUMENT_BYTES (2 << 20)

static int each_record(pid_t pid, const char *name, char delimiter, text_visitor visit,
		       void *context)
{
	char *path __scoped = format_text("/proc/%d/%s", pid, name);
	char *record __scoped = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;

	if (!file)
		return -errno;
	while (getdelim(&record, &size, delimiter, file) > 0) {
		*strchrnul(record, delimiter) = '\0';
		visit(context, record);
	}
	fclose(file);
	return 0;
}

static void add_mapping(void *context, const char *line)
{
	struct mappings *mappings = context;
	const char *path = strchr(line, '/');
	struct mapping mapping;
	char *rest;
	size_t len;

	mapping.start = strtoull(line, &rest, 16);
	mapping.end = strtoull(rest + 1, &rest, 16);
	/* A prefix, since a container's node can be replaced while it is mapped. */
	if (path && !strncmp(path, MUTASTAT_DEVICE, strlen(MUTASTAT_DEVICE)))
		mappings->has_device = true;
	if (!path || rest[strlen(" rw")] != 'x')
		return;
	/* A runtime that was upgraded while it ran is still the same runtime. */
	len = strlen(path);
	if (len > strlen(DELETED) && !strcmp(path + len - strlen(DELETED), DELETED))
		len -= strlen(DELETED);
	mapping.path = must(strndup(path, len));
	mappings->items = must(reallocarray(mappings->items, mappings->count + 1, sizeof(mapping)));
	mappings->items[mappings->count++] = mapping;
}

int process_mappings(pid_t pid, struct mappings *mappings)
{
	*mappings = (struct mappings){};
	return each_record(pid, "maps", '\n', add_mapping, mappings);
}

void mappings_free(struct mappings *mappings)
{
	for (size_t i = 0; i < mappings->count; i++)
		free(mappings->items[i].path);
	free(mappings->items);
}

/* Merely opening a device or a pipe can act or block, so look first. Frees @path. */
static int open_regular(char *path)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;

	free(path);
	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		char *again __scoped = format_text("/proc/self/fd/%d", handle);

		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	close(handle);
	return fd;
}

int process_open(pid_t pid, const struct mapping *mapping)
{
	int fd;

	if (!mapping)
		return open_regular(format_text("/proc/%d/exe", pid));
	fd = open_regular(format_text("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
				      mapping->start, mapping->end));
	/*
	 * The process controls where its paths lead. They serve only a caller who
	 * is refused map_files, and who therefore cannot place probes either.
	 */
	if (fd < 0 && errno == EPERM)
		fd = open_regular(format_text("/proc/%d/root%s", pid, mapping->path));
	return fd;
}

uint64_t process_program_id(pid_t pid)
{
	char *path __scoped = format_text("/proc/%d/exe", pid);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino ^ status.st_dev << 40;
}

struct status_field {
	const char *key;
	int base;
	uint64_t value;
};

static void match_field(void *context, const char *line)
{
	struct status_field *field = context;
	size_t len = strlen(field->key);

	if (!strncmp(line, field->key, len) && line[len] == ':')
		field->value = strtoull(line + len + 1, NULL, field->base);
}

uint64_t process_status(pid_t pid, const char *key, int base)
{
	struct status_field field = { .key = key, .base = base };

	each_record(pid, "status", '\n', match_field, &field);
	return field.value;
}

static void each_thread_record(pid_t pid, const char *name, char delimiter, text_visitor visit,
			       void *context)
{
	char *path __scoped = format_text("/proc/%d/task", pid);
	DIR *threads = opendir(path);
	struct dirent *entry;

	if (!threads)
		return;
	while ((entry = readdir(threads))) {
		char *file __scoped = format_text("task/%s/%s", entry->d_name, name);

		if (entry->d_name[0] != '.')
			each_record(pid, file, delimiter, visit, context);
	}
	closedir(threads);
}

void process_each_thread_name(pid_t pid, text_visitor visit, void *context)
{
	each_thread_record(pid, "comm", '\n', visit, context);
}

void process_each_child(pid_t pid, text_visitor visit, void *context)
{
	each_thread_record(pid, "children", ' ', visit, context);
}

void process_each_argument(pid_t pid, text_visitor visit, void *context)
{
	char *path __scoped = format_text("/proc/%d/cmdline", pid);
	char *text __scoped = must(malloc(MAX_ARGUMENT_BYTES + 1));
	FILE *file = fopen(path, "re");
	size_t size;

	if (!file)
		return;
	size = fread(text, 1, MAX_ARGUMENT_BYTES, file);
	fclose(file);
	text[size] = '\0';
	for (const char *at = text; at < text + size; at += strlen(at) + 1)
		visit(context, at);
}
