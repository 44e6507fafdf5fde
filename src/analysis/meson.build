subdir('findings')
