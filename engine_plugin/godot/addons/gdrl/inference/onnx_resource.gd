@tool
extends Resource
## Holds an imported .onnx file. As a resource, it is packed into exported games.

@export_storage var bytes := PackedByteArray()
