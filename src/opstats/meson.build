sources += files('host_side.c', 'host_tables.c', 'step_db.c')
