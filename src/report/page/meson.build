sources += files(
  'canvas.c',
  'data_table.c',
  'html.c',
  'labels.c',
  'markup.c',
  'plot.c',
  'roof_lines.c',
  'roofline.c',
  'roofs.c',
  'run_tables.c',
)
sources += custom_target(
  'page_files',
  input: ['page.css', 'page.js', 'plot.css'],
  output: 'page_files.c',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)
