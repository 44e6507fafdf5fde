subdir('findings')
sources += files('dump.c', 'dump_digest.c', 'evidence/ncu.c', 'evidence/ptx.c', 'evidence/samples.c')
