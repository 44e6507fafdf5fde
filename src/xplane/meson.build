sources += files('cursor.c', 'plane.c', 'reader.c', 'space.c', 'stats.c')
