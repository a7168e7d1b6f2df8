"""Policies as ONNX files: writing them, checking them and playing them."""
