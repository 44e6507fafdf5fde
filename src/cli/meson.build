command_line = static_library(
  'cli',
  'arguments.c',
  'batch.c',
  'cli.c',
  'feed.c',
  'folders.c',
  'grammar.c',
  'progress.c',
  'reports.c',
  'session.c',
  'terminal.c',
  'totals.c',
  include_directories: includes,
  dependencies: dependency('threads'),
  pic: true,
)
cli_main = files('main.c')
