sources += files('cells.c', 'group.c', 'load.c', 'save.c', 'schema.c', 'select.c', 'summary.c')
