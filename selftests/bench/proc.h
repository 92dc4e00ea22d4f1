/* SPDX-License-Identifier: GPL-2.0 */
/* The least that any reader of /proc does: it parses nothing and sends nothing. */
#ifndef MUTASTAT_BENCH_PROC_H
#define MUTASTAT_BENCH_PROC_H

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static inline void read_task_file(DIR *tasks, const char *tid, const char *name)
{
	char path[64], text[1024];
	int fd;

	strcpy(stpcpy(path, tid), name);
	fd = openat(dirfd(tasks), path, O_RDONLY);
	if (read(fd, text, sizeof(text)) <= 0)
		err(1, "%s", path);
	close(fd);
}

static inline void read_tasks(pid_t pid)
{
	struct dirent *entry;
	char path[64];
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	if (!tasks)
		err(1, "%s", path);
	while ((entry = readdir(tasks))) {
		if (entry->d_name[0] == '.')
			continue;
		read_task_file(tasks, entry->d_name, "/stat");
		read_task_file(tasks, entry->d_name, "/schedstat");
	}
	closedir(tasks);
}

#endif
