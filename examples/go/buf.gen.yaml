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
  - local: [go, tool, protoc-gen-go]
    out: gen
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: gen
    opt: paths=source_relative
