/* SPDX-License-Identifier: GPL-2.0 */
/* How often each thing was done and how it ended, shared by every process of a run. */
#ifndef STRESS_TALLY_H
#define STRESS_TALLY_H

#include <errno.h>
#include <stdbool.h>

/* Stays open across exec, for tally_resume(). */
#define TALLY_FD 100

void tally_start(void);
void tally_resume(void);
/* Before any fork. The run fails unless each name has succeeded by its end. */
#define tally_declare(...) tally_declare_all((const char *const []){ __VA_ARGS__, NULL })
void tally_declare_all(const char *const *names);

/* @result is -errno, or else a success. These say whether it is one. */
bool tally(const char *name, long result);
/* An error that is not listed fails the run. */
#define expect(name, result, ...) tally_among(name, result, (const int []){ 0, ##__VA_ARGS__, -1 })
bool tally_among(const char *name, long result, const int *errors);

/* Fails the run, which goes on. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns the exit status. */
int tally_report(void);

static inline long or_errno(long result)
{
	return result == -1 ? -errno : result;
}

#endif
