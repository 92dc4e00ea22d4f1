// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "tally.h"
#include "timing.h"

#define MAX_ROWS		64
#define NR_ERRNOS		(EHWPOISON + 1)
#define MAX_COMPLAINTS_SHOWN	30

struct row {
	char name[48];
	atomic_ulong by_errno[NR_ERRNOS];
};

static struct {
	atomic_uint complaints;
	unsigned int nr_rows;
	struct row rows[MAX_ROWS];
} *sheet;

void tally_resume(void)
{
	sheet = mmap(NULL, sizeof(*sheet), PROT_READ | PROT_WRITE, MAP_SHARED, TALLY_FD, 0);
	require(sheet != MAP_FAILED);
}

void tally_start(void)
{
	int fd = memfd_create("tally", 0);

	require(dup2(fd, TALLY_FD) == TALLY_FD && !ftruncate(fd, sizeof(*sheet)) && !close(fd));
	tally_resume();
}

static struct row *find_row(const char *name)
{
	for (unsigned int i = 0; i < sheet->nr_rows; i++)
		if (!strcmp(sheet->rows[i].name, name))
			return &sheet->rows[i];
	return NULL;
}

void tally_declare_all(const char *const *names)
{
	for (; *names; names++) {
		if (find_row(*names))
			continue;
		require(sheet->nr_rows < MAX_ROWS && strlen(*names) < sizeof(sheet->rows->name));
		strcpy(sheet->rows[sheet->nr_rows++].name, *names);
	}
}

void complain(const char *format, ...)
{
	char line[256];
	va_list args;

	if (sheet->complaints++ >= MAX_COMPLAINTS_SHOWN)
		return;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "FAIL: %s\n", line);
}

bool tally(const char *name, long result)
{
	struct row *row = find_row(name);

	require(row);
	if (result <= -NR_ERRNOS)
		complain("%s: error %ld is not meant to leave the kernel", name, -result);
	else
		row->by_errno[result < 0 ? -result : 0]++;
	return result >= 0;
}

bool tally_among(const char *name, long result, const int *errors)
{
	if (tally(name, result))
		return true;
	while (*errors >= 0 && *errors != -result)
		errors++;
	if (*errors < 0)
		complain("%s: %s", name, strerror(-result));
	return false;
}

int tally_report(void)
{
	for (struct row *row = sheet->rows; row < sheet->rows + sheet->nr_rows; row++) {
		printf("%-36s %9lu", row->name, row->by_errno[0]);
		for (int error = 1; error < NR_ERRNOS; error++)
			if (row->by_errno[error])
				printf("  %s %lu", strerrorname_np(error), row->by_errno[error]);
		putchar('\n');
		if (!row->by_errno[0])
			complain("%s: never succeeded", row->name);
	}
	printf("%s: %u failures\n", sheet->complaints ? "FAIL" : "PASS", sheet->complaints);
	return !!sheet->complaints;
}
