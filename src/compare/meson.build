sources += files('baseline.c', 'check.c', 'diff.c', 'json.c', 'judgement.c', 'match.c', 'rule.c', 'side.c')
