# Rally, a Nintendo 64 steering game. Start begins, the stick steers, and A is the throttle.
# The road winds at random, and leaving it ends the game. game.yaml knows the addresses below.

        .include "console.s"

        .equ    GAME, 0x80004000
        .equ    MODE, 0                 # 0 on the title, 1 while driving, 2 after a crash.
        .equ    DISTANCE, 4             # In rows of road.
        .equ    CAR, 8                  # Places across are in 1/256 of a pixel.
        .equ    OFFSET, 12              # From the car to the middle of the road.
        .equ    AHEAD, 16               # The same, six rows on.
        .equ    BEND, 20
        .equ    CHANCE, 24
        .equ    PROGRESS, 28            # Towards the next row, in eighths.
        .equ    ROAD, 32                # The middle of each row, from the top of the picture.

        .equ    ROWS, 30
        .equ    CAR_ROW, 26
        .equ    HALF_ROAD, 18 << 8
        .equ    MIDDLE, WIDTH / 2 << 8

main:   li      $s0, GAME
        sw      $zero, MODE($s0)
        put     1, CHANCE, $s0
new_game:
        sw      $zero, DISTANCE($s0)
        sw      $zero, BEND($s0)
        sw      $zero, PROGRESS($s0)
        put     MIDDLE, CAR, $s0
        addiu   $t0, $s0, 4 * ROWS
1:      addiu   $t0, -4
        sw      $t9, ROAD($t0)
        bne     $t0, $s0, 1b

frame:  wait_for_frame
        bal     read_pad
        lw      $s1, CHANCE($s0)        # Chance moves on with every frame, and with the pad.
        li      $t0, 1664525
        multu   $s1, $t0
        mflo    $s1
        addu    $s1, $v0
        addiu   $s1, 12345
        sw      $s1, CHANCE($s0)
        lw      $t0, MODE($s0)
        li      $t1, 1
        beq     $t0, $t1, drive
        sll     $t0, $v0, 3             # Start.
        bgez    $t0, draw
        sw      $t1, MODE($s0)
        b       new_game

drive:  sll     $t0, $v0, 16
        sra     $t0, 24
        sll     $t0, 2
        lw      $s2, CAR($s0)
        addu    $s2, $t0
        sw      $s2, CAR($s0)
        lw      $t0, PROGRESS($s0)
        addiu   $t0, 2
        bgez    $v0, 1f                 # A.
        addiu   $t0, 2
1:      andi    $t1, $t0, 7
        sw      $t1, PROGRESS($s0)
        beq     $t0, $t1, judge

        lw      $t0, DISTANCE($s0)
        addiu   $t0, 1
        sw      $t0, DISTANCE($s0)
        andi    $t0, 7
        lw      $t3, BEND($s0)
        bnez    $t0, 1f
        sra     $t3, $s1, 22            # A new bend, of up to 2 pixels for each row.
1:      addiu   $t0, $s0, 4 * (ROWS - 1)
2:      lw      $t1, ROAD - 4($t0)
        sw      $t1, ROAD($t0)
        addiu   $t0, -4
        bne     $t0, $s0, 2b
        addu    $t2, $t1, $t3
        addiu   $t2, -HALF_ROAD
        li      $t0, 2 * (MIDDLE - HALF_ROAD)
        sltu    $t2, $t2, $t0
        bnez    $t2, 3f
        negu    $t3, $t3                # It would leave the picture.
3:      addu    $t1, $t3
        sw      $t1, ROAD($s0)
        sw      $t3, BEND($s0)

judge:  lw      $t0, ROAD + 4 * (CAR_ROW - 6)($s0)
        subu    $t0, $s2
        sw      $t0, AHEAD($s0)
        lw      $t0, ROAD + 4 * CAR_ROW($s0)
        subu    $t0, $s2
        sw      $t0, OFFSET($s0)
        addiu   $t0, HALF_ROAD
        sltiu   $t0, $t0, 2 * HALF_ROAD
        bnez    $t0, draw
        put     2, MODE, $s0

# The picture is made of cells of 4 by 4 pixels.
draw:   li      $t0, PICTURE
        li      $t1, 0                  # 4 times the row.
        lw      $s2, CAR($s0)
        dli     $s3, 0x1349134913491349 # Grass.
        dli     $s4, 0xAD6BAD6BAD6BAD6B # Road.
        dli     $s5, 0xF843F843F843F843 # Car.
row:    addu    $t2, $s0, $t1
        lw      $t2, ROAD($t2)
        addiu   $t2, -HALF_ROAD
        li      $t3, 2 << 8             # The middle of the cell.
        addiu   $t7, $t0, 2 * WIDTH
        addiu   $t8, $t1, -4 * CAR_ROW
        sltiu   $t8, $t8, 8             # The car is two rows long.
cell:   move    $t4, $s3
        subu    $t5, $t3, $t2
        sltiu   $t5, $t5, 2 * HALF_ROAD
        beqz    $t5, 1f
        move    $t4, $s4
1:      beqz    $t8, 2f
        subu    $t5, $t3, $s2
        addiu   $t5, 4 << 8
        sltiu   $t5, $t5, 8 << 8
        beqz    $t5, 2f
        move    $t4, $s5
2:      .irp    line, 0, 1, 2, 3
        sd      $t4, \line * 2 * WIDTH($t0)
        .endr
        addiu   $t3, 4 << 8
        addiu   $t0, 8
        bne     $t0, $t7, cell
        addiu   $t0, 3 * 2 * WIDTH
        addiu   $t1, 4
        slti    $t5, $t1, 4 * ROWS
        bnez    $t5, row
        b       frame

        .org    0x2000
