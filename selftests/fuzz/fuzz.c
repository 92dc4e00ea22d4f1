// SPDX-License-Identifier: GPL-2.0
/* The product's sources are linked unchanged. The linker's --wrap brings their calls here. */
#include <locale.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "fuzz.h"

/* "ld --wrap=NAME" sends calls of NAME to __wrap_NAME, and of __real_NAME to the original. */
typeof(calloc) __real_calloc;
typeof(strdup) __real_strdup;
typeof(strndup) __real_strndup;
typeof(vasprintf) __real_vasprintf;
typeof(free) __real_free;
typeof(fopen) __real_fopen;
typeof(fclose) __real_fclose;
typeof(mmap) __real_mmap;
typeof(munmap) __real_munmap;
typeof(exit) __real_exit;

#define MAX_KEPT 65536
#define RECORDING_BUFFER_BYTES (16 << 20)

static size_t input_size;
static jmp_buf exited;
/* libFuzzer's own thread passes through the wrappers too. */
static __thread bool trying;
static FILE *open_file;
/* Inverted, or the leak checker would find each of them reachable from here. */
static uintptr_t kept[MAX_KEPT];
/* Those that are held come first. */
static size_t nr_kept, nr_held;

static void __attribute__((constructor)) act_like_main(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

struct input *fuzz_file(const uint8_t *data, size_t size)
{
	static struct input input;

	if (!*input.path) {
		input.fd = memfd_create("input", 0);
		snprintf(input.path, sizeof(input.path), "/proc/self/fd/%d", input.fd);
	}
	if (pwrite(input.fd, data, size, 0) != (ssize_t)size || ftruncate(input.fd, size))
		abort();
	input_size = size;
	return &input;
}

static void *keep(void *memory)
{
	if (trying && memory) {
		assert(nr_kept < MAX_KEPT);
		kept[nr_kept++] = ~(uintptr_t)memory;
	}
	return memory;
}

void *__wrap_calloc(size_t count, size_t size)
{
	/* Only the input's length of it is touched, but the sanitizer spends milliseconds on all. */
	if (trying && size > RECORDING_BUFFER_BYTES)
		size = input_size + 1;
	return keep(__real_calloc(count, size));
}

char *__wrap_strdup(const char *text)
{
	return keep(__real_strdup(text));
}

char *__wrap_strndup(const char *text, size_t most)
{
	return keep(__real_strndup(text, most));
}

int __wrap_vasprintf(char **text, const char *format, va_list args)
{
	int length = __real_vasprintf(text, format, args);

	keep(length < 0 ? NULL : *text);
	return length;
}

void __wrap_free(void *memory)
{
	for (size_t i = trying ? nr_kept : 0; i-- > nr_held;) {
		if (kept[i] == ~(uintptr_t)memory) {
			kept[i] = kept[--nr_kept];
			break;
		}
	}
	__real_free(memory);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
	FILE *file = __real_fopen(path, mode);

	if (trying)
		open_file = file;
	return file;
}

int __wrap_fclose(FILE *file)
{
	if (trying && file == open_file)
		open_file = NULL;
	return __real_fclose(file);
}

/* The sanitizer does not know where in its last page a mapped file ends. */
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
	char *map = __real_mmap(at, size, protection, flags, fd, offset);

	if (map != MAP_FAILED && fd >= 0)
		ASAN_POISON_MEMORY_REGION(map + size, roundup(size, getpagesize()) - size);
	return map;
}

int __wrap_munmap(void *map, size_t size)
{
	ASAN_UNPOISON_MEMORY_REGION(map, roundup(size, getpagesize()));
	return __real_munmap(map, size);
}

void __wrap_exit(int status)
{
	if (trying)
		longjmp(exited, true);
	__real_exit(status);
}

static void free_kept(size_t from)
{
	while (nr_kept > from)
		__real_free((void *)~kept[--nr_kept]);
}

void fuzz_hold(void)
{
	nr_held = nr_kept;
}

void fuzz_release(void)
{
	nr_kept = nr_held;
	nr_held = 0;
	free_kept(0);
}

bool fuzz_try(void (*step)(void *context), void *context)
{
	nr_kept = nr_held;
	open_file = NULL;
	if (setjmp(exited)) {
		trying = false;
		if (open_file)
			fclose(open_file);
		free_kept(nr_held);
		return false;
	}
	trying = true;
	step(context);
	trying = false;
	return true;
}
