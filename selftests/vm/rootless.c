// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into a virtiofsd that runs in a user namespace, where the host's
 * root has no id. QEMU's virtiofsd was written for the real root, and two things
 * go wrong:
 *
 * - The guest's overlay opens files with O_NOATIME, which only an owner may.
 * - Root's files seem to be nobody's, so mount and su would be setuid nobody.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNMAPPED_ID 65534

int openat64(int dir, const char *path, int flags, ...)
{
	va_list rest;
	mode_t mode;

	va_start(rest, flags);
	mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	return syscall(SYS_openat, dir, path, flags & ~O_NOATIME, mode);
}

/* What _FORTIFY_SOURCE turns a call without a mode into. */
int __openat64_2(int dir, const char *path, int flags)
{
	return openat64(dir, path, flags, 0);
}

static void give_back_to_root(unsigned int *uid, unsigned int *gid)
{
	if (*uid == UNMAPPED_ID)
		*uid = 0;
	if (*gid == UNMAPPED_ID)
		*gid = 0;
}

int fstatat64(int dir, const char *path, struct stat64 *status, int flags)
{
	if (syscall(SYS_newfstatat, dir, path, status, flags))
		return -1;
	give_back_to_root(&status->st_uid, &status->st_gid);
	return 0;
}

int statx(int dir, const char *path, int flags, unsigned int mask, struct statx *status)
{
	if (syscall(SYS_statx, dir, path, flags, mask, status))
		return -1;
	give_back_to_root(&status->stx_uid, &status->stx_gid);
	return 0;
}
