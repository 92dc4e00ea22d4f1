// SPDX-License-Identifier: GPL-2.0
/* One thread both looks for runtimes and answers scrapes, so they share the socket to the module. */
#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "discover/fleet.h"
#include "format/exposition.h"
#include "module/kernel.h"
#include "module/reading.h"

#define HTTP_LIBRARY "libmicrohttpd.so.12"
#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT "9747"
#define SCAN_PERIOD_NS NS_PER_S
#define MAX_CONNECTIONS 64U
#define IDLE_TIMEOUT_S 30U

static void *http_library;

/* Not linked, since loading it and its TLS library would slow every command. */
#define HTTP(function) ((typeof(function) *)must(dlsym(http_library, #function)))

/* Takes @body over. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int status, char *body,
			       size_t len)
{
	struct MHD_Response *response =
		must(HTTP(MHD_create_response_from_buffer)(len, body, MHD_RESPMEM_MUST_FREE));
	enum MHD_Result result;

	HTTP(MHD_add_response_header)(response, MHD_HTTP_HEADER_CONTENT_TYPE, EXPOSITION_TYPE);
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		HTTP(MHD_add_response_header)(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = HTTP(MHD_queue_response)(connection, status, response);
	HTTP(MHD_destroy_response)(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status,
			      const char *reason)
{
	char *line = format_text("%s\n", reason);

	return respond(connection, status, line, strlen(line));
}

static enum MHD_Result send_metrics(struct MHD_Connection *connection)
{
	char *refused __scoped = NULL;
	const char *reason;
	size_t len;
	char *text;

	refused = format_text("# HELP %1$s %2$s\n# TYPE %1$s gauge\n%1$s %3$u\n",
			      "mutastat_refused_processes",
			      "Runtimes that were found but could not be watched.",
			      fleet_refused(&reason));
	text = exposition_take(refused, &len);
	if (!text)
		return refuse(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, kernel_error());
	return respond(connection, MHD_HTTP_OK, text, len);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_len, void **request)
{
	(void)context, (void)version, (void)upload, (void)upload_len, (void)request;
	if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET /metrics.");
	if (strcmp(path, "/metrics"))
		return refuse(connection, MHD_HTTP_NOT_FOUND, "The metrics are at /metrics.");
	return send_metrics(connection);
}

static bool is_port(const char *text)
{
	return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

/* Of [ADDRESS:]PORT, with an IPv6 address in brackets. */
static struct addrinfo *resolve(const char *where)
{
	char *host __scoped = NULL;
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *colon = strrchr(where, ':'), *port = colon ? colon + 1 : where;
	size_t len = colon ? colon - where : 0;
	size_t brackets = len > 2 && where[0] == '[' && where[len - 1] == ']';
	struct addrinfo *address;
	int err;

	if (!is_port(port))
		die_usage("--listen: '%s' does not end in a port; write it like 127.0.0.1:%s", where,
			  DEFAULT_PORT);
	host = must(strndup(where + brackets, len - 2 * brackets));
	err = getaddrinfo(*host ? host : DEFAULT_HOST, port, &hints, &address);
	if (err)
		die_usage("--listen: cannot find '%s': %s; give an address of this machine", host,
			  gai_strerror(err));
	return address;
}

static int open_listener(const char *where)
{
	struct addrinfo *address = resolve(where);
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, address->ai_addr, address->ai_addrlen) || listen(fd, SOMAXCONN))
		die("cannot listen on %s: %s; choose another with --listen", where, strerror(errno));
	freeaddrinfo(address);
	return fd;
}

/* Asks the socket, since port 0 leaves the choice to the kernel. */
static void announce(int listener)
{
	struct sockaddr_storage address;
	socklen_t len = sizeof(address);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (!getsockname(listener, (struct sockaddr *)&address, &len) &&
	    !getnameinfo((struct sockaddr *)&address, len, host, sizeof(host), port, sizeof(port),
			 NI_NUMERICHOST | NI_NUMERICSERV))
		say(strchr(host, ':') ? "serving http://[%s]:%s/metrics" :
					"serving http://%s:%s/metrics", host, port);
}

static struct MHD_Daemon *start_server(int listener)
{
	struct MHD_Daemon *server;

	http_library = dlopen(HTTP_LIBRARY, RTLD_LAZY);
	if (!http_library)
		die("cannot load %s, which serve needs; install libmicrohttpd", HTTP_LIBRARY);
	server = HTTP(MHD_start_daemon)(MHD_USE_EPOLL, 0, NULL, NULL, answer, NULL,
					MHD_OPTION_LISTEN_SOCKET, listener,
					MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
					MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
	if (!server)
		die("cannot start the HTTP server: %s", strerror(errno));
	return server;
}

/* The module need not follow windows that nobody will see. */
static void choose_windows(struct options *options)
{
	if (options->nr_windows > MAX_EXPORTED_WINDOWS)
		die_usage("every window adds series, so serve takes at most %d; give fewer",
			  MAX_EXPORTED_WINDOWS);
	if (options->nr_windows)
		return;
	memcpy(options->windows_ns, usual_windows_ns, sizeof(usual_windows_ns));
	options->nr_windows = NR_USUAL_WINDOWS;
}

/* Once each time that refusals begin, so as not to fill a log. */
static void warn_of_refusals(void)
{
	static bool warned;
	const char *reason;
	bool refused = fleet_refused(&reason);

	if (refused && !warned)
		say("cannot watch every runtime: %s; see 'mutastat list'", reason);
	warned = refused;
}

/* Ends only by a signal, and its watches with it. */
int command_serve(const struct invocation *call)
{
	struct invocation own = *call;
	struct MHD_Daemon *server;
	int listener;

	choose_windows(&own.options);
	signal(SIGPIPE, SIG_IGN);
	listener = open_listener(own.options.listen ?: DEFAULT_PORT);
	server = start_server(listener);
	announce(listener);
	for (;;) {
		int64_t next_scan_ns, left_ns;

		fleet_scan(&own);
		warn_of_refusals();
		next_scan_ns = now_ns() + SCAN_PERIOD_NS;
		while ((left_ns = next_scan_ns - now_ns()) > 0)
			if (HTTP(MHD_run_wait)(server, left_ns / NS_PER_MS + 1) != MHD_YES)
				die("the HTTP server failed: %s", strerror(errno));
	}
}
