sources += files('format.c')
subdir('page')
