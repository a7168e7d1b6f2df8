extends Node2D

var rank := 1
