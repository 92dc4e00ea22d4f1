// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/output.h"

#define CANNOT_WRITE "cannot write %s: %s; give -o another path"

/* Devices, pipes and the likes of /dev/stdout are written through, never replaced. */
static bool is_stream(const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       (!S_ISREG(status.st_mode) || !strncmp(path, "/dev/std", strlen("/dev/std")) ||
		!strncmp(path, "/dev/fd/", strlen("/dev/fd/")));
}

static char *follow_links(const char *path)
{
	struct stat status;

	/* Unlike realpath(), stat() obeys the kernel's guard on links in shared folders. */
	return (stat(path, &status) ? NULL : realpath(path, NULL)) ?: must(strdup(path));
}

/* Creates a file beside @target, with the mode that @target has or would get. */
static int create_draft(const char *target, char **draft)
{
	mode_t mask = umask(0);
	struct stat status;
	int fd;

	umask(mask);
	*draft = format_text("%s.XXXXXX", target);
	fd = mkostemp(*draft, O_CLOEXEC);
	if (fd >= 0)
		fchmod(fd, stat(target, &status) ? 0666 & ~mask : status.st_mode & 0777);
	return fd;
}

void output_check(const char *path)
{
	char *target __scoped = follow_links(path);
	char *draft __scoped = NULL;
	struct stat status;
	int fd;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		die(CANNOT_WRITE, path, strerror(EISDIR));
	if (access(path, W_OK) && (errno != ENOENT || !*path))
		die(CANNOT_WRITE, path, strerror(errno));
	if (is_stream(path))
		return;
	fd = create_draft(target, &draft);
	if (fd < 0)
		die(CANNOT_WRITE, path, strerror(errno));
	unlink(draft);
	close(fd);
}

/* Closes @fd. Returns 0 or an errno. */
static int write_out(int fd, const char *text)
{
	int err = 0;

	if (fd < 0)
		return errno;
	if (dprintf(fd, "%s\n", text) < 0 || (fsync(fd) && errno != EINVAL))
		err = errno;
	close(fd);
	return err;
}

int output_save(const char *path, const char *text)
{
	char *target __scoped = follow_links(path);
	char *draft __scoped = NULL;
	int err;

	if (is_stream(path))
		return write_out(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), text);
	err = write_out(create_draft(target, &draft), text);
	if (!err && rename(draft, target))
		err = errno;
	if (err)
		unlink(draft);
	return err;
}

int output(const struct options *options, FILE *out, renderer render, json_object *document)
{
	int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		    JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *json = options->json || options->output ?
			   must((void *)json_object_to_json_string_ext(document, style)) : NULL;
	/* Saved first, since a closed pipe ends the program. */
	int err = options->output ? output_save(options->output, json) : 0;

	if (options->json) {
		print_json(out, json);
		fputc('\n', out);
	} else {
		render(out, document);
	}
	json_object_put(document);
	if (err)
		say(CANNOT_WRITE, options->output, strerror(err));
	if (fflush(out) || ferror(out)) {
		say("cannot print the report: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
