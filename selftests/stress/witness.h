/* SPDX-License-Identifier: GPL-2.0 */
/* Processes whose watches must agree with the kernel's accounting, whatever else goes on. */
#ifndef STRESS_WITNESS_H
#define STRESS_WITNESS_H

#define NR_WITNESSES 3

/* They start stopped. */
void witnesses_start(void);
/* Lets them run, under watches that hold the module. @ids gets the watches' ids. */
void witnesses_watch(int *ids);
/* Stops them, compares, and ends the watches. */
void witnesses_check(void);
/* Prints the worst disagreement. */
void witnesses_finish(void);

#endif
