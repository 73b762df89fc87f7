version: v2
clean: true
inputs:
  - directory: ../../protos
# The protos name no Go package, so that the stubs can live in any module.
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: example.com/shop/gen
plugins:
  - local: bin/protoc-gen-go
    out: gen
    opt: paths=source_relative
  - local: bin/protoc-gen-go-grpc
    out: gen
    opt: paths=source_relative
