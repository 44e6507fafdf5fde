sources += files('host_side.c', 'host_tables.c', 'step_db.c')
sources += files('device_ops.c', 'environment.c', 'kernel_reports.c', 'op_catalog.c', 'opstats.c', 'precision.c')
