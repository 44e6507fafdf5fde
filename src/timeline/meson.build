sources += files(
  'common_steps.c',
  'groups.c',
  'host_ops.c',
  'launches.c',
  'link_graph.c',
  'links.c',
  'nesting.c',
  'sites.c',
  'steps.c',
  'streams.c',
  'tf_op.c',
  'threads.c',
)
