#include "cli/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/grammar.h"
#include "cli/terminal.h"

typedef struct {
  cli_session *session;
  char **next, **end;
  const char *format;
} parser;

bool cli_misuse(cli_session *session, const char *format, ...) {
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  cli_fail(session, "%s", message);
  const cli_command_entry *entry = &CLI_COMMANDS[session->command];
  const char *space = *entry->name ? " " : "";
  fprintf(stderr, "Usage: xplane-fix %s%s%s\nSee 'xplane-fix %s%s--help'.\n", entry->name, space,
          entry->usage, entry->name, space);
  return false;
}

/* Whether one slip turns `typed` into `word`: a letter added, dropped or changed, or two swapped. */
static bool is_slip(const char *typed, const char *word) {
  while (*typed && *typed == *word) typed++, word++;
  if (!*typed || !*word) return strlen(typed) + strlen(word) <= 1;
  bool is_swap = typed[0] == word[1] && typed[1] == word[0] && !strcmp(typed + 2, word + 2);
  return is_swap || !strcmp(typed + 1, word) || !strcmp(typed, word + 1) || !strcmp(typed + 1, word + 1);
}

static bool is_named(const cli_flag *flag, const char *spelling) {
  return spelling[1] == '-' ? !strcmp(spelling + 2, flag->name) : spelling[1] == flag->letter;
}

static const cli_flag *find_flag(cli_command command, const char *spelling) {
  for (const cli_flag *flag = CLI_FLAGS; flag->name; flag++) {
    if (cli_takes(command, flag) && is_named(flag, spelling)) return flag;
  }
  return NULL;
}

static bool refuse_flag(cli_session *session, const char *spelling) {
  for (int command = 0; command < CLI_COMMAND_COUNT; command++) {
    if (!find_flag((cli_command)command, spelling)) continue;
    if (session->command != CLI_FIX) {
      return cli_misuse(session, "%s does not take %s", CLI_COMMANDS[session->command].name, spelling);
    }
    return cli_misuse(session, "%s belongs to a command such as '%s', which comes first", spelling,
                      CLI_COMMANDS[command].name);
  }
  for (const cli_flag *flag = CLI_FLAGS; flag->name; flag++) {
    if (cli_takes(session->command, flag) && spelling[1] == '-' && is_slip(spelling + 2, flag->name)) {
      return cli_misuse(session, "there is no option %s. Did you mean --%s?", spelling, flag->name);
    }
  }
  return cli_misuse(session, "there is no option %s", spelling);
}

/* 0 unless it is a whole number, or with `is_size` also a size such as "1.5G" or "512MiB". */
static uint64_t read_amount(const char *text, bool is_size) {
  static const char prefixes[] = "KMGT";
  if (!isdigit((unsigned char)*text)) return 0;
  char *rest;
  errno = 0;
  uint64_t whole = strtoull(text, &rest, 10);
  if (errno || !*rest || !is_size) return errno || *rest ? 0 : whole;
  double amount = (double)whole, place = 1;
  if (*rest == '.') {
    for (rest++; isdigit((unsigned char)*rest); rest++) amount += (*rest - '0') * (place /= 10);
  }
  const char *prefix = *rest ? strchr(prefixes, toupper((unsigned char)*rest++)) : NULL;
  if (!prefix || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0)) return 0;
  amount *= (double)(UINT64_C(1) << (10 * (prefix - prefixes + 1)));
  return amount < (double)INT64_MAX ? (uint64_t)amount : 0;
}

static bool set_amount(cli_session *session, const cli_flag *flag, const char *value) {
  void *field = (char *)session + flag->offset;
  uint64_t amount = read_amount(value, flag->kind == CLI_SIZE);
  if (!amount || (flag->kind == CLI_NUMBER && amount > UINT32_MAX)) {
    return cli_misuse(session, "--%s takes %s, not '%s'", flag->name,
                      flag->kind == CLI_SIZE ? "a size such as 512M or 4G" : "a whole number from 1", value);
  }
  if (flag->kind == CLI_NUMBER) {
    *(uint32_t *)field = (uint32_t)amount;
  } else {
    *(uint64_t *)field = amount;
  }
  return true;
}

static bool print_version(cli_session *session) {
  char *line = cli_format("xplane-fix %s\n", xplanefix_version());
  cli_write(session, line, strlen(line));
  free(line);
  return false;
}

static bool apply(parser *self, const cli_flag *flag, const char *value) {
  cli_session *session = self->session;
  void *field = (char *)session + flag->offset;
  switch (flag->kind) {
    case CLI_TEXT:
      /* The last one would win in silence, and a gate or a verdict would rest on less than was given. */
      if (*(const char **)field) return cli_misuse(session, "--%s can be given only once", flag->name);
      *(const char **)field = value;
      return true;
    case CLI_SWITCH: session->options.flags |= (uint32_t)flag->offset; return true;
    case CLI_SETTING: cli_list_add(field, cli_format("%s=%s", flag->name, value)); return true;
    case CLI_REPEATED: cli_list_add(field, cli_format("%s", value)); return true;
    case CLI_FORMAT: self->format = value; return true;
    case CLI_HELP: cli_print_help(session); return false;
    case CLI_VERSION: return print_version(session);
    default: return set_amount(session, flag, value);
  }
}

/* "--name value", "--name=value", "-n value" or "-nvalue". */
static bool read_flag(parser *self, const char *word) {
  bool is_long = word[1] == '-';
  size_t length = is_long ? strcspn(word, "=") : 2;
  char spelling[64];
  snprintf(spelling, sizeof spelling, "%.*s", (int)(length < sizeof spelling ? length : sizeof spelling - 1),
           word);
  const cli_flag *flag = find_flag(self->session->command, spelling);
  if (!flag) return refuse_flag(self->session, is_long || !word[2] ? spelling : word);
  const char *value = word[length] ? word + length + is_long : NULL;
  if (!flag->value)
    return value ? cli_misuse(self->session, "%s takes no value", spelling) : apply(self, flag, "");
  if (!value && self->next < self->end && strncmp(*self->next, "--", 2) != 0) value = *self->next++;
  if (!value || !*value) return cli_misuse(self->session, "%s needs a value", spelling);
  return apply(self, flag, value);
}

static bool offers(const char *formats, const char *name) {
  size_t length = strlen(name);
  for (const char *at = formats; *at; at += strspn(at, "|")) {
    size_t offered = strcspn(at, "|");
    if (offered == length && !strncasecmp(at, name, length)) return true;
    at += offered;
  }
  return false;
}

static bool choose_format(cli_session *session, const char *name) {
  static const char *const names[] = {[XPLANEFIX_TEXT] = "text",
                                      [XPLANEFIX_JSON] = "json",
                                      [XPLANEFIX_CSV] = "csv",
                                      [XPLANEFIX_HTML] = "html",
                                      [XPLANEFIX_SVG] = "svg"};
  const char *formats = CLI_COMMANDS[session->command].formats;
  if (!formats) return true;
  if (name && session->command == CLI_FIX && !strcmp(name, "jsonl")) name = "json";
  if (name && !offers(formats, name))
    return cli_misuse(session, "--format takes %s, not '%s'", formats, name);
  const char *ending = session->output ? strrchr(session->output, '.') : NULL;
  if (ending && !strcasecmp(ending, ".htm")) ending = ".html";
  if (!name && ending && offers(formats, ending + 1)) name = ending + 1;
  if (!name && ending && offers("json|csv|html|svg|png|jpg|jpeg|pdf|xlsx", ending + 1)) {
    return cli_misuse(session, "%s writes %s, not %s", CLI_COMMANDS[session->command].name, formats,
                      ending + 1);
  }
  for (uint32_t i = 0; i < CLI_COUNT(names); i++) {
    if (name ? !strcasecmp(name, names[i]) : !strncmp(formats, names[i], strlen(names[i])))
      session->view.format = i;
  }
  return true;
}

/* A first operand that is no file, and is nearly or exactly a command. */
static bool refuse_stray_command(cli_session *session, const char *word) {
  if (access(word, F_OK) == 0) return true;
  if (!strcmp(word, "fix")) return cli_misuse(session, "fixing needs no command: give only the PATH");
  for (int command = CLI_FIX + 1; command < CLI_COMMAND_COUNT; command++) {
    const char *name = CLI_COMMANDS[command].name;
    if (!strcmp(word, name))
      return cli_misuse(session, "the command '%s' must come before the options", name);
    if (is_slip(word, name))
      return cli_misuse(session, "'%s' is no file and no command. Did you mean '%s'?", word, name);
  }
  return true;
}

static size_t count_uses_of_input(const cli_session *session) {
  size_t uses = 0;
  const char *others[] = {session->files_from, session->baseline};
  for (size_t i = 0; i < CLI_COUNT(others); i++) uses += others[i] && !strcmp(others[i], "-");
  for (size_t i = 0; i < session->paths.count; i++) uses += !strcmp(session->paths.items[i], "-");
  return uses;
}

static bool check_operands(cli_session *session) {
  if (count_uses_of_input(session) > 1)
    return cli_misuse(session, "standard input (-) can be read only once");
  const cli_command_entry *entry = &CLI_COMMANDS[session->command];
  size_t count = session->paths.count + (session->pattern != NULL);
  if (count > entry->most_operands) {
    if (session->command == CLI_CLASSIFY)
      return cli_misuse(session, "classify reads the names from standard input");
    return cli_misuse(session, "'%s' is one argument too many", session->paths.items[entry->most_operands]);
  }
  if (count < entry->least_operands && !session->files_from) {
    return cli_misuse(session, "%s",
                      session->command == CLI_EXPLAIN ? "give a PATTERN and a PATH"
                      : session->command == CLI_DIFF
                          ? "give two runs or saved reports"
                          : "give a PATH: a profile, a run folder, a tree of runs or an archive");
  }
  if (session->command == CLI_ANNOTATE && !session->output)
    return cli_misuse(session, "say where the copy goes with -o");
  if (session->command == CLI_CHECK && !session->rules.count && !session->baseline) {
    return cli_misuse(session, "give at least one rule, such as --min-tensor-core-share 90");
  }
  return session->command != CLI_FIX || !count || refuse_stray_command(session, session->paths.items[0]);
}

static void read_command(parser *self, const char *word) {
  for (int command = CLI_FIX + 1; command < CLI_COMMAND_COUNT; command++) {
    if (strcmp(word, CLI_COMMANDS[command].name) != 0) continue;
    self->session->command = (cli_command)command;
    self->next++;
  }
}

bool cli_parse(cli_session *session, int argc, char **argv) {
  parser self = {session, argv + 1, argv + argc, NULL};
  if (argc > 1 && !strcmp(argv[1], "help") && access("help", F_OK) != 0) {
    if (argc > 2) read_command(&self, argv[2]);
    cli_print_help(session);
    return false;
  }
  if (argc > 1) read_command(&self, argv[1]);
  bool flags_have_ended = false;
  while (self.next < self.end) {
    const char *word = *self.next++;
    if (flags_have_ended || word[0] != '-' || !word[1]) {
      if (session->command == CLI_EXPLAIN && !session->pattern) {
        session->pattern = word;
      } else {
        cli_list_add(&session->paths, cli_format("%s", word));
      }
    } else if (!strcmp(word, "--")) {
      flags_have_ended = true;
    } else if (!read_flag(&self, word)) {
      return false;
    }
  }
  return check_operands(session) && choose_format(session, self.format);
}
