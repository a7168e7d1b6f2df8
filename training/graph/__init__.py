"""Writes and checks the ONNX graphs of policies, whichever library trained them."""
