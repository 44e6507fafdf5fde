protoc_c = find_program('protoc-c')

# Sources include the headers as "proto/NAME.pb-c.h".
proto_headers = []
foreach schema : ['hlo', 'op_stats']
  generated = custom_target(
    schema + '_proto',
    input: schema + '.proto',
    output: [schema + '.pb-c.c', schema + '.pb-c.h'],
    command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
  )
  sources += generated[0]
  proto_headers += generated[1]
endforeach

# As a dependency, so that whatever uses the library is compiled after the headers exist.
libraries += declare_dependency(sources: proto_headers, include_directories: include_directories('..'))
