"""The gRPC policy server. It runs ONNX, and imports no torch."""
