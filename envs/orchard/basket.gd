extends Node
## An autoload that counts apples. The count outlasts a crash, and the menu clears it.

var apples := 0
