static = static_library('xplanefix', sources, include_directories: includes, dependencies: libraries)
internal = declare_dependency(link_with: static, include_directories: includes, dependencies: libraries)
