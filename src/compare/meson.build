sources += files('baseline.c', 'check.c', 'diff.c', 'json.c', 'judgement.c', 'match.c', 'rule.c', 'side.c')
unit_tests += {'check': files('check_test.c'), 'diff': files('diff_test.c')}
