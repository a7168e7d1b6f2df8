class_name Wage
extends RefCounted
## Stands for the old addon's classes that gdrl has no counterpart of.

const PER_TICK := 1.0
