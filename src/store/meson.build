sources += files(
  'annotate.c',
  'annotation.c',
  'caches.c',
  'fingerprint.c',
  'fix.c',
  'place.c',
  'record.c',
  'staging.c',
  'survey.c',
  'undo.c',
  'write_back.c',
  'write_file.c',
)
unit_tests += {'fingerprint': files('fingerprint_test.c')}
