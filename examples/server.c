/* A small HTTP server on libxplanefix and libmicrohttpd. POST a profile, plain or compressed, to
 *
 *   /op_stats                              for the corrected OpStats
 *   /report?format=json|text|csv|html      for the report
 *
 *   cc server.c -o server $(pkg-config --cflags --libs xplanefix libmicrohttpd)
 *   ./server 8080 &
 *   curl --data-binary @host.xplane.pb 'http://127.0.0.1:8080/report?format=text'
 *
 * It has no authentication, so it listens on loopback unless it is given another address after the port. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <arpa/inet.h>
#include <microhttpd.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xplanefix.h>

#define MOST_UPLOAD ((size_t)512 << 20)
#define MOST_MEMORY ((uint64_t)2 << 30) /* for each request */
enum { MOST_SECONDS = 120, MOST_CONNECTIONS = 64, IDLE_SECONDS = 60 };

static const struct {
  const char *name, *media_type;
  xplanefix_format format;
} FORMATS[] = {
    {"json", "application/json", XPLANEFIX_JSON},
    {"text", "text/plain; charset=utf-8", XPLANEFIX_TEXT},
    {"csv", "text/csv; charset=utf-8", XPLANEFIX_CSV},
    {"html", "text/html; charset=utf-8", XPLANEFIX_HTML},
};

typedef struct {
  char *body;
  size_t size, capacity;
  bool is_too_large;
  time_t deadline;
  const atomic_bool *is_stopping;
} request;

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned code, const char *media_type,
                             const char *data, size_t size) {
  struct MHD_Response *response = MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_MUST_COPY);
  if (!response) return MHD_NO;
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, media_type);
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  enum MHD_Result result = MHD_queue_response(connection, code, response);
  MHD_destroy_response(response);
  return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, const char *message) {
  char line[sizeof(xplanefix_error) + 1];
  snprintf(line, sizeof line, "%s\n", message);
  return reply(connection, code, "text/plain; charset=utf-8", line, strlen(line));
}

static unsigned http_code(xplanefix_status status) {
  switch (status) {
    case XPLANEFIX_ERROR_USAGE:
    case XPLANEFIX_ERROR_INPUT: return 400;
    case XPLANEFIX_ERROR_LIMIT: return 413;
    default: return 503;
  }
}

static void log_line(void *user, const char *message) {
  (void)user;
  fprintf(stderr, "%s\n", message);
}

static int should_cancel(void *user, uint64_t done, uint64_t total) {
  (void)done, (void)total;
  const request *self = user;
  return *self->is_stopping || time(NULL) > self->deadline;
}

/* The OpStats if `view` is NULL. Each request has its own handles, so the threads share nothing. */
static xplanefix_status convert(request *self, const xplanefix_view *view, xplanefix_bytes *out,
                                xplanefix_error *error) {
  self->deadline = time(NULL) + MOST_SECONDS;
  xplanefix_options options = {.size = sizeof options,
                               .log = log_line,
                               .progress = should_cancel,
                               .user = self,
                               .max_memory = MOST_MEMORY};
  xplanefix_run *run = NULL;
  xplanefix_report *report = NULL;
  xplanefix_status status = xplanefix_run_new(&options, &run, error);
  if (!status) status = xplanefix_run_add(run, NULL, self->body, self->size, error);
  if (view) {
    if (!status) status = xplanefix_report_new(&options, &report, error);
    if (!status) status = xplanefix_report_add(report, run, error);
    if (!status) status = xplanefix_report_render(report, view, out, error);
  } else if (!status) {
    status = xplanefix_run_op_stats(run, NULL, out, error);
  }
  xplanefix_report_free(report);
  xplanefix_run_free(run);
  return status;
}

static enum MHD_Result answer(struct MHD_Connection *connection, request *self, const xplanefix_view *view,
                              const char *media_type) {
  xplanefix_bytes result = {0};
  xplanefix_error error;
  if (convert(self, view, &result, &error)) return refuse(connection, http_code(error.status), error.message);
  /* A profile without GPU kernels has nothing to correct. */
  enum MHD_Result sent = reply(connection, result.size ? 200 : 204, media_type, result.data, result.size);
  xplanefix_bytes_free(&result);
  return sent;
}

static enum MHD_Result route(struct MHD_Connection *connection, request *self, const char *url) {
  if (strcmp(url, "/op_stats") == 0) return answer(connection, self, NULL, "application/x-protobuf");
  if (strcmp(url, "/report") != 0) return refuse(connection, 404, "POST a profile to /op_stats or /report");
  const char *name = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "format");
  for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
    xplanefix_view view = {.size = sizeof view, .format = FORMATS[i].format};
    if (!name || strcmp(name, FORMATS[i].name) == 0)
      return answer(connection, self, &view, FORMATS[i].media_type);
  }
  return refuse(connection, 400, "the format is json, text, csv or html");
}

static bool receive(request *self, const char *data, size_t size) {
  if (size > MOST_UPLOAD - self->size) return false;
  if (self->size + size > self->capacity) {
    size_t capacity = 2 * (self->size + size);
    char *body = realloc(self->body, capacity);
    if (!body) return false;
    self->body = body;
    self->capacity = capacity;
  }
  memcpy(self->body + self->size, data, size);
  self->size += size;
  return true;
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result handle(void *is_stopping, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *data, size_t *size,
                              void **state) {
  (void)version;
  if (strcmp(method, "POST") != 0) return refuse(connection, 405, "POST a profile to /op_stats or /report");
  request *self = *state;
  if (!self) {
    self = *state = calloc(1, sizeof *self);
    if (self) self->is_stopping = is_stopping;
    return self ? MHD_YES : MHD_NO;
  }
  if (*size) {
    self->is_too_large = self->is_too_large || !receive(self, data, *size);
    *size = 0;
    return MHD_YES;
  }
  return self->is_too_large ? refuse(connection, 413, "the upload is too large")
                            : route(connection, self, url);
}

static void finish(void *unused, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason) {
  (void)unused, (void)connection, (void)reason;
  request *self = *state;
  if (self) free(self->body);
  free(self);
  *state = NULL;
}

int main(int argc, char **argv) {
  char *rest = "";
  unsigned long port = argc > 1 ? strtoul(argv[1], &rest, 10) : 8080;
  const char *host = argc > 2 ? argv[2] : "127.0.0.1";
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
  if (argc > 3 || *rest || port > UINT16_MAX || inet_pton(AF_INET, host, &address.sin_addr) != 1) {
    fprintf(stderr, "usage: %s [PORT [IPV4-ADDRESS]]   (port 0 takes a free one)\n", argv[0]);
    return 2;
  }

  /* Blocked before any thread exists, so that only sigwait sees them. */
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);

  atomic_bool is_stopping = false;
  struct MHD_Daemon *daemon = MHD_start_daemon(
      MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, (uint16_t)port, NULL, NULL,
      handle, &is_stopping, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED, finish, NULL,
      MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
      (unsigned)IDLE_SECONDS, MHD_OPTION_END);
  if (!daemon) {
    fprintf(stderr, "cannot listen on %s:%lu\n", host, port);
    return 2;
  }
  printf("http://%s:%u\n", host, MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
  fflush(stdout);

  int received;
  sigwait(&signals, &received);
  is_stopping = true;
  MHD_stop_daemon(daemon);
  return 0;
}
