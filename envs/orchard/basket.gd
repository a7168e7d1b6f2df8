extends Node
## An autoload that counts apples. The count outlasts a crash, and the menu clears it.

var apples := 0
## The menu's choice of bot: 0 is easy, 1 medium and 2 hard.
var strength := 2
