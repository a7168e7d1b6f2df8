# What a program needs of the Nintendo 64: a header, a loader, a picture, frames and the pad.
# It holds no code of Nintendo's, so it starts in emulators only. The program begins at `main`.

        .set    mips3

        .equ    WIDTH, 160
        .equ    HEIGHT, 120
        .equ    PICTURE, 0x80100000
        .equ    PAD_BLOCK, 0xA0001000
        .equ    VIDEO, 0xA4400000
        .equ    SERIAL, 0xA4800000

        .macro  put value, offset, base
        li      $t9, \value
        sw      $t9, \offset(\base)
        .endm

# Interrupts are taken at a fixed address. This handler goes on at the address in $k1.
        .macro  wait_for_frame
        bal     1f
        b       2f
1:      move    $k1, $ra
        li      $t9, 0x34000401
        mtc0    $t9, $12
3:      b       3b                      # Emulators skip a jump to itself, which makes this fast.
2:
        .endm

        .text
        .word   0x80371240, 0x0000000F, 0x80002000, 0x00001444, 0, 0, 0, 0
        .ascii  "GDRL EXAMPLE        "
        .org    0x3E
        .byte   'E', 0

        .org    0x40                    # The console runs this from the signal processor's memory.
        li      $t0, 0xB0001000
        li      $t1, 0xA0002000
        li      $t2, 0xA0003000
1:      lw      $t3, 0($t0)
        sw      $t3, 0($t1)
        addiu   $t0, 4
        addiu   $t1, 4
        bne     $t1, $t2, 1b
        li      $t0, 0x80002000
        jr      $t0

        .org    0x1000
        bal     1f
        .set    noreorder
        lui     $k0, VIDEO >> 16        # The handler.
        sw      $zero, 0x10($k0)
        li      $k0, 0x34000000
        mtc0    $k0, $12
        jr      $k1
        nop
        nop
        .set    reorder
1:      li      $t1, 0xA0000180
        li      $t2, 0xA00001A0
2:      lw      $t3, 0($ra)
        sw      $t3, 0($t1)
        addiu   $ra, 4
        addiu   $t1, 4
        bne     $t1, $t2, 2b

        li      $t0, VIDEO
        put     0x320E, 0x00, $t0       # 16 bits for each pixel.
        put     PICTURE & 0xFFFFFF, 0x04, $t0
        put     WIDTH, 0x08, $t0
        put     2, 0x0C, $t0
        put     0x20D, 0x18, $t0
        put     0xC15, 0x1C, $t0
        put     0x006C02EC, 0x24, $t0
        put     0x002301FF + 4, 0x28, $t0
        put     WIDTH * 1024 / 640, 0x30, $t0
        put     HEIGHT * 1024 / 240, 0x34, $t0
        li      $t0, 0xA4300000
        put     0x80, 0x0C, $t0         # Of all interrupts, only the video's.
        b       main

# Gives the first pad in $v0: 16 buttons, then the stick's x and y as signed bytes.
read_pad:
        li      $t0, PAD_BLOCK
        put     0xFF010401, 0, $t0
        put     0xFFFFFFFF, 4, $t0
        put     0xFE000000, 8, $t0
        put     1, 60, $t0
        li      $t1, SERIAL
        .irp    direction, 0x10, 0x04
        put     PAD_BLOCK & 0xFFFFFF, 0, $t1
        put     0x1FC007C0, \direction, $t1
1:      lw      $t2, 0x18($t1)
        andi    $t2, 0x1000
        beqz    $t2, 1b
        sw      $zero, 0x18($t1)
        .endr
        lw      $v0, 4($t0)
        jr      $ra
