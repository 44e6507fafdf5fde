#include "cli/grammar.h"

#include <stdlib.h>

#include "cli/terminal.h"

#define MANY ((size_t)-1)

const cli_command_entry CLI_COMMANDS[CLI_COMMAND_COUNT] = {
    [CLI_FIX] =
        {"", "[OPTION]... PATH...", "correct what XProf shows",
         "Finds out which GPU kernels of a JAX or TensorFlow profile used Tensor Cores, and writes\n"
         "that beside the profile, where XProf reads it. The profile itself is never changed.\n"
         "A PATH is a profile, a run folder, a tree of runs, an archive, or - for standard input.\n",
         1, MANY, "text|csv|json",
         "  xplane-fix logs/                             correct every run under logs/\n"
         "  xplane-fix -o logs/ profiles.tar.gz          correct an archive into a log folder\n"
         "  xplane-fix --dry-run --format csv store/     one row for each run, and nothing written\n"},
    [CLI_STATUS] = {"status", "[OPTION]... PATH...", "say whether each run is corrected",
                    "Says of each run: corrected, not corrected, stale, or overwritten by XProf.\n"
                    "Running xplane-fix on it again mends the last two.\n",
                    1, MANY, NULL, "  xplane-fix status logs/\n"},
    [CLI_UNDO] = {"undo", "[OPTION]... PATH...", "remove the correction",
                  "Removes what xplane-fix wrote, and nothing else.\n", 1, MANY, NULL,
                  "  xplane-fix undo --dry-run logs/\n"},
    [CLI_REPORT] =
        {"report", "[OPTION]... PATH...", "report verdicts, utilisation and what to change",
         "Reports each kernel's verdict, each op's utilisation, and what to change. It writes nothing\n"
         "beside the profiles. A file stands for itself, and may be a saved JSON report.\n",
         1, MANY, "text|json|csv|html",
         "  xplane-fix report --by scope logs/\n"
         "  xplane-fix report -o report.html logs/\n"},
    [CLI_EXPLAIN] =
        {"explain", "[OPTION]... PATTERN PATH", "show the evidence on some kernels or ops",
         "Shows all the evidence on the kernels and ops that match PATTERN, which is a substring,\n"
         "or a glob for the whole name if it holds *.\n",
         2, MANY, NULL,
         "  xplane-fix explain nvjet logs/\n"
         "  xplane-fix explain '*mlp*dot_general' logs/\n"},
    [CLI_CLASSIFY] =
        {"classify", "[OPTION]...", "judge kernel names from standard input",
         "Reads kernel names from standard input, one a line, and answers one a line. A name alone\n"
         "makes a verdict at best likely.\n",
         0, 0, "text|json", "  echo ampere_sgemm_128x64_nn | xplane-fix classify --arch sm_80\n"},
    [CLI_ANNOTATE] =
        {"annotate", "[OPTION]... PATH -o OUT", "copy a profile with verdicts for the Trace Viewer",
         "Writes a copy of a profile in which each kernel event carries its verdict, for the Trace\n"
         "Viewer. OUT must lie outside the run, where it would count as another host.\n",
         1, 1, NULL, "  xplane-fix annotate host.xplane.pb -o annotated/host.xplane.pb\n"},
    [CLI_ROOFLINE] =
        {"roofline", "[OPTION]... INPUT...", "plot ops against the GPU's limits",
         "Plots each op's arithmetic intensity against its rate, under the GPU's roofs. An INPUT is\n"
         "a PATH or a saved JSON report. Several go on one plot.\n",
         1, MANY, "svg|html",
         "  xplane-fix roofline -o roofline.svg before.json logs/\n"
         "  xplane-fix roofline --bandwidth 2.9T --peak bf16=750T -o roofline.html logs/\n"},
    [CLI_DIFF] = {"diff", "[OPTION]... BEFORE AFTER", "say what changed between two runs, and why",
                  "Says what changed between two runs, and why. Each is a PATH or a saved JSON report.\n", 2,
                  2, "text|json", "  xplane-fix diff before.json logs/\n"},
    [CLI_CHECK] =
        {"check", "RULE... [OPTION]... PATH", "a gate for CI on what ran",
         "A gate on what ran: it exits with 1 unless every run passes every rule, and never passes for\n"
         "lack of evidence. PATH may be a saved JSON report. A TYPE is f64, f32, tf32, f16, bf16, fp8,\n"
         "fp6, fp4, int8 or int4. The first five options are the rules.\n",
         1, MANY, "text|json",
         "  xplane-fix check --min-tensor-core-share 95 --require fp8:mlp logs/\n"
         "  xplane-fix check --baseline main.json logs/\n"},
};

#define IN(command) (1u << CLI_##command)
#define EVERYWHERE (~0u)
#define WITH_PATHS (~IN(CLASSIFY))
#define IN_FOLDERS (IN(FIX) | IN(STATUS) | IN(UNDO))
#define ANALYSING (WITH_PATHS & ~IN(STATUS) & ~IN(UNDO))
#define READING (IN(REPORT) | IN(EXPLAIN) | IN(ROOFLINE) | IN(DIFF) | IN(CHECK))
#define AT(field) offsetof(cli_session, field)

const cli_flag CLI_FLAGS[] = {
    {"min-tensor-core-share", 0, "PERCENT", IN(CHECK), CLI_SETTING, AT(rules),
     "at least this much matrix-op time is on Tensor Cores"},
    {"require", 0, "TYPE[:PATTERN]", IN(CHECK), CLI_SETTING, AT(rules),
     "the matrix ops that match ran in TYPE"},
    {"forbid", 0, "TYPE[:PATTERN]", IN(CHECK), CLI_SETTING, AT(rules),
     "no matrix op that matches ran in TYPE"},
    {"forbid-finding", 0, "CODE", IN(CHECK), CLI_SETTING, AT(rules),
     "no such finding, e.g. precision-fallback"},
    {"baseline", 0, "REPORT", IN(CHECK), CLI_TEXT, AT(baseline), "no regression against this report or run"},

    {"output", 'o', "DIR", IN(FIX), CLI_TEXT, AT(options.log_folder),
     "write a log folder for XProf there instead"},
    {"output", 'o', "DIR", IN(STATUS) | IN(UNDO), CLI_TEXT, AT(options.log_folder),
     "the log folder that the runs were written to"},
    {"output", 'o', "FILE", IN(REPORT) | IN(ROOFLINE), CLI_TEXT, AT(output),
     "write to FILE; its ending sets the default format"},
    {"output", 'o', "OUT", IN(ANNOTATE), CLI_TEXT, AT(output),
     "the copy; a folder for a run of several hosts"},
    {"format", 0, "", IN(FIX), CLI_FORMAT, 0, "csv and json give one line for each run"},
    {"format", 0, "", (READING & ~IN(EXPLAIN)) | IN(CLASSIFY), CLI_FORMAT, 0, "the first is the default"},
    {"arch", 0, "ARCH", IN(CLASSIFY), CLI_TEXT, AT(arch), "the GPU, such as sm_90 or gfx942"},
    {"no-marks", 0, NULL, IN(FIX), CLI_SWITCH, XPLANEFIX_NO_MARKS,
     "add no verdicts to kernel names in XProf"},
    {"force", 0, NULL, IN(FIX), CLI_SWITCH, XPLANEFIX_FORCE,
     "also redo runs that are up to date or had more evidence"},
    {"dry-run", 'n', NULL, IN(FIX) | IN(UNDO), CLI_SWITCH, XPLANEFIX_DRY_RUN,
     "say what would be done, and change nothing"},
    {"module", 0, "PATTERN", READING, CLI_TEXT, AT(view.module), "only this HLO module"},
    {"host", 0, "PATTERN", READING, CLI_TEXT, AT(view.host), "only this host"},
    {"by", 0, "scope|source|module", IN(REPORT), CLI_TEXT, AT(view.by),
     "add time up by layer, line or module"},
    {"bandwidth", 0, "RATE", IN(ROOFLINE), CLI_SETTING, AT(roofs),
     "the memory roof in bytes a second, like 3.35T"},
    {"peak", 0, "[TYPE=]RATE", IN(ROOFLINE), CLI_REPEATED, AT(roofs),
     "a compute roof in FLOP/s, like bf16=800T"},

    {"xla-dump", 0, "DIR", ANALYSING, CLI_TEXT, AT(options.xla_dump),
     "evidence: the PTX that --xla_dump_to wrote"},
    {"ncu", 0, "FILE", ANALYSING, CLI_TEXT, AT(options.ncu), "evidence: a CSV export of Nsight Compute"},
    {"device", 0, "FILE", ANALYSING, CLI_TEXT, AT(options.device), "peaks and bandwidth of the GPU"},

    {"merge", 0, NULL, WITH_PATHS, CLI_SWITCH, XPLANEFIX_MERGE,
     "take all profiles found as the hosts of one run"},
    {"files-from", 0, "FILE", IN_FOLDERS | IN(REPORT), CLI_TEXT, AT(files_from),
     "more paths, one a line; - is standard input"},
    {"jobs", 'j', "N", WITH_PATHS, CLI_NUMBER, AT(options.threads), "use N cores (default: all)"},
    {"ray", 0, "ADDRESS", IN_FOLDERS, CLI_TEXT, AT(ray), "work on a Ray cluster (the Python package only)"},

    {"max-memory", 0, "SIZE", WITH_PATHS, CLI_SIZE, AT(options.max_memory),
     "for one run, like 2G (default: no limit)"},
    {"max-input-size", 0, "SIZE", WITH_PATHS, CLI_SIZE, AT(options.max_input_size),
     "of one profile, decompressed (default: 64G)"},
    {"max-count", 0, "N", WITH_PATHS, CLI_AMOUNT, AT(options.max_count),
     "of archive members, lines or names (default: 20000000)"},
    {"max-depth", 0, "N", WITH_PATHS, CLI_NUMBER, AT(options.max_depth),
     "of folders and of HLO (default: 100)"},

    {"help", 'h', NULL, EVERYWHERE, CLI_HELP, 0, "show this"},
    {"version", 0, NULL, IN(FIX), CLI_VERSION, 0, "show the version"},
    {0},
};

static void print_flags(FILE *out, cli_command command) {
  const int column = 30;
  fputs("\nOptions:\n", out);
  for (const cli_flag *flag = CLI_FLAGS; flag->name; flag++) {
    if (!cli_takes(command, flag)) continue;
    int width = flag->letter ? fprintf(out, "  -%c, --%s", flag->letter, flag->name)
                             : fprintf(out, "      --%s", flag->name);
    if (flag->value)
      width += fprintf(out, " %s", flag->kind == CLI_FORMAT ? CLI_COMMANDS[command].formats : flag->value);
    if (width > column) fputc('\n', out);
    fprintf(out, "%*s  %s\n", width > column ? column : column - width, "", flag->help);
  }
}

void cli_print_help(cli_session *session) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = cli_need(open_memstream(&text, &size));
  const cli_command_entry *entry = &CLI_COMMANDS[session->command];
  bool is_main = session->command == CLI_FIX;
  fprintf(out, "Usage: xplane-fix %s%s%s\n", entry->name, is_main ? "" : " ", entry->usage);
  if (is_main) fputs("       xplane-fix COMMAND [OPTION]... ARGUMENT...\n", out);
  fprintf(out, "\n%s", entry->description);
  if (is_main) {
    fputs("\nCommands, each with its own --help:\n", out);
    for (int i = CLI_FIX + 1; i < CLI_COMMAND_COUNT; i++) {
      fprintf(out, "  %-9s %s\n", CLI_COMMANDS[i].name, CLI_COMMANDS[i].summary);
    }
  }
  print_flags(out, session->command);
  fprintf(out, "\nExamples:\n%s", entry->examples);
  if (is_main)
    fputs("\nExit status: 0 done, 1 a check failed, 2 wrong usage, or an input or output failed.\n", out);
  fclose(out);
  cli_write(session, cli_need(text), size);
  free(text);
}
