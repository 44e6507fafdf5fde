cli_sources = files(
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
)
cli_main = files('main.c')
