/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRESS_VICTIM_H
#define STRESS_VICTIM_H

#include <stdint.h>

/* Offsets in the victim's file, which 'victim sites' writes out. */
struct victim_sites {
	uint64_t pause, step;	/* functions */
	uint64_t guarded;	/* one more, which always goes with the semaphore */
	uint64_t semaphore;
};

#endif
