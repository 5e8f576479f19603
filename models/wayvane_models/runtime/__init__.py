"""What models run on: compiled loops, trees, ONNX, PyTorch and the tuner."""
