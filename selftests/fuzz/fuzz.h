/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzers share. */
#ifndef MUTASTAT_FUZZ_H
#define MUTASTAT_FUZZ_H

#include <assert.h>

#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

struct input {
	int fd;
	char path[32];
};

/* A file that holds @data, until the next call. */
struct input *fuzz_file(const uint8_t *data, size_t size);

/*
 * Returns false if @step called exit(). Its files are then closed and its memory is freed, as the
 * end of the process would have done. Otherwise whatever it leaks is a finding.
 */
bool fuzz_try(void (*step)(void *context), void *context);
/* Takes over the memory that the last step kept, until fuzz_release() frees it. */
void fuzz_hold(void);
void fuzz_release(void);

#endif
