sources += files('format.c')
