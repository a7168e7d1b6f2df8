# Draws as 3D games do: it hands a display list to the signal processor, and swaps two buffers,
# on every third frame. A red triangle in perspective, on blue, follows the stick.

        .text
rom:    .include "console.s"

        .equ    STICK, 0x80004000       # The pad, as last read.
        .macro  address label
        .word   \label - rom + 0x1000
        .endm
        .equ    LIST, 0xA0002800
        .equ    VERTICES, LIST + 0x100
        .equ    TASK, LIST + 0x200
        .equ    MICROCODE, 0xA0008000

# Plugins never run microcode. They tell its kind by its name, or by the sum of its words.
main:   li      $t0, MICROCODE
        put     0x03044B84, 0, $t0
        li      $s0, PICTURE & 0xFFFFFF
frame:  .rept   3
        wait_for_frame
        .endr
        bal     read_pad
        sw      $v0, STICK
        sll     $v0, 16
        sra     $v0, 24
        sh      $v0, VERTICES
        li      $t0, 0x10000
        xor     $s0, $t0
        sw      $s0, LIST + 4
        li      $t0, TASK
        li      $t1, 0xA4000FC0
1:      lw      $t2, 0($t0)
        sw      $t2, 0($t1)
        addiu   $t0, 4
        addiu   $t1, 4
        andi    $t2, $t1, 0x3F
        bnez    $t2, 1b
        li      $t0, 0xA4040000
        put     0x2B05, 0x10, $t0
        sw      $s0, VIDEO + 4
        b       frame

        .org    0x1800
list:   .word   0xFF100000 + WIDTH - 1, 0                       # The buffer.
        .word   0xED000000, WIDTH << 14 | HEIGHT << 2           # Scissor.
        .word   0xEF300000, 0                                   # Fill it with blue.
        .word   0xF7000000, 0x003F003F
        .word   0xF6000000 | (WIDTH - 1) << 14 | (HEIGHT - 1) << 2, 0
        .word   0xE7000000, 0
        .word   0xEF000000, 0x0F0A4000                          # Opaque, in vertex colours.
        .word   0xFCFFFFFF, 0xFFFE793C
        .word   0xD9000000, 0x00200004
        .word   0xDC080008
        address viewport
        .word   0xDA380007
        address projection
        .word   0xDA380003
        address identity
        .word   0x01003006
        address vertices
        .word   0x05000204, 0
        .word   0xE9000000, 0, 0xDF000000, 0

        .org    0x1900
vertices:
        .half   0, 100, -200, 0, 0, 0, 0xFF00, 0x00FF
        .half   -50, -50, -100, 0, 0, 0, 0xFF00, 0x00FF
        .half   50, -50, -100, 0, 0, 0, 0xFF00, 0x00FF
viewport:
        .half   2 * WIDTH, 2 * HEIGHT, 511, 0, 2 * WIDTH, 2 * HEIGHT, 511, 0
projection:
        .half   1, 0, 0, 0,  0, 1, 0, 0,  0, 0, 0, -1,  0, 0, 0, 0
        .space  32
identity:
        .half   1, 0, 0, 0,  0, 1, 0, 0,  0, 0, 1, 0,  0, 0, 0, 1
        .space  32

        .org    0x1A00
        .word   1, 0, 0, 0
        .word   MICROCODE & 0xFFFFFF
        .word   0x1000
        address microcode_name
        .word   0x800, 0, 0, 0, 0
        address list
        .word   0x100, 0, 0
microcode_name:
        .asciz  "RSP Gfx ucode F3DEX 2.05"

        .org    0x2000
