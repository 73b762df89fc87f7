version: v2
clean: true
inputs:
  - directory: ../../protos
plugins:
  - local: protoc-gen-ts_proto
    out: src/gen
    strategy: all
    opt:
      - importSuffix=.js
      - outputServices=generic-definitions
      - outputServices=nice-grpc
      - stringEnums=true
      - useExactTypes=false
