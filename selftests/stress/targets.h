/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that are awkward to watch, for spawn(). All but hog_cpus() run until killed. */
#ifndef STRESS_TARGETS_H
#define STRESS_TARGETS_H

void storm_threads(void);
void storm_forks(void);
void storm_renames(void);
/* Uses the library from threads that come and go. */
void use_library(void);
/* Keeps every CPU from the module's worker for a while, with threads that switch all the time. */
void hog_cpus(void);

/* The first step of use_library(), for a program that will go on to use up the names. */
void name_spans(void);

#endif
