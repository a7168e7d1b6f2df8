; What duel.c needs of the NES: a cartridge header, start-up, frames and tiles.

        .export __STARTUP__ : absolute = 1, _wait_for_frame
        .import _main

PPU_CONTROL = $2000
PPU_MASK    = $2001
PPU_STATUS  = $2002
PPU_ADDRESS = $2006
PPU_DATA    = $2007
SPRITE_DMA  = $4014
C_STACK     = $00       ; The runtime's first variable, whose name differs between versions.
FRAMES      = $FF

        .segment "HEADER"
        .byte "NES", $1A, 1, 1

        .segment "STARTUP"
reset:  sei
        ldx #$FF
        txs
        inx
        stx PPU_CONTROL
        stx PPU_MASK
clear:  lda #0
        sta $00,x
        sta $0300,x
        sta $0400,x
        lda #$FF
        sta $0200,x
        inx
        bne clear
        ldy #3
warm:   bit PPU_STATUS
        bpl warm
        dey
        bne warm
        lda #$3F
        sta PPU_ADDRESS
        lda #$10
        sta PPU_ADDRESS
paint:  lda colours,x
        sta PPU_DATA
        inx
        cpx #16
        bne paint
        lda #$08
        sta C_STACK+1
        lda #%10100000  ; An interrupt at each frame, and sprites of 8x16.
        sta PPU_CONTROL
        lda #%00010100  ; Sprites, and no background.
        sta PPU_MASK
        jmp _main

frame:  pha
        lda #$02
        sta SPRITE_DMA
        inc FRAMES
        pla
ignore: rti

_wait_for_frame:
        lda FRAMES
same:   cmp FRAMES
        beq same
        rts

colours:
        .byte $0F, $21, 0, 0,  $0F, $16, 0, 0,  $0F, $30, 0, 0,  $0F, $28, 0, 0

        .segment "VECTORS"
        .word frame, reset, ignore

.macro  tile rows
        .byte rows
        .res 8
.endmacro

        .segment "TILES"
        tile {$FF, $FF, $FF, $FF, $FF, $FF, $FF, $FF}   ; SOLID
        tile {$FF, $FF, $FF, $FF, $FF, $FF, $FF, $FF}
        tile {$00, $00, $00, $00, $00, $3C, $7E, $FF}   ; HEAD
        tile {$FF, $FF, $FF, $FF, $FF, $7E, $3C, $00}
        tile {$00, $00, $00, $00, $FF, $FF, $FF, $FF}   ; BAR
        tile {$FF, $FF, $FF, $FF, $00, $00, $00, $00}
