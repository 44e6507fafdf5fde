# Built here so that they stay correct and the linters see them. They are not installed.
public = declare_dependency(link_with: shared, include_directories: includes)
executable('kernels', 'kernels.c', dependencies: public)

microhttpd = dependency('libmicrohttpd', version: '>= 0.9.71', required: false)
if microhttpd.found()
  executable('server', 'server.c', dependencies: [public, microhttpd, dependency('threads')])
endif
